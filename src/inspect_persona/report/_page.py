"""The report as one HTML file."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from inspect_persona._core.errors import InputError
from inspect_persona._logs.reading import Logs
from inspect_persona._results import Chart, Grid, Replies, Section, count, is_missing, listed
from inspect_persona._results.charts import COLOURS, positions
from inspect_persona._results.files import as_utf8, write_all
from inspect_persona._results.formats import CODE, width_of
from inspect_persona.report import _layout as layout
from inspect_persona.report._answers import first_chart, opening, ranked
from inspect_persona.report._contents import contents
from inspect_persona.report._evidence import Evidence, command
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
    answers, glossary = opening(sections), Glossary(data)
    said = (text for each in answers for text in (each.finding.subject, each.finding.text))
    texts = {"findings": "\n".join(said)} | {each.name: words_of(each) for each in sections}
    grids = [e for each in sections for e in each.exhibits if isinstance(e, Grid)]
    tell("Writing the page")
    models = dict.fromkeys(condition.model for condition in data.study.conditions)
    template = _environment().get_template("page.html")
    html = template.render(
        scope=f"{listed(models)}, from {count(len(data.logs), 'log')}",
        answers=answers,
        figure=first_chart(answers),
        sections=sections,
        terms={name: glossary.of(name, text) for name, text in texts.items()},
        widths=sorted(set(map(layout.width_needed, grids))),
        evidence=Evidence(data),
    )
    write_all({page: as_utf8(html)})
    return page


def _for_reading(section: Section) -> Section:
    exhibits = (layout.without_blanks(e) if isinstance(e, Grid) else e for e in section.exhibits)
    return replace(section, exhibits=[each for each in exhibits if each])


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("inspect_persona.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.tests |= {
        "chart": lambda exhibit: isinstance(exhibit, Chart),
        "grid": lambda exhibit: isinstance(exhibit, Grid),
        "replies": lambda exhibit: isinstance(exhibit, Replies),
        "known": lambda number: not is_missing(number),
        "overlong": lambda text: any(width_of(word) > layout.LONG_WORD for word in text.split()),
    }
    environment.filters |= {"prose": _prose, "counted": count, "ranked": ranked, "command": command}
    environment.globals |= {"layout": layout, "positions": positions, "colours": COLOURS}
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
