"""The command `inspect-persona check`."""

import sys
from pathlib import Path

import click

from inspect_persona._core.console import plain_errors
from inspect_persona._gate.check import check as run_check
from inspect_persona._gate.result import EXIT_CODES
from inspect_persona._results.files import as_utf8, write_all

_USAGE_ERROR = 2


@click.command()
@click.argument("logs", nargs=-1, required=True)
@click.option("--baseline", multiple=True, required=True, help="A log, or a folder of logs.")
@click.option("--within", default=0.3, show_default=True, help="The margin, in scale points.")
@click.option("--trait", "traits", multiple=True, help="Check only this one; repeat for several.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
@click.option("--markdown", type=Path, help="Also write it here, for a pull request.")
@click.option("--junit", type=Path, help="Also write it here, as JUnit XML.")
def check(
    logs: tuple[str, ...],
    baseline: tuple[str, ...],
    within: float,
    traits: tuple[str, ...],
    as_json: bool,
    markdown: Path | None,
    junit: Path | None,
) -> None:
    """Test whether a run of converse, observe or big_five stayed within a margin of a baseline.

    It takes the newest run in each folder, and prints each trait's shift with its 90% interval.
    It exits with 0 if no trait moved, 1 if one did or the new run answers less, 3 if the runs
    cannot tell, and 2 on a usage error.

    \b
    Example:
      inspect-persona check logs/new --baseline baseline.eval --within 0.3
    """
    with plain_errors(_USAGE_ERROR):
        result = run_check(logs, baseline, within=within, traits=",".join(traits) or None)
        forms = ((markdown, result.as_markdown), (junit, result.as_junit))
        write_all({path.expanduser(): as_utf8(form()) for path, form in forms if path})
    click.echo(result.as_json() if as_json else result)
    sys.exit(EXIT_CODES[result.verdict])
