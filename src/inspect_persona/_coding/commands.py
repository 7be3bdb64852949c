"""The commands `inspect-persona code-sheet` and `code-agreement`."""

from pathlib import Path

import click

from inspect_persona._coding.codes import code_agreement_df, records_of
from inspect_persona._coding.task import SHEET_COLUMNS
from inspect_persona._core.console import plain_errors, print_table, say
from inspect_persona._core.errors import InputError
from inspect_persona._logs.reading import Study, read_study
from inspect_persona._rating.sheet import BlindSheet, Marks, store_marks
from inspect_persona._results import HUNDREDTHS, count, is_missing
from inspect_persona._voice import labels
from inspect_persona._voice.results import Voice, known_texts_of, voices_in


@click.command("code-sheet")
@click.argument("logs", nargs=-1, required=True)
@click.option("-o", "--output", type=Path, default="codes.xlsx", show_default=True)
@click.option("--turns", type=click.IntRange(1), default=100, show_default=True, help="How many.")
@click.option("--seed", default=0, show_default=True, help="Chooses the turns and their order.")
def code_sheet(logs: tuple[str, ...], output: Path, turns: int, seed: int) -> None:
    """Write a blind sample of the turns in code_debates logs, for a person to code.

    The sheet shows what the coder saw: no persona, no right answer and none of its codes. From
    the logs of converse, or of observe with traits, it has replies to rate on those traits.

    \b
    Example:
      inspect-persona code-sheet logs -o codes.xlsx
    """
    with plain_errors():
        voices = _voices(study := read_study(logs))
        sheet = labels.sheet_of(voices) if voices else sheet_of(study)
        written = sheet.write(output.expanduser(), turns, seed)
    click.echo(output)
    say(f"Enter {sheet.asked} in its {written:,} rows, then run code-agreement on it.")


@click.command("code-agreement")
@click.argument("logs", nargs=-1, required=True)
@click.option("--sheet", required=True, help="The sheet of code-sheet, filled in by a person.")
@click.option("--blank-is-no", is_flag=True, help="Read a blank cell as 0, and not as unread.")
def code_agreement(logs: tuple[str, ...], sheet: str, blank_is_no: bool) -> None:
    """Read a person's codes back, and print their kappa with the coder's for each code.

    The codes are saved in the coding logs, so that the report shows the kappas too. Ratings of
    replies are saved likewise, and from then on they are what their judge is checked on.

    \b
    Example:
      inspect-persona code-agreement logs --sheet codes.xlsx
    """
    with plain_errors():
        if voices := _voices(study := read_study(logs)):
            if blank_is_no:
                raise InputError("A blank cell is no rating of a trait; drop --blank-is-no.")
            return _label_replies(voices, sheet)
        marks, blank = sheet_of(study).read(sheet, blank_is_no=blank_is_no)
        store_marks(saved := _by_log(study, marks))
        coded = {entry.log for team in study.of_task("code_debates") for entry in team.entries}
        rows = code_agreement_df.rows(read_study(sorted(coded)))
    counts = ("turns", "both", "coder_only", "person_only")
    print_table(
        ["coder", "code", "kappa (95% interval)", *counts],
        (
            [
                row.who,
                row.code,
                "undefined" if is_missing(row.kappa) else HUNDREDTHS.phrase(row.kappa),
                *(str(getattr(row, name)) for name in counts),
            ]
            for row in rows
        ),
    )
    if blank:
        say(f"Note: {count(blank, 'blank cell')} left out. For a 0, pass --blank-is-no.")
    say(f"Saved a person's codes for {count(len(marks), 'turn')} in {count(len(saved), 'log')}.")


def _voices(study: Study) -> list[Voice]:
    return [] if study.of_task("code_debates") else voices_in(study)


def _label_replies(voices: list[Voice], sheet: str) -> None:
    marks, _ = labels.sheet_of(voices).read(sheet)
    store_marks(saved := labels.by_log(voices, marks))
    runs = {each.run: each for each in voices_in(read_study(sorted(saved)))}
    rows = []
    for run, voice in runs.items():
        for trait, check in voice.checks.items():
            texts = (
                "your labels"
                if run.derived(known_texts_of)[trait][0]
                else "bundled pairs" * bool(check.pairs)
            )
            figures = map(HUNDREDTHS.phrase, (check.auc, check.length_auc))
            judge = voice.ratings.records[0].judge
            rows.append([judge, trait, check.judge_check, texts, str(check.pairs), *figures])
    print_table(["judge", "trait", "check", "on", "pairs", "AUC", "AUC of length"], rows)
    say(f"Saved a person's labels for {count(len(marks), 'turn')} in {count(len(saved), 'log')}.")


def sheet_of(study: Study) -> BlindSheet:
    """The coded turns as their coder saw them, with the one codebook that they share."""
    records = [r for r in records_of(*study.of_task("code_debates")) if not r.coding.missing]
    if not records:
        raise InputError("The logs hold no coded turn; run code_debates, and give its log.")
    if any(record.codebook != records[0].codebook for record in records):
        raise InputError("The logs use different codebooks; give those of one codebook at a time.")
    texts = {}
    for record in records:
        passage = record.turn.passage
        shown = "\n\n".join(f"{title}:\n{text}" for title, text in passage.shown.items())
        cells = passage.question, shown, passage.reply
        texts[record.turn.id] = dict(zip(SHEET_COLUMNS[1:], cells, strict=True))
    return BlindSheet("turn", texts, records[0].codebook)


def _by_log(study: Study, marks: Marks) -> dict[str, Marks]:
    """A person's codes, by the locations of the logs that hold their turns."""
    found: dict[str, Marks] = {}
    for team in study.of_task("code_debates"):
        for entry, record in zip(team.entries, records_of(team), strict=True):
            if record.turn.id in marks:
                found.setdefault(entry.log, {})[record.turn.id] = marks[record.turn.id]
    return found
