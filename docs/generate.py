"""Write the manual's lists of arguments and columns from the code: python docs/generate.py"""

import inspect
import re
from pathlib import Path

from inspect_persona import _features, analysis

REFERENCE = Path(__file__).parent / "reference"
NOTICE = "<!-- docs/generate.py writes this page from the code. -->"


def first_paragraph(text):
    return " ".join(inspect.cleandoc(text).partition("\n\n")[0].split())


def described_arguments(function):
    """What the `Args:` of its docstring say of each argument."""
    listed = inspect.getdoc(function).partition("Args:\n")[2].partition("\n\n")[0]
    found = re.findall(r"^    (\w+): (.*(?:\n {8}.*)*)", listed, re.MULTILINE)
    return {name: " ".join(text.split()) for name, text in found}


def with_default(parameter):
    default = parameter.default
    shown = str(default).lower() if isinstance(default, bool) else default
    return f"`{parameter.name}`" if default is None else f"`{parameter.name}={shown}`"


def arguments_page():
    lines = [
        "# Tasks and their arguments",
        NOTICE,
        "Run a task as `inspect eval inspect_persona/NAME -T ARGUMENT=VALUE`, or import it from "
        "`inspect_persona`. Each argument is shown with its default, and explained where it first "
        "has that meaning.",
    ]
    explained = set()
    for name, task in _features.tasks().items():
        meanings, new, known = described_arguments(task), [], []
        for each in inspect.signature(task).parameters.values():
            if (meaning := meanings.get(each.name)) and (each.name, meaning) not in explained:
                explained.add((each.name, meaning))
                new.append(f"- {with_default(each)}: {meaning}")
            elif each.kind is not each.VAR_KEYWORD:
                known.append(with_default(each))
        new += [f"- Also {', '.join(known)}."] if known else []
        lines += [f"## `{name}`", first_paragraph(task.__doc__), "\n".join(new)]
    return lines


def tables_page():
    lines = [
        "# Tables and their columns",
        NOTICE,
        "Import a table from `inspect_persona.analysis`, and call it on logs. Every table starts "
        "with `log`, `model`, `task` and `condition`. `x±` stands for `x` and the ends of its "
        "interval, `x_low` and `x_high`. A table's `meanings`, as in `traits_df.meanings`, "
        "explains each column, as does the first sheet of an export's workbook.",
    ]
    rows = []
    for table in _features.tables().values():
        if table.__name__ in analysis.__all__:
            names = " ".join(list(table.meanings)[4:])
            names = re.sub(r"\b(\w+) \1_low \1_high\b", r"\1±", names)
            rows.append(f"- **`{table.__name__}`.** {first_paragraph(table.__doc__)} `{names}`")
    return [*lines, "\n".join(rows)]


def pages():
    made = {"arguments.md": arguments_page(), "tables.md": tables_page()}
    return {REFERENCE / name: "\n\n".join(lines) + "\n" for name, lines in made.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
