"""Running someone's own task under several personas, and comparing its scores."""

import sys
from pathlib import Path
from typing import Any

import click
import inspect_ai

from inspect_persona._any_task.results import compare_scores
from inspect_persona._any_task.task import with_persona
from inspect_persona._core.arguments import named_values
from inspect_persona._core.compat import load_tasks
from inspect_persona._core.console import plain_errors, print_table
from inspect_persona._core.errors import InputError
from inspect_persona._inputs.personas import NO_PERSONA, load_personas
from inspect_persona._logs.reading import read_study
from inspect_persona._logs.runner import cause_of, local_folder
from inspect_persona._results import Format, grouped
from inspect_persona._studies.options import eval_options, generation_options
from inspect_persona._studies.run import report_on

_SCORE = Format(3)


@click.command()
@click.argument("task")
@click.option("--personas", required=True, help="A list (C+,C-,sage.yaml), a table or a folder.")
@click.option("--model", required=True, multiple=True, help="An Inspect model; repeat for several.")
@click.option("-T", "arguments", multiple=True, metavar="NAME=VALUE", help="A task argument.")
@click.option("--style", default="adjectives", help="thesis, levels, adjectives or behaviours.")
@click.option("--limit", type=click.IntRange(1), help="Run only the first so many samples.")
@click.option("--epochs", type=click.IntRange(1), help="Repeats of every sample.")
@click.option("--seed", type=int, help="The model's.")
@click.option("--log-dir", type=Path, default="logs/compare", show_default=True)
@generation_options
def main(task: str, personas: str, style: Any, log_dir: Path, **given: Any) -> None:
    """Run any Inspect TASK with no persona and with each of several, and compare its scores.

    TASK is named as for `inspect eval`.

    \b
    Examples:
      inspect-persona compare my_task.py --personas C+,C- --model openai/gpt-4o
      inspect-persona compare inspect_evals/gsm8k --personas prompts/ --limit 200 --model M
    """
    with plain_errors():
        folder, models = local_folder(log_dir), list(dict.fromkeys(given.pop("model")))
        cast = [NO_PERSONA, *(each for each in load_personas(personas) if each != NO_PERSONA)]
        if not (originals := load_tasks(task, named_values(given.pop("arguments")))):
            raise InputError(f"{task} holds no task; name a file with an @task, or package/task.")
        # A task is made only once, since making it may shuffle its samples or their choices.
        tasks = [with_persona(original, each, style) for original in originals for each in cast]
        options = eval_options(given) | given
        # A failed sample is a missing answer, for which the comparison allows.
        logs = inspect_ai.eval(
            tasks, model=models, log_dir=str(folder), continue_on_fail=True, **options
        )
        rows = compare_scores.rows(read_study([log.location for log in logs]), baseline="none")
        for own in grouped(rows, "of.model", "of.task"):
            print(f"\n{own[0].of.model} on {own[0].of.task}, with 95% intervals")
            print_table(
                ["Persona", "Score", "With it", "Without", "Difference", "Verdict", "Note"],
                (
                    [
                        *(row.persona, row.score),
                        *map(_SCORE.number, (row.persona_score, row.baseline_score)),
                        *(_SCORE.signed.phrase(row.difference), row.difference.verdict, row.note),
                    ]
                    for row in own
                ),
            )
        if not rows:
            failed = [cause_of(log) for log in logs if log.status != "success"]
            sys.exit(f"Error: no scores could be compared. {''.join(failed[:1])}")
        # Unlike a study it cannot resume, and the same command would pay for everything again.
        report_on(logs, folder, "The comparison counts its failed samples as missing.")
