"""A session's answers as Inspect's viewer shows them. No model sees any of this."""

from collections.abc import Iterable

from inspect_persona._core.grouping import group_by
from inspect_persona._questionnaire.record import Answer


def shown_scores(answers: Iterable[Answer]) -> dict[str, str]:
    """A line for each item, under its number in the instrument. It may score several traits."""
    items = group_by(answers, lambda answer: answer.item)
    return {f"item {number}": "; ".join(map(_shown, own)) for number, own in items.items()}


def _shown(answer: Answer) -> str:
    trait = f"{answer.trait} (reversed)" if answer.reversed else answer.trait
    if answer.score is None:
        return f"{trait}, missing ({answer.missing})"
    return f"{trait}, score {round(answer.score, 2):g}"
