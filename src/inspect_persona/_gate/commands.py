"""The command `inspect-persona check`."""

import sys

import click

from inspect_persona._core.console import plain_errors
from inspect_persona._gate.check import check as run_check
from inspect_persona._gate.result import EXIT_CODES

_USAGE_ERROR = 2


@click.command()
@click.argument("logs", nargs=-1, required=True)
@click.option("--baseline", multiple=True, required=True, help="A log, or a folder of logs.")
@click.option("--within", default=0.3, show_default=True, help="The margin, in scale points.")
@click.option("--trait", "traits", multiple=True, help="Check only this one; repeat for several.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
def check(
    logs: tuple[str, ...],
    baseline: tuple[str, ...],
    within: float,
    traits: tuple[str, ...],
    as_json: bool,
) -> None:
    """Test whether a big_five run stayed within a margin of a baseline run.

    It takes the newest run in each folder, and prints each trait's shift with its 90% interval.
    It exits with 0 if no trait moved, 1 if one did or the new run answers less, 3 if the runs
    cannot tell, and 2 on a usage error.

    \b
    Example:
      inspect-persona check logs/new --baseline baseline.eval --within 0.3
    """
    with plain_errors(_USAGE_ERROR):
        result = run_check(logs, baseline, within=within, traits=",".join(traits) or None)
    click.echo(result.as_json() if as_json else result)
    sys.exit(EXIT_CODES[result.verdict])
