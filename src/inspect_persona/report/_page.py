"""The report as one HTML file."""

import base64
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from inspect_persona._core.errors import InputError
from inspect_persona._logs.reading import Logs
from inspect_persona._results import Grid, Section
from inspect_persona._results.charts import Chart
from inspect_persona._results.drawing.figure import render
from inspect_persona._results.files import as_utf8, write_all
from inspect_persona._results.formats import CODE, count, listed, width_of
from inspect_persona._results.page_tables import LONG_WORD, width_needed, without_blanks
from inspect_persona.report._answers import opening
from inspect_persona.report._contents import contents
from inspect_persona.report._terms import Glossary, spelled, words_of

# A browser would break a line at the hyphens of a persona's code, or of a command's option.
_KEPT_WHOLE = re.compile(rf"({CODE.pattern}|(?<![\w-])--[a-z-]{{2,20}}\b)")


def write_report(
    logs: Logs, path: str | Path, *, progress: Callable[[str], None] | None = None
) -> Path:
    """Write one self-contained page of answers, flags, findings, tables, figures and method.

    Args:
        logs: A log, a path, a folder, a list of them, or a study.
        path: The page to write. An existing one is replaced only by a finished one.
        progress: Called with a few words at each step.
    """
    page, tell = Path(path).expanduser(), progress or (lambda _: None)
    if page.is_dir() or page.suffix.lower() in (".eval", ".json"):
        raise InputError(f"{page} cannot be the report; give a file such as report.html.")
    data, parts = contents(logs, tell)
    sections = list(map(_for_reading, parts))
    replies, glossary = opening(sections), Glossary(data)
    said = (part for reply in replies for line in reply.lines for part in line[1:])
    texts = {"findings": "\n".join(said)} | {each.name: words_of(each) for each in sections}
    tables = [e for each in sections for e in each.exhibits if isinstance(e, Grid)]

    def images(chart: Chart) -> list[str]:
        """For a page and for a phone. As an image, an SVG runs no script and shares no ids."""
        tell(f"Drawing {chart.name}")
        drawn = (base64.b64encode(render(each, "svg")) for each in (chart, chart.for_phone()))
        return [f"data:image/svg+xml;base64,{each.decode()}" for each in drawn]

    models = dict.fromkeys(condition.model for condition in data.study.conditions)
    template = _environment().get_template("page.html")
    html = template.render(
        scope=f"{listed(models)}, from {count(len(data.logs), 'log')}",
        replies=replies,
        sections=sections,
        terms={name: glossary.of(name, text) for name, text in texts.items()},
        widths=sorted(set(map(width_needed, tables))),
        images=images,
    )
    write_all({page: as_utf8(html)})
    return page


def _for_reading(section: Section) -> Section:
    exhibits = (without_blanks(e) if isinstance(e, Grid) else e for e in section.exhibits)
    return replace(section, exhibits=[each for each in exhibits if each])


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("inspect_persona._results", "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.tests["chart"] = lambda exhibit: isinstance(exhibit, Chart)
    environment.tests["table"] = lambda exhibit: isinstance(exhibit, Grid)
    environment.tests["overlong"] = lambda text: any(width_of(w) > LONG_WORD for w in text.split())
    environment.filters |= {"prose": _prose, "width_needed": width_needed, "counted": count}
    return environment


def _prose(text: str) -> Markup:
    """Text as HTML. Markup keeps a code whole, and not special signs, so that it can be copied."""
    html = Markup()
    for number, part in enumerate(_KEPT_WHOLE.split(text)):
        if number % 2:
            title = spelled(part.rstrip(","))
            html += Markup('<span class="whole" title="{}">{}</span>').format(title, part)
            html += Markup("<wbr>" if part.endswith(",") else "")
        else:
            html += escape(part)
    return html
