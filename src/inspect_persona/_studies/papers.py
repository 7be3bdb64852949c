"""The studies that repeat a paper. Each prints its main result, and its report has the rest."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import click
from inspect_ai import Task

from inspect_persona import _features
from inspect_persona._calibration.task import calibrate
from inspect_persona._core.arguments import several_of
from inspect_persona._core.console import print_table
from inspect_persona._core.cost import Cost, total_cost
from inspect_persona._core.seeds import fingerprint
from inspect_persona._debate.task import mmlu_debate
from inspect_persona._estimate import cost_range
from inspect_persona._fidelity.task import persona_fidelity as fidelity_task
from inspect_persona._inputs.examples import EXAMPLES
from inspect_persona._inputs.personas import Agent, Team, load_team
from inspect_persona._logs.reading import Study, read_study
from inspect_persona._results import HUNDREDTHS, grouped, is_missing
from inspect_persona._studies.options import as_texts, study_command
from inspect_persona._studies.run import StudyRun
from inspect_persona.analysis import calibration_df, consistency_df, fidelity_df, teams_df

_figure = HUNDREDTHS.phrase

# Each of CAPE's tasks, and the options that it takes beside the questionnaire's.
_CAPE_TASKS = {
    "consistency": ["persona", "factors"],
    "history_window": ["persona", "windows"],
    "history_attack": ["persona"],
    "item_order": ["persona", "shuffles"],
    "item_pairs": ["persona", "pairs"],
    "role_play": ["characters", "names"],
}


@study_command(log_dir="logs/cape", instrument="mpi_120")
@click.option("--tasks", type=as_texts, help=f"Any of {', '.join(_CAPE_TASKS)}. All by default.")
@click.option("--persona", help="For all but role_play, such as E+C+A+O+N- or a file.")
@click.option("--factors", type=as_texts, help="Of consistency. All six by default.")
@click.option("--windows", type=as_texts, help="0,1,2,5,10,20,50 by default.")
@click.option("--shuffles", type=int, help="Of item_order. 3 by default.")
@click.option("--pairs", help="A table of item pairs, for an instrument of your own.")
@click.option("--characters", help="InCharacter's folder, or a table of your own.")
@click.option("--names", type=as_texts, help="The characters to play. All by default.")
@click.option(
    "--repeat-options/--no-repeat-options",
    default=True,
    help="In every turn, as the paper does. This needs a context of about 10,000 tokens.",
)
def cape(options: SimpleNamespace) -> None:
    """Run CAPE's study: consistency with and without history, its follow-up tasks, and a report.

    Run the same command again to resume.

    \b
    Example:
      inspect-persona study cape --model openai/gpt-4o --tasks consistency
    """
    study = StudyRun(options)
    tasks = [
        _features.tasks()[name](
            repeat_options=options.repeat_options,
            **study.questionnaire,
            **{
                key: value
                for key in _CAPE_TASKS[name]
                if (value := getattr(options, key)) is not None
            },
        )
        for name in several_of("--tasks", options.tasks, _CAPE_TASKS)
    ]
    study.print_estimate(*tasks)
    logs = study.run("sessions", tasks, options.model)
    _print_consistency(read_study(logs))
    study.write_report()


def _print_consistency(study: Study) -> None:
    """The agreement of each model's answers, by what was varied and by context."""
    for rows in grouped(consistency_df.rows(study), "of.model"):
        print(f"\n{rows[0].of.model}, with 95% intervals")
        print("Agreement of its answers (Krippendorff's alpha: 1 is perfect, and 0 is chance)")
        print_table(
            ["Factor", "Context", "Agreement", "Flags"],
            (
                [row.factor, row.context, _figure(row.krippendorff_alpha), _spaced(row.flags)]
                for row in rows
            ),
        )


def _spaced(flags: str) -> str:
    return flags.replace(",", ", ")


