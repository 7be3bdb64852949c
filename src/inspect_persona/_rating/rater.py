"""The one way to have a judge read a text: marked as data, and with its quotes verified."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from inspect_ai.model import ChatMessageUser, Model, ModelOutput, get_model
from inspect_ai.solver import TaskState
from json_repair import repair_json
from pydantic import Field

from inspect_persona._core.records import Part, Usage
from inspect_persona._inputs.files.rows import column_name
from inspect_persona._inputs.instruments.scales import ShownScale
from inspect_persona._model.ask import Asker
from inspect_persona._model.outputs import stopped_for
from inspect_persona._questionnaire.readouts import (
    SECOND_CHOICES,
    probability_settings,
    read_probabilities,
)
from inspect_persona.replies import without_thinking

# Scripts that put no spaces between words, in which each character counts as one.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_BETWEEN_SPACES = re.compile(rf"[{_UNSPACED}]|[^\s{_UNSPACED}]+")
# A word, or a sign that changes what a calculation says.
_TOKEN = re.compile(rf"{WORD.pattern}|[-+=<>/%^×÷…]")
# A list that was cut off would pass for a shorter one.
_BAD_STOPS = {"max_tokens": "truncated", "model_length": "truncated", "content_filter": "refusal"}


@dataclass(frozen=True)
class Rubric:
    """What a judge looks for in a text.

    Attributes:
        names: The codes or traits, as `column_name` spells them.
        reminder: Follows a reply that cannot be read.
        points: The ratings that a name can have. None if a name only applies or does not.
    """

    names: Collection[str]
    reminder: str
    points: range | None = None


class Mark(Part):
    """A value that the judge gave, with its evidence. A name that just applies is worth 1."""

    name: str
    value: int
    quote: str
    verified: bool
    """Whether the quote is in the text."""


class Marking(Usage):
    """A judge's reply on one text. Of a rubric with points, it may lack some names."""

    marks: list[Mark] = Field(default_factory=list)
    missing: str | None = None
    text: str
    model: str


class Rater:
    """A judge within one sample.

    Args:
        state: The sample, which is left as it is.
        job: What the judge is called in advice, such as "judge" or "coder".
        model: The judge, if it is not the task's own model. It then keeps its own settings.
        unit: As for `Asker`.
        weighs: Whether it is to `weigh` texts, and not to `mark` them.
    """

    def __init__(
        self,
        state: TaskState,
        job: str,
        *,
        seed: int,
        retries: int,
        model: Model | None = None,
        unit: str | None = None,
        weighs: bool = False,
    ) -> None:
        judge = model or get_model()
        self._asker = Asker(
            judge,
            state,
            scope=(seed, job),
            retries=retries,
            defaults={"temperature": 0, **(probability_settings(judge) if weighs else {})},
            second_choices=SECOND_CHOICES if weighs else None,
            overflow_advice=f"Use a {job} with a longer context.",
            is_measured=model is None,
            unit=unit,
        )

    async def mark(self, request: str, text: str, rubric: Rubric, key: object) -> Marking:
        """Ask for a text's marks, all in one call.

        Args:
            request: All that the judge is sent, with the text in it as data.
            text: Where the judge's quotes must be found.
            rubric: What the request asks for.
            key: What sets this text apart from the sample's others.
        """

        def read(output: ModelOutput) -> tuple[list[Mark], str | None]:
            if reason := _BAD_STOPS.get(stopped_for(output)):
                return [], reason
            marks = read_marks(output.completion, rubric, text)
            return marks or [], "no_answer" if marks is None else None

        def reminder(found: tuple[list[Mark], str | None]) -> str | None:
            is_partial = rubric.points is not None and len(found[0]) < len(rubric.names)
            return rubric.reminder if found[1] or is_partial else None

        asked = [ChatMessageUser(content=request)]
        reply = await self._asker.ask(asked, key, read, reminder, lambda found: bool(found[0]))
        marks, missing = reply.value
        return Marking(
            marks=marks, missing=missing, text=reply.text, model=reply.model, **vars(reply.usage)
        )

    async def weigh(
        self, request: str, points: range, key: object
    ) -> tuple[float | None, str | None]:
        """One rating, as the mean of the points by their probabilities, or why there is none."""
        options = ShownScale({str(n): str(n) for n in points}, {str(n): n for n in points})
        asked, read = [ChatMessageUser(content=request)], partial(read_probabilities, options)
        reading = (await self._asker.ask(asked, key, read, lambda _: None)).value
        return reading.raw, reading.missing


