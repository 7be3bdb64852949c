"""A table as LaTeX."""

import re
import textwrap

import pandas as pd

from inspect_persona._results import Cell, Grid

_ESCAPES = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    # At the start of a row these would be read as arguments of the line break before it.
    **{character: f"{{{character}}}" for character in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    "−": r"\ensuremath{-}",
    "–": r"\textendash{}",
    "×": r"\texttimes{}",
    "±": r"\textpm{}",
}
# A longer table does not fit a page as a float.
_MAX_FLOAT_ROWS = 18
_MAX_UNWRAPPED = 22


def escaped(text: str) -> str:
    plain = "".join(c if c.isprintable() else " " for c in text)
    return " ".join(map(_escaped_word, plain.split()))


def _escaped_word(word: str) -> str:
    if len(word) > _MAX_UNWRAPPED:
        # A checksum or a path has no place to break, and would run off the page.
        pieces = (word[start : start + 8] for start in range(0, len(word), 8))
        return r"\allowbreak{}".join(map(_escaped_word, pieces))
    # Two hyphens would be set as a dash.
    return re.sub("-(?=-)", "-{}", "".join(_ESCAPES.get(c, c) for c in word))


def as_latex(table: Grid) -> str:
    headers = [_header(text, n < table.text_columns) for n, text in enumerate(table.headers)]
    body = []
    for heading, rows in table.groups.items():
        if heading:
            # It takes no room in its own column, and so runs across the empty cells beside it.
            text = rf"\rlap{{\parbox[t]{{0.8\linewidth}}{{\strut\itshape {escaped(heading)}}}}}"
            body.append([text, *[""] * (len(headers) - 1)])
        body += [list(map(_cell, row)) for row in rows]
    is_long = table.length > _MAX_FLOAT_ROWS
    styler = pd.DataFrame(body, columns=headers).style.hide()
    latex = styler.to_latex(
        column_format="".join(_column(table, number) for number in range(len(headers))),
        caption=escaped(f"{table.title}. {table.note}"),
        label=f"tab:{table.name}",
        hrules=True,
        environment="longtable" if is_long else "table",
        position=None if is_long else "htbp",
        position_float=None if is_long else "centering",
    )
    # A float starts at the document's own size, so the smaller one is set just before the table.
    start = rf"\begin{{{'longtable' if is_long else 'tabular'}}}"
    latex = latex.replace(start, rf"\footnotesize\setlength{{\tabcolsep}}{{4pt}}{start}", 1)
    return f"% Needs \\usepackage{{array, booktabs, longtable}}\n{{{latex}}}\n"


def _stack(lines: list[str], align: str = "r") -> str:
    joined = r" \\ ".join(lines)
    return rf"\begin{{tabular}}[t]{{@{{}}{align}@{{}}}}{joined}\end{{tabular}}"


def _has_long_word(text: str) -> bool:
    return any(len(word) > _MAX_UNWRAPPED for word in text.split())


def _header(text: str, is_text: bool) -> str:
    lines = [] if is_text else textwrap.wrap(text, 12, break_long_words=_has_long_word(text))
    return _stack([*map(escaped, lines)]) if len(lines) > 1 else escaped(text)


def _cell(cell: Cell) -> str:
    if not cell.detail:
        return escaped(cell.text)
    details = (rf"\scriptsize {escaped(line)}" for line in cell.detail.splitlines())
    return _stack([escaped(cell.text), *details])


def _column(table: Grid, number: int) -> str:
    if number >= table.text_columns:
        return "r"
    rows = [row for group in table.groups.values() for row in group]
    longest = [max(len(row[n].text) for row in rows) for n in range(table.text_columns)]
    if longest[number] <= _MAX_UNWRAPPED:
        return "l"
    # Long text wraps within what the numbers and the short text leave.
    short = [length for length in longest if length <= _MAX_UNWRAPPED]
    room = 0.92 - 0.12 * (len(table.headers) - table.text_columns) - 0.013 * sum(short)
    share = max(0.16, room / (len(longest) - len(short)))
    return rf">{{\raggedright\arraybackslash}}p{{{share:.2f}\linewidth}}"