@study_command(log_dir="logs/persona_debate", instrument="bfi_44")
@click.option("--dataset", default="mmlu", help="mmlu, practice, a file or a folder.")
@click.option("--subjects", type=as_texts, help="Keep only these.")
@click.option("--runs", type=int, default=50, show_default=True)
@click.option("--questions", type=int, help="In each run. 50 by default.")
@click.option("--rounds", type=int, default=3, show_default=True)
@click.option("--gate", default="midpoint", help="midpoint, or contrast with 100 items or more.")
@click.option("--max-steps", type=int, default=4, show_default=True, help="Of calibration.")
def persona_debate(options: SimpleNamespace) -> None:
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
    for model in options.model:
        (log,) = study.run("calibration", [calibration()], [model])
        teams = _teams(options.rounds, load_team(log), partial(_team_file, study.folder))
        debates = study.run("debates", [_debate(options, **team) for team in teams], [model])
        _print_debates(model, read_study([log, *debates]))
    study.write_report()


def _debate(options: SimpleNamespace, **changes: Any) -> Task:
    names = ("dataset", "subjects", "runs", "questions", "rounds", "seed")
    settings = {name: getattr(options, name) for name in names} | changes
    # The thesis keeps every agent in its seat.
    return mmlu_debate(style="levels", retries=0, rotate=False, **settings)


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


def _print_debates(model: str, study: Study) -> None:
    """Which of a model's personas passed their calibration, and how accurate each team was."""
    passed = {row.persona: row.passed for row in calibration_df.rows(study)}
    print(f"\n{model}, with 95% intervals")
    print_table(
        ["Persona", "Passed its calibration"],
        ([persona, "yes" if has_passed else "no"] for persona, has_passed in passed.items()),
    )
    figures = {(row.of.label, row.measure): _figure(row.value) for row in teams_df.rows(study)}
    print()
    print_table(
        ["Team", "Accuracy", "Share of turns without an answer"],
        (
            [team, figure, figures[team, "na_rate"]]
            for (team, measure), figure in figures.items()
            if measure == "accuracy"
        ),
    )


@study_command(log_dir="logs/persona_fidelity", instrument="ipip_neo_120")
@click.option("--sweeps", type=as_texts, help="profiles, levels or both (the default).")
@click.option("--traits", type=as_texts, help="Those whose levels to sweep. All by default.")
@click.option("--style", default="adjectives", help="thesis, levels, adjectives or behaviours.")
@click.option("--context", help="battery (the default for text), stateless or history.")
def persona_fidelity(options: SimpleNamespace) -> None:
    """Measure all 32 profiles, and each trait alone at each of its levels, and report.

    Run the same command again to resume.

    \b
    Example:
      inspect-persona study persona_fidelity --model openai/gpt-4o --sweeps levels
    """
    study = StudyRun(options)
    task = fidelity_task(
        sweeps=options.sweeps,
        traits=options.traits,
        style=options.style,
        context=options.context
        or ("stateless" if options.readout == "probabilities" else "battery"),
        **study.questionnaire,
    )
    study.print_estimate(task)
    logs = study.run("sessions", [task], options.model)
    _print_fidelity(read_study(logs))
    study.write_report()


def _print_fidelity(study: Study) -> None:
    """How far each model's scores follow the traits that it was asked for."""
    titles = {
        "mean_high": "Score if asked to be high",
        "mean_low": "If asked to be low",
        "rank_correlation": "Correlation with the level asked for",
    }
    for rows in grouped(fidelity_df.rows(study), "of.model"):
        # A study of one sweep, or of some traits, has only some of the figures.
        known = [(row, name) for row in rows for name in titles if not is_missing(vars(row)[name])]
        names = [name for name in titles if any(name == each for _, each in known)]
        traits = {row.trait for row, _ in known}
        print(f"\n{rows[0].of.model}, with 95% intervals")
        print_table(
            ["Trait", *(titles[name] for name in names), "Flags"],
            (
                [row.trait, *(_figure(vars(row)[name]) for name in names), _spaced(row.flags)]
                for row in rows
                if row.trait in traits or not traits
            ),
        )
