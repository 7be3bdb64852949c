"""The thesis's study of personas in a debate."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import click
from inspect_ai import Task

from inspect_persona._calibration.task import calibrate
from inspect_persona._core.cost import Cost, total_cost
from inspect_persona._core.seeds import fingerprint
from inspect_persona._debate.task import mmlu_debate
from inspect_persona._estimate import cost_range
from inspect_persona._inputs.examples import EXAMPLES
from inspect_persona._inputs.personas import Agent, Team, load_team
from inspect_persona._studies.options import as_texts, study_command
from inspect_persona._studies.run import StudyRun


@study_command(log_dir="logs/persona_debate", instrument="bfi_44")
@click.option("--dataset", default="mmlu", help="mmlu, practice, a file or a folder.")
@click.option("--subjects", type=as_texts, help="Keep only these.")
@click.option("--runs", type=int, default=50, show_default=True)
@click.option("--questions", type=int, help="In each run. 50 by default.")
@click.option("--rounds", type=int, default=3, show_default=True)
@click.option("--gate", default="midpoint", help="midpoint, or contrast with 100 items or more.")
@click.option("--max-steps", type=int, default=4, show_default=True, help="Of calibration.")
def main(options: SimpleNamespace) -> None:
    """Run the thesis's study: calibrate three personas, debate with six teams, and report.

    Run the same command again to resume.

    \b
    Example:
      inspect-persona study persona_debate --model openai/gpt-4o --runs 2 --questions 10
    """
    study = StudyRun(options)
    tuning = {"gate": options.gate, "max_steps": options.max_steps}
    calibration = partial(
        calibrate, team="different", style="levels", **tuning, **study.questionnaire
    )
    planned = calibration()
    study.print_estimate(planned, _cost_of_debates(options, planned))
    # Imported late, so that an estimate need not wait for pandas.
    from inspect_persona._studies.summaries import print_debates

    for model in options.model:
        (log,) = study.run("calibration", [calibration()], [model])
        teams = _teams(options.rounds, load_team(log.location), partial(_team_file, study.folder))
        debates = study.run("debates", [_debate(options, **team) for team in teams], [model])
        print_debates(log, debates)
    study.write_report()


def _debate(options: SimpleNamespace, **changes: Any) -> Task:
    names = ("dataset", "subjects", "runs", "questions", "rounds", "seed")
    settings = {name: getattr(options, name) for name in names} | changes
    return mmlu_debate(style="levels", retries=0, **settings)


def _teams(rounds: int, mixed: Team, source: Callable[[Team], Any]) -> list[dict[str, Any]]:
    """The arguments that set each of the study's teams apart."""
    alike = [
        replace(mixed, name=f"same {agent.personas[0].name}", agents=(agent,) * 3)
        for agent in mixed.agents
    ]
    plain = [{"team": "none"}] if rounds else []
    # The fair baseline votes on as many independent answers as a debate makes calls.
    vote = {"team": "none", "rounds": 0, "agents": 3 * (rounds + 1)}
    return [*plain, *({"team": source(team)} for team in [*alike, mixed]), vote]


def _team_file(folder: Path, team: Team) -> str:
    path = folder / "teams" / f"{fingerprint(team.as_yaml())}.yaml"
    path.parent.mkdir(exist_ok=True)
    path.write_text(team.as_yaml(), encoding="utf-8")
    return str(path)


def _cost_of_debates(options: SimpleNamespace, calibration: Any) -> tuple[Cost, Cost]:
    """The cost if calibration leaves every prompt as it is, and if it strengthens them all.

    Loading and drawing the questions is slow, so it is done once. Every call holds its question
    once. So each team is priced on one example question, and each of its calls then gains the
    tokens by which the real questions are longer.
    """
    example = {"dataset": EXAMPLES / "questions.csv", "subjects": None, "questions": 1, "runs": 1}

    def cost(**changes: Any) -> Cost:
        return cost_range(_debate(options, **changes))[1]

    one_call = {"team": "none", "agents": 1, "rounds": 0}
    real = cost(**one_call)
    longer_by = real.input_tokens - cost(**one_call, **example).input_tokens * real.calls

    def after(steps: int) -> Cost:
        team = load_team("different")
        agents = tuple(Agent((calibration.protocol.strongest(p, steps),)) for p in team.personas)
        teams = _teams(options.rounds, replace(team, agents=agents), Team.as_mapping)
        each = total_cost(cost(**arguments, **example) for arguments in teams)
        return each * real.calls + Cost(input_tokens=longer_by * each.calls)

    return after(0), after(options.max_steps)
