"""CAPE's study of consistency, with and without history."""

from types import SimpleNamespace

import click

from inspect_persona import _features
from inspect_persona._core.arguments import several_of
from inspect_persona._studies.options import as_texts, study_command
from inspect_persona._studies.run import StudyRun

# Each task, and the options that it takes beside the questionnaire's.
TASKS = {
    "consistency": ["persona", "factors"],
    "history_window": ["persona", "windows"],
    "history_attack": ["persona"],
    "item_order": ["persona", "shuffles"],
    "item_pairs": ["persona", "pairs"],
    "role_play": ["characters", "names"],
}


@study_command(log_dir="logs/cape", instrument="mpi_120")
@click.option("--tasks", type=as_texts, help=f"Any of {', '.join(TASKS)}. All by default.")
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
def main(options: SimpleNamespace) -> None:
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
            **{key: value for key in TASKS[name] if (value := getattr(options, key)) is not None},
        )
        for name in several_of("--tasks", options.tasks, TASKS)
    ]
    study.print_estimate(*tasks)
    logs = study.run("sessions", tasks, options.model)
    # Imported late, so that an estimate need not wait for pandas.
    from inspect_persona._studies.summaries import print_consistency

    if measured := [log for log in logs if log.eval.task.endswith("consistency")]:
        print_consistency(measured)
    study.write_report()
