"""How a feature declares its tables and findings, and their one rendering.

A feature's `results.py` imports all that it needs from here.
"""

from inspect_persona._results.charts import Chart, Guide, Point, chart, levels, paged
from inspect_persona._results.data import Data
from inspect_persona._results.findings import (
    Caution,
    Exhibit,
    Finding,
    Flag,
    Question,
    Section,
    differences,
    missing_answers,
    section,
)
from inspect_persona._results.formats import (
    HUNDREDTHS,
    PERCENT,
    POINTS,
    TENTHS,
    WHOLE,
    Format,
    count,
    either,
    is_missing,
    listed,
    p_phrase,
    p_value,
    spaced,
    span,
)
from inspect_persona._results.grids import Aside, Cell, Grid, Listing, crosstab, grid
from inspect_persona._results.tables import (
    CI,
    INTERVAL,
    PAIRED,
    TEST,
    Row,
    Table,
    column,
    correct,
    grouped,
    hidden,
    table,
    table_of,
)
from inspect_persona._stats.estimates import Estimate, Verdict

__all__ = ['Chart', 'Guide', 'Point', 'chart', 'levels', 'paged', 'Data', 'Caution', 'Exhibit', 'Finding', 'Flag', 'Question', 'Section', 'differences', 'missing_answers', 'section', 'HUNDREDTHS', 'PERCENT', 'POINTS', 'TENTHS', 'WHOLE', 'Format', 'count', 'either', 'is_missing', 'listed', 'p_phrase', 'p_value', 'spaced', 'span', 'Aside', 'Cell', 'Grid', 'Listing', 'crosstab', 'grid', 'CI', 'INTERVAL', 'PAIRED', 'TEST', 'Row', 'Table', 'column', 'correct', 'grouped', 'hidden', 'table', 'table_of', 'Estimate', 'Verdict']
