"""Reading the manual's pages, and running their commands in this process."""

import re
import shlex
from contextlib import redirect_stdout
from dataclasses import dataclass
from io import StringIO
from pathlib import Path
from string import Template

from click.testing import CliRunner
from inspect_ai._cli.main import inspect

from inspect_persona.cli import main

ROOT = Path(__file__).parents[2]
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for pattern in ("*.md", "docs/**/*.md", "datasets/*.md")
    for path in sorted(ROOT.glob(pattern))
}

_PROGRAMS = {"inspect": inspect, "inspect-persona": main}
_BLOCK = re.compile(
    r"^```(?P<language>\w+)(?: file=(?P<file>\S+))?\n(?P<code>.*?)^```\n"
    r"(?:\n(?:(?:[^`\n][^\n]*\n)+\n)?```text\n(?P<output>.*?)^```\n)?",
    re.DOTALL | re.MULTILINE,
)


@dataclass(frozen=True)
class Block:
    """A fenced block. Its `output` is a `text` block that follows within one paragraph.

    A block that opens with `file=NAME` is the content of a file that later commands use.
    """

    language: str
    file: str | None
    code: str
    output: str | None


def blocks_of(page):
    return [Block(**found.groupdict()) for found in _BLOCK.finditer(PAGES[page])]


def commands_in(script):
    """The commands of a shell script, each on one line and without its comment."""
    lines = (re.sub(r"(^|\s)#.*", "", line) for line in script.replace("\\\n", " ").splitlines())
    return [" ".join(line.split()) for line in lines if line.strip()]


def run_command(command, variables):
    """Runs one command, and gives click's result. It knows variables, `*` and `> FILE`."""
    command, _, target = Template(command).substitute(variables).partition(" > ")
    program, *words = shlex.split(command)
    arguments = [str(each) for w in words for each in (Path().glob(w) if "*" in w else [w])]
    result = CliRunner().invoke(_PROGRAMS[program], arguments, catch_exceptions=False)
    if target:
        Path(target).write_text(result.stdout, encoding="utf-8")
    return result


def run_python(code, names):
    """Runs the code, and any pytest test that it defines. Gives what they printed."""
    with redirect_stdout(StringIO()) as printed:
        exec(code, names)
        for name in re.findall(r"^def (test_\w+)", code, re.MULTILINE):
            names[name]()
    return printed.getvalue()
