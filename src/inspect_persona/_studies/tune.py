"""The command `inspect-persona tune`."""

from functools import partial
from typing import Any

import click

from inspect_persona._core.console import plain_errors, print_table, say
from inspect_persona._studies.options import eval_options, model_options

_option = partial(click.option, show_default=True)


@click.command()
@click.option("--model", required=True, help="The bot's model.")
@click.option("--prompt", required=True, help="A prompt file, a card or a profile.")
@click.option("--traits", required=True, help="A traits file, or names such as warm+,formal-.")
@click.option("--budget", type=int, required=True, help="The most calls to make, in all.")
@_option("--partner", default="scripted", help="A chat log, scripted, pressure or simulated.")
@click.option("--judge", help="The model that rates the replies.")
@click.option("--confirm", help="Another judge, for the sealed conversations.")
@click.option("--rewriter", help="The model that writes candidates. By default the judge.")
@click.option("--guard", help="An Inspect task whose scores must not fall.")
@_option("--guard-samples", default=100, help="The most of the guard's samples to run.")
@click.option("--turns", type=int, help="The most turns. By default all of a file's, or else six.")
@_option("--style", default="adjectives", help="How a profile is put into words.")
@click.option("--max-reply-tokens", type=int, help="A cap on the bot's replies alone.")
@_option("--readout", default="text", help="How the judge answers: text or probabilities.")
@_option("--retries", default=2, help="How often an unreadable reply gets a reminder.")
@_option("--seed", default=0)
@_option("--log-dir", default="logs/tune", help="A local folder.")
@model_options
def main(model: str, log_dir: str, same_model: bool, estimate: bool, **given: Any) -> None:
    """Tune a prompt until its traits show and last, and test it on sealed conversations.

    It writes the prompt, a diff and a report, and never changes your file. Run again, it resumes.

    \b
    Example:
      inspect-persona tune --model M --judge J --prompt prompt.txt --traits voice.yaml
          --partner users.csv --budget 2000
    """
    with plain_errors():
        from inspect_persona._estimate import describe_costs
        from inspect_persona._results import HUNDREDTHS
        from inspect_persona._tuning.plan import checked_tuning
        from inspect_persona._tuning.results import tuning_df
        from inspect_persona._tuning.run import TuningRun
        from inspect_persona.report import write_report

        options, prices = eval_options(given), (given.pop("input_price"), given.pop("output_price"))
        roles = {name: given.pop(name) for name in ("judge", "confirm", "rewriter")}
        tuning = checked_tuning(**given, roles=roles, options=options)
        models = [model, *filter(None, roles.values())]
        effort = options.get("reasoning_effort")
        costs = describe_costs(
            [(tuning.cost, tuning.cost)], models=models, reasoning_effort=effort, prices=prices
        )
        click.echo(f"{tuning.outline}\n{costs}")
        if estimate:
            return
        run = TuningRun(tuning, model, log_dir, given["prompt"], same_model=same_model)
        found = run.finish()
        click.echo(f"\n{found}\n")
        if rows := tuning_df.rows(run.study):
            print_table(
                ["Measure", "Trait", "Turns", "Original", "Tuned", "Gain"],
                (
                    [
                        *(row.measure, row.trait, row.turns),
                        *map(HUNDREDTHS.number, (row.original, row.tuned)),
                        HUNDREDTHS.signed.phrase(row.gain),
                    ]
                    for row in rows
                ),
            )
        if found.confirmed:
            click.echo(f"\n{found.diff}\n{found.remedy}\n\nPrompt: {found.prompt_file}")
        click.echo(f"Calls used: {found.calls:,}")
        page = write_report(found.logs, run.rungs.folder / "report.html", progress=say)
        click.echo(f"Report: {page}")
