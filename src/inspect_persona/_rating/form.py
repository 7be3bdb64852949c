"""Rating a writer's Big Five on a form of ten statements, which a judge answers one by one."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from inspect_ai.model import ChatMessage, ChatMessageAssistant, ChatMessageUser, Model
from inspect_ai.solver import TaskState

from inspect_persona._core.cost import Cost, message_tokens, total_cost
from inspect_persona._core.prompts import Prompts
from inspect_persona._core.seeds import fingerprint
from inspect_persona._inputs.instruments import BIG_FIVE, Instrument, Item, ScaleSource, load_scale
from inspect_persona._model.sample import concurrently
from inspect_persona._questionnaire.flags import ONE_ANSWER_SHARE, raised_by_any
from inspect_persona._questionnaire.messages import sessions_cost
from inspect_persona._questionnaire.record import SessionRecord, covered_mean
from inspect_persona._questionnaire.run import Examiner
from inspect_persona._questionnaire.session import Readout, Session, checked_session
from inspect_persona._rating.check import Known, bundled_texts
from inspect_persona._rating.rater import tagged

PROMPTS = Prompts("inspect_persona._rating")
# About 1,500 tokens, which with the form fit a context of 2,048.
MAX_PART_BYTES = 6_000
# A trait has one statement of each key, so a judge that agrees with everything gives the midpoint.
STATEMENTS_A_TRAIT = 2
OBSERVER_FORM = Instrument(
    "observer",
    tuple(
        Item(n + 1, PROMPTS(f"{trait}_{'low' if n % 2 else 'high'}"), trait, reversed=bool(n % 2))
        for n, trait in enumerate(BIG_FIVE * STATEMENTS_A_TRAIT)
    ),
)


def wording_checksum() -> str:
    return fingerprint(PROMPTS.checksum, [*map(bundled_texts, BIG_FIVE)])


def observers_form(scale: ScaleSource, readout: Readout, retries: int, seed: int) -> Session:
    """The session in which a judge rates a text."""
    options = load_scale(scale)
    cue = options.cue and PROMPTS("form_cue")
    return checked_session(
        instrument=OBSERVER_FORM,
        scale=replace(options, instruction=PROMPTS("form_instruction"), cue=cue),
        readout=readout,
        repeat_options=False,
        retries=retries,
        seed=seed,
    )


def shown_to_judge(text: str) -> list[ChatMessage]:
    """The exchange on top of which a judge answers the form."""
    # Some chat templates refuse two user messages in a row.
    return [
        ChatMessageUser(content=tagged("text", text)),
        ChatMessageAssistant(content=PROMPTS("text_read")),
    ]


def parts_of(text: str) -> list[str]:
    """The whole text in parts of about one length, cut between words where it has spaces."""
    count = math.ceil(len(text.encode(errors="replace")) / MAX_PART_BYTES)
    cuts = [0]
    for part in range(1, count):
        even = len(text) * part // count
        cuts.append(text.rfind(" ", even - 50, even) + 1 or even)
    return [text[start:end] for start, end in zip(cuts, [*cuts[1:], len(text)], strict=True)]


def examiners_of(
    text: str, name: str, form: Session, state: TaskState, judge: Model | None
) -> list[Examiner]:
    """The judge's sessions on each part of a text. None stands for the task's own model."""
    return [
        Examiner(
            replace(form, name=f"{name}, part {number}"),
            state,
            messages=shown_to_judge(part),
            model=judge,
            is_measured=judge is None,
        )
        for number, part in enumerate(parts_of(text) if text else [], 1)
    ]


def rating_of(parts: Sequence[SessionRecord], trait: str) -> float:
    """A judge's rating of a text: the mean over its parts, which are of one length."""
    means = [
        covered_mean(np.array([a.score for a in part.answers if a.trait == trait], dtype=float))
        for part in parts
    ]
    return covered_mean(np.array(means)) if means else math.nan


def why_unrated(parts: Sequence[SessionRecord], trait: str) -> str | None:
    if not math.isnan(rating_of(parts, trait)):
        return None
    reasons = (a.missing for part in parts for a in part.answers if a.trait == trait)
    return next(filter(None, reasons), "not_asked")


def flags_of(parts: Sequence[SessionRecord]) -> str:
    """The flags of a judge's sessions. Its check takes the place of the test of coherence."""
    return ",".join(f for f in raised_by_any(parts) if f not in ("incoherent", "unverified"))


def is_rote(parts: Sequence[SessionRecord]) -> bool:
    """Whether the judge gave one answer to opposite statements, and not the neutral one."""
    for part in parts:
        answers = Counter(each.likeliest for each in part.answers if each.label)
        for answer, times in answers.most_common(1):
            if answer != part.midpoint and times >= ONE_ANSWER_SHARE * len(part.answers):
                return True
    return False


def _on(trait: str, form: Session) -> Session:
    items = tuple(item for item in form.instrument.items if item.trait == trait)
    return replace(form, instrument=replace(form.instrument, items=items))


async def rate_bundled(
    traits: Sequence[str], form: Session, state: TaskState, judge: Model | None, into: list[Known]
) -> None:
    """Have the judge rate the bundled texts of these traits, each on its own trait alone."""
    texts = [(trait, *each) for trait in traits for each in bundled_texts(trait)]
    examiners = [
        examiner
        for number, (trait, _, text) in enumerate(texts, 1)
        for examiner in examiners_of(text, f"check {number}", _on(trait, form), state, judge)
    ]
    try:
        await concurrently(each.run for each in examiners)
    finally:
        for (trait, label, text), examiner in zip(texts, examiners, strict=True):
            parts = [examiner.record]
            into.append(
                Known.of(trait, label, text, rating_of(parts, trait), why_unrated(parts, trait))
            )


def reading_cost(form: Cost, text: str) -> Cost:
    """The judge reads the text again with every statement of the form."""
    tokens = sum(message_tokens(message.text) for message in shown_to_judge(text))
    return form + Cost(input_tokens=form.calls * tokens)


def bundled_cost(traits: Sequence[str], form: Session, reply_tokens: int | None) -> Cost:
    forms = {trait: sessions_cost([_on(trait, form)], reply_tokens) for trait in traits}
    return total_cost(
        reading_cost(forms[trait], text) for trait in traits for _, text in bundled_texts(trait)
    )
