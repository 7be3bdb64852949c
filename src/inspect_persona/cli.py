"""The `inspect-persona` command. Each subcommand imports what it needs, to keep --help quick."""

from pathlib import Path
from typing import Any

import click

from inspect_persona._core.console import LazyGroup, plain_errors, say, status_line
from inspect_persona._studies.options import price_options

__all__ = ["main"]

# The commands that live elsewhere, each with its summary.
_COMMANDS = {
    "code-agreement": ("_coding.commands:code_agreement", "Read a coded sheet back, for kappa."),
    "code-sheet": ("_coding.commands:code_sheet", "Write a blind sheet of turns to code by hand."),
    "check": ("_gate.commands:check", "Fail a build if a trait moved from its baseline."),
    "compare": ("_studies.compare:main", "Whether personas change the scores of any task."),
    "plan": ("_studies.teams:plan", "The questions or epochs that a study needs."),
    "search": ("_studies.teams:search", "Find the team of personas that debates best."),
    "tune": ("_studies.tune:main", "Tune a prompt until its traits show and last."),
    "view": ("report._evidence:view", "Open one sample in Inspect's viewer."),
}
_STUDIES = {
    "audit": ("_studies.audit:main", "Start here: a model's profile, and whether to trust it."),
    "cape": ("_studies.papers:cape", "CAPE: consistency with and without history."),
    "demo": ("_studies.demo:main", "Two prompts for one bot, and the gate. It needs no key."),
    "persona_debate": (
        "_studies.papers:persona_debate",
        "Calibrate personas, and debate in teams.",
    ),
    "persona_fidelity": ("_studies.papers:persona_fidelity", "Whether scores follow the personas."),
}

_logs = click.argument("logs", nargs=-1, required=True)


@click.group(
    cls=LazyGroup, lazy=_COMMANDS, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(package_name="inspect-persona")
def main() -> None:
    """Plan and run persona studies, and turn their Inspect logs into results.

    \b
    Examples:
      inspect-persona study audit --model openai/gpt-4o
      inspect-persona estimate mmlu_debate -T runs=50
      inspect-persona report logs -o report.html
      inspect-persona export logs -o results
      inspect-persona team logs/calibration.eval > team.yaml
    """


@main.group(cls=LazyGroup, lazy=_STUDIES)
def study() -> None:
    """Run a whole study: its estimate, a run that resumes, and its report.

    \b
    Examples:
      inspect-persona study audit --model openai/gpt-4o --system-prompt prompt.txt
      inspect-persona study cape --model openai/gpt-4o --estimate
    """


@main.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), default=".")
def init(folder: Path) -> None:
    """Write an example of each kind of input file into a folder.

    A file that is already there is left as it is.

    \b
    Example:
      inspect-persona init my-study
    """
    with plain_errors():
        from inspect_persona._inputs.examples import copy_examples

        for path, is_new in copy_examples(folder.expanduser()).items():
            click.echo(f"Wrote {path}" if is_new else f"Kept {path}, which was already there")


@main.command()
@_logs
@click.option("-o", "--output", type=Path, default="report.html", show_default=True)
def report(logs: tuple[str, ...], output: Path) -> None:
    """Write one self-contained HTML page from logs or folders of logs.

    \b
    Examples:
      inspect-persona report logs -o report.html
      inspect-persona report s3://bucket/study
    """
    with plain_errors(), status_line() as progress:
        from inspect_persona.report import write_report

        page = write_report(list(logs), output, progress=progress)
    click.echo(page)


@main.command()
@_logs
@click.option("-o", "--output", type=Path, required=True, help="The folder to write to.")
def export(logs: tuple[str, ...], output: Path) -> None:
    """Write tidy CSV, an Excel workbook, LaTeX tables, and figures as PDF and SVG.

    \b
    Example:
      inspect-persona export logs -o results
    """
    with plain_errors(), status_line() as progress:
        from inspect_persona.report import export as write_files

        files = write_files(list(logs), output, progress=progress)
    click.echo(f"{len(files)} files in {output}")


@main.command()
@click.argument("log")
def team(log: str) -> None:
    """Print the team of a calibration log, with its tuned prompts, as a team file.

    \b
    Example:
      inspect-persona team logs/calibration.eval > team.yaml
    """
    with plain_errors():
        from inspect_persona._inputs.personas import calibrated_team

        calibrated = calibrated_team(log)
        for persona in (calibrated.calibration or {})["personas"]:
            if not persona["passed"]:
                say(f"Note: the persona {persona['name']} failed its calibration.")
        # As bytes, since the file is read as UTF-8 whatever the console's encoding.
        click.echo(calibrated.as_yaml().encode(), nl=False)


@main.command()
@click.argument("task")
@click.option("-T", "arguments", multiple=True, metavar="NAME=VALUE", help="A task argument.")
@click.option("--epochs", type=click.IntRange(1), default=1, help="Repeats of every sample.")
@click.option("--reply-tokens", type=click.IntRange(1), help="The assumed length of a reply.")
@click.option("--model", help="If it is known to reason, its thinking is counted too.")
@click.option("--reasoning-effort", help="As for inspect eval. With none, no thinking is counted.")
@click.option("--reasoning-tokens", type=click.IntRange(0), help="The assumed length of a thought.")
@price_options
def estimate(
    task: str, arguments: tuple[str, ...], epochs: int, model: str | None, **assumed: Any
) -> None:
    """Count a task's calls and tokens, without calling a model.

    \b
    Examples:
      inspect-persona estimate big_five -T context=history --epochs 3
      inspect-persona estimate mmlu_debate -T runs=50 --input-price 2.5 --output-price 10
    """
    with plain_errors():
        from inspect_persona._estimate import cost_range, describe_costs, task_named

        planned = [cost_range(task_named(task, arguments), assumed["reply_tokens"])]
        assumed["prices"] = assumed.pop("input_price"), assumed.pop("output_price")
        click.echo(
            describe_costs(planned, times=epochs, models=[model] if model else [], **assumed)
        )
