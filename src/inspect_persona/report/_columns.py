"""What each column of an exported table means.

The explanations stand in `columns.yaml`, and in the `COLUMNS` of any feature's `tables.py`. A key
is a column's name, or `table.column` where the meaning is one table's own.
"""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files

import pandas as pd
import yaml

from inspect_persona._features import FEATURES, modules, tables

_ENDINGS = {
    "low": "The lower end of the 95% interval of {}.",
    "high": "The upper end of the 95% interval of {}.",
    "chance": "What {} would be for answers given at random.",
    "difference": "The difference in {} from the baseline, such as the stateless row.",
    "p": "The two-sided p value of {}, before any adjustment.",
}


@cache
def _known() -> dict[str, str]:
    shared = files(__package__).joinpath("columns.yaml").read_text(encoding="utf-8")
    known: dict[str, str] = yaml.safe_load(shared)
    for feature in FEATURES:
        for module in modules(feature):
            known |= getattr(module, "COLUMNS", {})
    for name, table in tables().items():
        known |= {f"{name}.{column}": meaning for column, meaning in table.meanings.items()}
    known["findings.verdict"] = "What the finding allows one to say."
    return known


def explanation(table: str, column: str) -> str:
    """A column's meaning in a sentence, or nothing if it has none."""
    if own := _known().get(f"{table}.{column}") or _known().get(column):
        return own
    stem, _, ending = column.rpartition("_")
    return _ENDINGS[ending].format(stem) if ending in _ENDINGS and explanation(table, stem) else ""


def explanations(frames: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """One row for each column of each table."""
    rows = [(t, c, explanation(t, str(c))) for t, frame in frames.items() for c in frame.columns]
    return pd.DataFrame(rows, columns=["sheet", "column", "meaning"])
