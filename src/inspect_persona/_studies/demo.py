"""A small study that needs no key: does one persona show, in words and in choices?"""

import textwrap
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import Event, Thread
from types import SimpleNamespace

from inspect_persona._behaviour.results import OUTCOMES, Behaviour, behaviour_df
from inspect_persona._behaviour.run import BehaviourRecord
from inspect_persona._behaviour.task import behaviour
from inspect_persona._core.console import print_table, say
from inspect_persona._estimate import reasons
from inspect_persona._logs.reading import read_study
from inspect_persona._results import HUNDREDTHS, Verdict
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
    readout=None,
)
def main(options: SimpleNamespace) -> None:
    """Ask whether a persona shows in a local model's words, and in its choices.

    The readout is probabilities for a local model that does not think first, and otherwise text.
    Run the same command again to resume.

    \b
    Example:
      inspect-persona study demo --model persona-local/HuggingFaceTB/SmolLM2-135M-Instruct
    """
    # Small models need their probabilities read. Hosted ones and those that think often give none.
    are_small = all(
        each.startswith("persona-local/") and not reasons(each) for each in options.model
    )
    options.readout = options.readout or ("probabilities" if are_small else "text")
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
            _print_answer(behaviour_df.of(condition))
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


def _print_answer(rows: Sequence[Behaviour]) -> None:
    by_way = {way: [row for row in rows if row.method == m] for m, way in WAYS.items()}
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


def _cells(row: Behaviour) -> list[str]:
    scores = map(HUNDREDTHS.number, (row.control_mean, row.mean.value))
    return [row.trait, ASKED[row.trait], *scores, HUNDREDTHS.signed.phrase(row.difference)]


def _verdict(rows: Sequence[Behaviour]) -> str:
    """What one method's rows show, and the reason where they cannot tell."""
    outcomes = [f"{row.trait.capitalize()} {_outcome(row)}." for row in rows]
    notes = dict.fromkeys(row.note for row in rows if row.verdict is Verdict.CANNOT_TELL)
    return " ".join([*outcomes, *notes]).strip() or "Nothing was measured."


def _outcome(row: Behaviour) -> str:
    is_still = not row.asked and row.verdict is Verdict.NO_DIFFERENCE
    return "did not detectably move" if is_still else OUTCOMES[row.verdict]


def _print_paragraph(text: str) -> None:
    print(f"\n{textwrap.fill(text, 88, break_on_hyphens=False)}", flush=True)