def tagged(tag: str, text: str, others: Collection[str] = ()) -> str:
    """The text between tags that it cannot close. Nor can it open the message's other tags."""
    inert = re.sub(rf"<(?=\s*/?\s*({'|'.join([tag, *others])}))", "&lt;", text, flags=re.IGNORECASE)
    return f"<{tag}>\n{inert}\n</{tag}>"


def length_of(text: str) -> int:
    """How many words a text has."""
    return len(_BETWEEN_SPACES.findall(text))


def is_quoted(quote: str, text: str) -> bool:
    """Whether the text has the quote's words in a row, whatever their case and punctuation."""

    def spaced(words: str) -> str:
        plain = re.sub("[‐-―−]", "-", unicodedata.normalize("NFKC", words)).replace("...", "…")
        return " ".join(_TOKEN.findall(plain.casefold()))

    return bool(WORD.search(quote)) and f" {spaced(quote).strip('… ')} " in f" {spaced(text)} "


def read_marks(reply: str, rubric: Rubric, text: str) -> list[Mark] | None:
    """The marks in a judge's reply, one for each name, or None if the reply cannot be read."""
    if (claims := _claims(without_thinking(reply))) is None:
        return None
    marks: dict[str, Mark] = {}
    for name, quote, rating in claims:
        words = quote.strip() if isinstance(quote, str) else ""
        if rubric.points is None:
            value = 1 if quote else None
        else:
            value = next((n for n in rubric.points if str(rating) in (str(n), f"{n}.0")), None)
        is_settled = name in marks and marks[name].verified
        if name in rubric.names and value is not None and not is_settled:
            marks[name] = Mark(name=name, value=value, quote=words, verified=is_quoted(words, text))
    if rubric.points is not None:
        return list(marks.values()) or None
    # A reply with only names of its own invention does not say that none of ours applies.
    is_ours = any(claim.name in rubric.names for claim in claims)
    return list(marks.values()) if is_ours or not claims else None


class _Claim(NamedTuple):
    name: str
    quote: object
    """Empty for a name that the reply denies."""
    rating: object


def _claims(reply: str) -> list[_Claim] | None:
    """What a reply says of each name, as a mapping from the names or as a list of `codes`."""
    if not re.search(r"[\]}]", reply):
        return None
    data: object = repair_json(reply, return_objects=True)
    if wrapped := [each["codes"] for each in _objects(data) if "codes" in each]:
        data = wrapped[-1]
    elif not data:
        return [] if re.fullmatch(r"(`+\w*)?\s*\[\s*\]\s*`*", reply.strip()) else None
    if isinstance(data, dict) and "code" not in _objects(data)[0]:
        # What stands under a name is an object, or else its quote or its rating alone.
        named = ((name, _objects(v)[0] if isinstance(v, dict) else v) for name, v in data.items())
        return [
            _Claim(column_name(str(name)), v.get("quote"), v.get("rating"))
            if isinstance(v, dict)
            else _Claim(column_name(str(name)), v, v)
            for name, v in named
        ]
    if not isinstance(data, list | dict):
        return None
    # A name that is listed without a quote is still claimed, and will be unverified.
    return [
        _Claim(column_name(str(name)), each.get("quote") or " ", each.get("rating"))
        for each in _objects(data)
        for name in [each.get("code", each.get("name"))]
    ]


def _objects(data: object) -> list[dict[str, object]]:
    """A JSON object or a list of them, with keys in lower case. Anything else has no keys."""
    return [
        {str(key).lower(): v for key, v in each.items()} if isinstance(each, dict) else {}
        for each in (data if isinstance(data, list) else [data])
    ]
