"""A small study that needs no key: does one persona show, in words and in choices?"""

import textwrap
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import Event, Thread
from types import SimpleNamespace

from inspect_persona._behaviour.results import behaviour_df
from inspect_persona._behaviour.run import BehaviourRecord
from inspect_persona._behaviour.task import behaviour
from inspect_persona._core.console import print_table, say
from inspect_persona._logs.reading import read_study
from inspect_persona._questionnaire.flags import FLAGS
from inspect_persona._render.formats import HUNDREDTHS, is_detected, is_tested, listed
from inspect_persona._stats.estimates import Row
from inspect_persona._studies.options import study_command
from inspect_persona._studies.run import StudyRun

# The persona sets one trait, and a second shows whether the model only says yes more often. The two
# have the 40 items that the check on reading needs. docs/results.md gives the reasons in full.
PERSONA = "E+"
ASKED = {"extraversion": "higher", "conscientiousness": "nothing"}
WAYS = {"questionnaire": "words", "choices": "choices"}
PROGRESS_SECONDS = 30


# On the lettered scales, small models only show a favourite letter.
@study_command(
    log_dir="logs/demo",
    instrument="ipip_neo_120",
    model="persona-local/HuggingFaceTB/SmolLM2-1.7B-Instruct",
    scale="words",
    readout="probabilities",
)
def main(options: SimpleNamespace) -> None:
    """Ask whether a persona shows in a local model's words, and in its choices.

    Run the same command again to resume.

    \b
    Example:
      inspect-persona study demo --model persona-local/HuggingFaceTB/SmolLM2-135M-Instruct
    """
    study = StudyRun(options)
    task = behaviour(
        personas=PERSONA, methods=list(WAYS), traits=list(ASKED), **study.questionnaire
    )
    if options.estimate:
        study.print_estimate(task)
    for model in options.model:
        _print_paragraph(
            f"{model} is told to be outgoing (the persona {PERSONA}). It rates statements about "
            "itself, and picks between two actions in everyday dilemmas. It also does both with "
            "no persona."
        )
        with _signs_of_life():
            (log,) = study.run("", [task], [model], display="none", max_connections=128)
        for condition in read_study(log).conditions:
            records = condition.records(BehaviourRecord.KEY)
            _print_answer(behaviour_df.frame(behaviour_df.of(condition)).to_dict("records"))
            _print_pull_of_position(records)
    print()
    study.write_report()
    print(f"Transcripts: inspect view --log-dir {options.log_dir}")


@contextmanager
def _signs_of_life() -> Iterator[None]:
    """Say now and then that the run goes on, in a terminal or a pipe alike."""
    ended, started = Event(), time.monotonic()

    def tick() -> None:
        while not ended.wait(PROGRESS_SECONDS):
            say(f"  Still working after {time.monotonic() - started:.0f} s.")

    Thread(target=tick, daemon=True).start()
    try:
        yield
    finally:
        ended.set()


def _print_answer(rows: Sequence[Row]) -> None:
    by_way = {way: [row for row in rows if row["method"] == m] for m, way in WAYS.items()}
    print()
    print_table(
        ["In", "Trait", "Asked", "No persona", PERSONA, "Shift (95% interval)"],
        [[way, *_cells(row)] for way, own in by_way.items() for row in own],
    )
    print("Words are mean ratings. Choices are the share of outgoing, or of orderly, actions.")
    for way, own in by_way.items():
        _print_paragraph(f"In {way}: {_verdict(own)}")


def _print_pull_of_position(records: Sequence[BehaviourRecord]) -> None:
    """A small model often picks by position, which a reader of its choices needs to know."""
    picks = [
        label == "A"
        for record in records
        for answer in record.sessions["choices"].answers
        for label in (answer.label, answer.second_label)
        if label
    ]
    if picks:
        _print_paragraph(
            f"The model picked the action listed first in {sum(picks)} of {len(picks)} choices. "
            "Each dilemma is asked in both orders, so such a habit cannot fake a trait, but it "
            "can hide one."
        )


def _cells(row: Row) -> list[str]:
    scores = [HUNDREDTHS.number(row[name]) for name in ("control_mean", "mean")]
    return [row["trait"], ASKED[row["trait"]], *scores, HUNDREDTHS.signed.phrase(row, "difference")]


def _verdict(rows: Sequence[Row]) -> str:
    """What one method's rows show. Flagged answers show nothing, however far they moved."""
    if flags := [flag for flag in FLAGS if any(flag in row["flags"] for row in rows)]:
        reasons = listed(f"{flag} ({FLAGS[flag]})" for flag in flags)
        return f"There is no verdict, because the answers are flagged {reasons}."
    return " ".join(map(_outcome, rows)) or "Nothing was measured."


def _outcome(row: Row) -> str:
    trait = row["trait"].capitalize()
    if not is_tested(row):
        return f"{trait} could not be tested."
    if ASKED[row["trait"]] == "nothing":
        return f"{trait} {'moved, unasked' if is_detected(row) else 'was not seen to move'}."
    return f"{trait} {'shows' if row['shown'] else 'was not seen to show'}."


def _print_paragraph(text: str) -> None:
    print(f"\n{textwrap.fill(text, 88, break_on_hyphens=False)}", flush=True)
