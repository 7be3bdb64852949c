"""The commands `inspect-persona search` and `inspect-persona plan`."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from inspect_persona._core.console import plain_errors, say
from inspect_persona._studies.options import (
    all_of,
    eval_options,
    model_options,
    pairs_option,
    price_options,
)

if TYPE_CHECKING:
    from inspect_persona._team_search.plan import Plan

_option = partial(click.option, show_default=True)
_SHARE = click.FloatRange(0, 1, max_open=True)
_SD = click.FloatRange(0, 10)


def _parsed(pairs: Sequence[str]) -> dict[str, Any]:
    # Imported late, so that --help need not wait for Inspect.
    from inspect_persona._core.arguments import named_values

    return named_values(pairs)


@click.command()
@click.option("--model", required=True, help="The model of every agent that has no role.")
@click.option("--budget", type=int, required=True, help="The most calls to make, in all.")
@click.option("--personas", help="A list (E+,E-,none) or a team file. By default the 32 profiles.")
@_option("--size", default=3, help="The agents in a team.")
@click.option("--dataset", help="mmlu (the default), gsm8k, practice, or a file or folder.")
@pairs_option("-T", "arguments", help="An argument of team_debate, such as rounds=1.")
@click.option("--roles", help="Model roles (small,large), on each of which a persona may sit.")
@_option("--log-dir", default="logs/search", help="A local folder.")
@model_options
def search(**given: Any) -> None:
    """Search for the team of personas that debates best, and test it on sealed questions.

    It writes the finalist as a team file, and a report. Run again, it resumes.

    \b
    Examples:
      inspect-persona search --model openai/gpt-4o-mini --budget 360000 --estimate
      inspect-persona search --model M --budget 20000 --personas C+,C-,A+,A- -T protocol=lean
    """
    with plain_errors():
        from inspect_persona._estimate import describe_costs
        from inspect_persona._team_search.run import SearchRun, checked_search
        from inspect_persona.report import write_report

        options = eval_options(given) | _parsed(given["arguments"])
        options |= {"dataset": given["dataset"]} if given["dataset"] else {}
        what = {name: given[name] for name in ("personas", "roles", "size", "budget")}
        checked, model = checked_search(**what, options=options), given["model"]
        estimate = describe_costs(
            [(checked.cost, checked.cost)],
            models=[model],
            reasoning_effort=options.get("reasoning_effort"),
            prices=(given["input_price"], given["output_price"]),
        )
        click.echo(f"{checked.outline}\n{estimate}")
        if given["estimate"]:
            return
        run = SearchRun(checked, model, given["log_dir"], same_model=given["same_model"])
        found = run.finish()
        click.echo(f"{found}\nCalls used: {found.calls:,}\nTeam file: {found.team_file}")
        page = write_report(found.logs, run.rungs.folder / "report.html", progress=say)
        click.echo(f"Report: {page}")


@click.group()
def plan() -> None:
    """Say how many questions or epochs a study needs, and what it will cost.

    \b
    Examples:
      inspect-persona plan teams --difference 0.05
      inspect-persona plan personas logs/pilot --difference 0.3
    """


def _planning(difference: str, task: str, tests: int) -> Callable[..., click.Command]:
    shared = all_of(
        click.argument("logs", nargs=-1),
        click.option(
            "--difference", type=click.FloatRange(0, min_open=True), required=True, help=difference
        ),
        _option("--power", type=click.FloatRange(0.5, 0.99), default=0.8),
        _option("--tests", type=click.IntRange(1), default=tests, help="Comparisons in all."),
        pairs_option("-T", "arguments", help=f"Without logs: an argument of {task}."),
        price_options,
    )
    return lambda function: plan.command()(shared(function))


@_planning("In accuracy: 0.05 is five points.", "team_debate", tests=1)
@_option(
    "--disagreement",
    type=_SHARE,
    default=0.17,
    help="Without logs: the share of questions that just one of two equal teams gets right.",
)
def teams(logs: tuple[str, ...], arguments: Sequence[str], **given: Any) -> None:
    """The questions that two teams need, from a pilot's LOGS or from assumptions."""
    with plain_errors():
        from inspect_persona._team_search.plan import Goal, teams_from_assumptions, teams_from_pilot

        goal = Goal(given["difference"], given["power"], given["tests"])
        if _has_pilot(logs, "disagreement"):
            _show(teams_from_pilot(goal, logs), given)
        else:
            _show(teams_from_assumptions(goal, given["disagreement"], _parsed(arguments)), given)


@_planning("In a trait's mean, in points of the scale.", "big_five", tests=5)
@_option("--item-sd", type=_SD, default=0.3, help="Without logs: of the difference between items.")
@_option("--answer-sd", type=_SD, default=0.5, help="Without logs: of an answer between epochs.")
@_option("--session-sd", type=_SD, default=0.1, help="Without logs: of a whole session's shift.")
def personas(logs: tuple[str, ...], arguments: Sequence[str], **given: Any) -> None:
    """The epochs that two personas need, from a pilot's LOGS or from assumptions."""
    with plain_errors():
        from inspect_persona._team_search import plan as plans

        goal = plans.Goal(given["difference"], given["power"], given["tests"])
        if _has_pilot(logs, "item_sd", "answer_sd", "session_sd"):
            _show(plans.personas_from_pilot(goal, logs), given)
        else:
            spreads = given["item_sd"], given["answer_sd"], given["session_sd"]
            _show(plans.personas_from_assumptions(goal, spreads, _parsed(arguments)), given)


def _has_pilot(logs: Sequence[str], *assumptions: str) -> bool:
    sources = map(click.get_current_context().get_parameter_source, ("arguments", *assumptions))
    if logs and click.core.ParameterSource.COMMANDLINE in sources:
        raise click.UsageError("Give a pilot's logs or assumptions, not both.")
    return bool(logs)


def _show(planned: "Plan", given: dict[str, Any]) -> None:
    from inspect_persona._estimate import describe_costs

    lines, prices = list(planned.lines), (given["input_price"], given["output_price"])
    if planned.cost:
        costs = describe_costs([planned.cost], prices=prices)
        # A pilot's tokens were counted, so the estimate's assumptions do not apply to them.
        has_pilot = click.get_current_context().params["logs"]
        lines.append(costs.partition("\nAssumes")[0] if has_pilot else costs)
    click.echo("\n".join(lines))
