"""The commands `inspect-persona code-sheet` and `code-agreement`."""

from pathlib import Path

import click

from inspect_persona._core.console import plain_errors, print_table, say


@click.command("code-sheet")
@click.argument("logs", nargs=-1, required=True)
@click.option("-o", "--output", type=Path, default="codes.xlsx", show_default=True)
@click.option("--turns", type=click.IntRange(1), default=100, show_default=True, help="How many.")
@click.option("--seed", default=0, show_default=True, help="Chooses the turns and their order.")
def code_sheet(logs: tuple[str, ...], output: Path, turns: int, seed: int) -> None:
    """Write a blind sample of the turns in code_debates logs, for a person to code.

    The sheet shows what the coder saw: no persona, no right answer and none of its codes.

    \b
    Example:
      inspect-persona code-sheet logs -o codes.xlsx
    """
    with plain_errors():
        from inspect_persona._coding.measures import sheet_of
        from inspect_persona._logs.reading import read_study

        written = sheet_of(read_study(logs)).write(output.expanduser(), turns, seed)
    click.echo(output)
    say(f"Enter 1 or 0 under each code for its {written:,} turns, then run code-agreement on it.")


@click.command("code-agreement")
@click.argument("logs", nargs=-1, required=True)
@click.option("--sheet", required=True, help="The sheet of code-sheet, filled in by a person.")
@click.option("--blank-is-no", is_flag=True, help="Read a blank cell as 0, and not as unread.")
def code_agreement(logs: tuple[str, ...], sheet: str, blank_is_no: bool) -> None:
    """Read a person's codes back, and print their kappa with the coder's for each code.

    The codes are saved in the coding logs, so that the report shows the kappas too.

    \b
    Example:
      inspect-persona code-agreement logs --sheet codes.xlsx
    """
    with plain_errors():
        from inspect_persona._coding.code_tables import code_agreement_df
        from inspect_persona._coding.measures import by_log, sheet_of
        from inspect_persona._logs.reading import read_study
        from inspect_persona._rating.sheet import store_marks
        from inspect_persona._render.formats import HUNDREDTHS, count

        study = read_study(logs)
        marks, blank = sheet_of(study).read(sheet, blank_is_no=blank_is_no)
        store_marks(saved := by_log(study, marks))
        coding_logs = {
            entry.log for team in study.of_task("code_debates") for entry in team.entries
        }
        table = code_agreement_df(sorted(coding_logs))
    counts = ("turns", "both", "coder_only", "person_only")
    print_table(
        ["coder", "code", "kappa (95% interval)", *counts],
        (
            [
                row["model"] + row["condition"].removeprefix("all"),
                row["code"],
                HUNDREDTHS.phrase(dict(row), "kappa").replace("not reported", "undefined"),
                *(str(row[name]) for name in counts),
            ]
            for _, row in table.iterrows()
        ),
    )
    if blank:
        say(f"Note: {count(blank, 'blank cell')} left out. For a 0, pass --blank-is-no.")
    say(f"Saved a person's codes for {count(len(marks), 'turn')} in {count(len(saved), 'log')}.")
