"""A table as LaTeX."""

import textwrap

from inspect_persona.report._parts import Cell, Table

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
    "−": "$-$",
    "–": r"\textendash{}",
    "±": r"$\pm$",
}
# A longer table does not fit a page as a float.
_MAX_FLOAT_ROWS = 18
_MAX_UNWRAPPED = 22


def escaped(text: str) -> str:
    plain = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    return "".join(_ESCAPES.get(c, c) for c in plain).replace("--", "-{}-").replace("--", "-{}-")


def as_latex(table: Table) -> str:
    width = len(table.headers)
    head = [
        r"\toprule",
        _row([_header(text, n < table.text_columns) for n, text in enumerate(table.headers)]),
    ]
    body = []
    for heading, rows in table.groups.items():
        body.append(r"\midrule")
        if heading:
            title = rf"\parbox[t]{{0.8\linewidth}}{{\raggedright\itshape {escaped(heading)}\strut}}"
            body.append(rf"\multicolumn{{{width}}}{{l}}{{{title}}} \\")
        body += [_row([_cell(cell) for cell in row]) for row in rows]
    caption = rf"\caption{{{escaped(f'{table.title}. {table.note}')}}}\label{{tab:{table.name}}}"
    columns = "".join(_column(table, number) for number in range(width))
    size = r"\footnotesize\setlength{\tabcolsep}{3pt}"
    if table.length > _MAX_FLOAT_ROWS:
        packages = "array, booktabs, longtable"
        start = [rf"{{{size}", rf"\begin{{longtable}}{{{columns}}}", rf"{caption} \\"]
        lines = [*start, *head, r"\endfirsthead", *head, r"\endhead", *body]
        end = [r"\end{longtable}}"]
    else:
        packages = "array, booktabs"
        start = [r"\begin{table}[htbp]", rf"\centering{size}", caption]
        lines = [*start, rf"\begin{{tabular}}{{{columns}}}", *head, *body]
        end = [r"\end{tabular}", r"\end{table}"]
    return "\n".join([rf"% Needs \usepackage{{{packages}}}", *lines, r"\bottomrule", *end, ""])


def _row(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def _stack(lines: list[str], align: str = "r") -> str:
    joined = r" \\ ".join(lines)
    return rf"\begin{{tabular}}[t]{{@{{}}{align}@{{}}}}{joined}\end{{tabular}}"


def _header(text: str, is_text: bool) -> str:
    lines = [] if is_text else textwrap.wrap(text, 12, break_long_words=False)
    return _stack([*map(escaped, lines)]) if len(lines) > 1 else escaped(text)


def _cell(cell: Cell) -> str:
    if not cell.detail:
        return escaped(cell.text)
    return _stack([escaped(cell.text), rf"\scriptsize {escaped(cell.detail)}"])


def _column(table: Table, number: int) -> str:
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
