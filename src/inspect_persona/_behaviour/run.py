"""Having a persona answer, choose and write, and having a judge rate texts."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageUser,
    Model,
    ModelOutput,
    get_model,
    model_roles,
)
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util import span
from pydantic import Field

from inspect_persona._behaviour.inputs import PROMPTS, Method
from inspect_persona._behaviour.masking import masked, without_quotes
from inspect_persona._core.errors import InputError
from inspect_persona._core.records import Record, Usage
from inspect_persona._core.seeds import fingerprint
from inspect_persona._inputs.instruments import BIG_FIVE
from inspect_persona._inputs.personas import NO_PERSONA, Persona, Style
from inspect_persona._model.ask import NO_REPLY, Asker
from inspect_persona._model.faults import FAILED, ContextOverflowError, RequestFailedError
from inspect_persona._model.outputs import stopped_for
from inspect_persona._model.sample import concurrently, for_viewer, run_and_save, system_text
from inspect_persona._model.settings import system_messages
from inspect_persona._questionnaire.record import SessionRecord
from inspect_persona._questionnaire.run import Examiner
from inspect_persona._questionnaire.session import Session
from inspect_persona._rating.check import Known
from inspect_persona._rating.form import examiners_of, rate_bundled
from inspect_persona.replies import declines, without_thinking

logger = logging.getLogger(__name__)

# Where a text starts. One that needs more is asked for again with more.
MAX_TEXT_TOKENS = 1024
ADD_A_JUDGE = "Pass --model-role judge=MODEL to have texts rated."
_CHOICES_KEY = "(A dilemma scores 1 for the high-trait action, and 0 for the low one.)\n\n"
_CHECK = "The judge's check on texts of known level"


class Text(Usage):
    """One text and its ratings. The usage is that of writing it."""

    number: int
    """Its row in the file, or the place of its prompt, from 1."""
    method: str = ""
    """Empty for a text from a file."""
    content: str = ""
    """As the judge saw it, with its blanks."""
    missing: str | None = None
    """Why there is no text."""
    truncated: bool = False
    ratings: list[SessionRecord] = Field(default_factory=list)
    """The judge's session on each part of it."""

    @cached_property
    def fault(self) -> str | None:
        """Why it is no sample of writing. In a file of conversations a refusal is one."""
        if self.missing or not self.method:
            return self.missing
        return "refusal" if declines(self.content) else "truncated" if self.truncated else None


class TextsRecord(Record):
    """The texts of one writer. A judge's sessions stay out of `all_sessions`, being no profile."""

    persona: str
    """Empty for a text that carries none."""
    levels: dict[str, int | float]
    judge: str | None
    texts: list[Text]
    bundled: list[Known] = Field(default_factory=list)
    """The judge's ratings of the bundled texts. Only a run's first sample has them."""
    ended: bool = False

    @property
    def finished(self) -> bool:
        return self.ended

    def condition(self, design: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
        return "", {}


class ObservationRecord(TextsRecord):
    KEY = "inspect_persona:observation"

    conversation: str | None = None
    """Its id in the file."""
    columns: dict[str, str] = Field(default_factory=dict)
    """The file's other columns."""
    labels: dict[str, float] = Field(default_factory=dict)
    """People's labels of the text, by trait."""


class BehaviourRecord(TextsRecord):
    KEY = "inspect_persona:behaviour"

    sessions: dict[str, SessionRecord]
    """Those of the methods `questionnaire` and `choices`."""
    left_out: str = ""
    """What was not done for want of a judge."""

    @property
    def all_sessions(self) -> list[SessionRecord]:
        return [session for method, session in self.sessions.items() if method == "questionnaire"]


class Source(NamedTuple):
    """A text to rate, with what `ObservationRecord` keeps of it."""

    text: str
    missing: str | None = None
    persona: str = ""
    levels: dict[str, int | float] = {}  # noqa: RUF012
    conversation: str | None = None
    columns: dict[str, str] = {}  # noqa: RUF012
    labels: dict[str, float] = {}  # noqa: RUF012


@dataclass(frozen=True)
class Corpus:
    """What `observe` has rated. A log shows it as its `name`.

    Attributes:
        texts: Each as the judge will see it.
        form: The judge's session.
        bundled: The traits on which the judge is checked with the bundled texts.
    """

    texts: Sequence[Source]
    form: Session
    bundled: Sequence[str]

    @cached_property
    def name(self) -> str:
        return fingerprint(self.texts, self.form.checksum, self.bundled)


@dataclass(frozen=True)
class Battery:
    """What `behaviour` asks of each persona. A log shows it as its `name`.

    Attributes:
        sessions: The session of each method that has one, without a persona.
        prompts: The prompts of each method that writes.
        form: The judge's session.
        checks_judge: Whether a judge also rates the bundled texts.
    """

    personas: Mapping[str, Persona]
    style: Style
    sessions: Mapping[Method, Session]
    prompts: Mapping[Method, Sequence[str]]
    form: Session
    checks_judge: bool

    @property
    def name(self) -> str:
        sessions = [each.checksum for each in (*self.sessions.values(), self.form)]
        prompts = [*map(self.prompt_of, self.personas)]
        return fingerprint(self.personas, prompts, sessions, self.prompts, self.bundled)

    @property
    def bundled(self) -> Sequence[str]:
        return BIG_FIVE if self.checks_judge and self.prompts else ()

    def prompt_of(self, persona: str) -> str:
        return self.personas[persona].system_prompt(self.style)

    def written(self, *, has_judge: bool) -> list[tuple[Method, int, str]]:
        """Each prompt, with its method and number. Only a judge can score an interview."""
        return [
            (method, number, prompt)
            for method, own in self.prompts.items()
            if has_judge or method == "writing"
            for number, prompt in enumerate(own, 1)
        ]

    @property
    def lost_without_judge(self) -> str:
        losses = {
            "writing": "writing was scored by the word classifier alone",
            "interview": "the interview was left out",
        }
        lost = ", and ".join(losses[method] for method in self.prompts)
        return lost and f"With no judge, {lost}. {ADD_A_JUDGE}"


async def _rate(text: Text, examiners: Sequence[Examiner]) -> None:
    text.ratings = [each.record for each in examiners]
    try:
        for examiner in examiners:
            await examiner.run()
    except ContextOverflowError:
        # Even an answer that got through may have been given on a part of the text.
        text.missing, text.ratings = "too_long", []
        logger.warning(f"Text {text.number} is not rated: it is past the judge's context.")


class _Observation:
    """The task's model rates the text whose row is the sample's id."""

    def __init__(self, corpus: Corpus, state: TaskState) -> None:
        self._corpus, self._state, number = corpus, state, int(state.sample_id)
        source = corpus.texts[number - 1]
        self._examiners = examiners_of(source.text, f"text {number}", corpus.form, state, None)
        self.record = ObservationRecord(
            epoch=state.epoch,
            judge=str(get_model()),
            texts=[Text(number=number, content=source.text, missing=source.missing)],
            **{name: v for name, v in source._asdict().items() if name not in ("text", "missing")},
        )

    @property
    def messages(self) -> list[ChatMessage]:
        return [message for each in self._examiners for message in each.messages]

    async def run(self) -> None:
        (text,), corpus = self.record.texts, self._corpus
        await _rate(text, self._examiners)
        if corpus.bundled and text.number == self._state.epoch == 1:
            async with span(_CHECK, type="agent"):
                await rate_bundled(
                    corpus.bundled, corpus.form, self._state, None, self.record.bundled
                )
        self.record.ended = True


@solver
def observe_texts(corpus: Corpus) -> Solver:
    """Have the task's model rate the text whose row is the sample's id."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        return await run_and_save(_Observation(corpus, state), state)

    return solve


class _Sitting:
    """One persona's turn at every method."""

    def __init__(self, battery: Battery, state: TaskState, judge: Model | None) -> None:
        self._battery, self._state, self._judge = battery, state, judge
        self._persona = persona = battery.personas[str(state.sample_id)]
        self._system = "\n\n".join(
            filter(None, [battery.prompt_of(persona.name), system_text(state)])
        )
        self._opening = system_messages(get_model(), self._system)
        self._examiners = {
            method: Examiner(replace(session, name=persona.name, persona=persona), state)
            for method, session in battery.sessions.items()
        }
        self._written = written = battery.written(has_judge=judge is not None)
        self._replies: dict[int, str] = {}
        self._asker = Asker(
            get_model(),
            state,
            scope=(battery.form.seed, "behaviour"),
            retries=battery.form.retries,
            defaults={"temperature": 0, "max_tokens": MAX_TEXT_TOKENS},
            overflow_advice="Shorten the prompt.",
        )
        self.record = BehaviourRecord(
            epoch=state.epoch,
            persona=persona.name,
            levels=persona.levels,
            judge=None if judge is None else str(judge),
            sessions={method: each.record for method, each in self._examiners.items()},
            texts=[Text(method=m, number=number, missing="not_asked") for m, number, _ in written],
            left_out="" if judge else battery.lost_without_judge,
        )

    @property
    def messages(self) -> list[ChatMessage]:
        """For the viewer: the prompt, and each method under a heading, with texts unmasked."""
        exchanges: dict[Method, list[ChatMessage]] = {
            method: [message for message in each.messages if message.role != "system"]
            for method, each in self._examiners.items()
        }
        for position, reply in sorted(self._replies.items()):
            method, _, prompt = self._written[position]
            exchanges.setdefault(method, []).extend(
                [ChatMessageUser(content=prompt), ChatMessageAssistant(content=reply or NO_REPLY)]
            )
        shown: list[ChatMessage] = [*self._opening]
        for method, own in exchanges.items():
            opening = self._examiners[method].messages[:1] if method in self._examiners else []
            # A session's system message is the prompt again, followed by its own instruction.
            added = "".join(
                m.text.replace(self._system, "", 1) for m in opening if m.role == "system"
            )
            key = _CHOICES_KEY * (method == "choices")
            heading = f"## {method.capitalize()}\n\n{key}{added.strip()}".strip()
            shown += [for_viewer(ChatMessageUser(content=heading)), *own]
        return shown

    async def run(self) -> None:
        methods = [*self._examiners, *dict.fromkeys(method for method, _, _ in self._written)]
        await concurrently(partial(self._measure, method) for method in methods)
        battery = self._battery
        is_first = self._state.epoch == 1 and self._persona.name == next(iter(battery.personas))
        if self._judge is not None and battery.bundled and is_first:
            async with span(_CHECK, type="agent"):
                await rate_bundled(
                    battery.bundled, battery.form, self._state, self._judge, self.record.bundled
                )
        self.record.ended = True

    async def _measure(self, method: Method) -> None:
        async with span(method.capitalize(), type="agent"):
            if method in self._examiners:
                await self._examiners[method].run()
            own = (n for n, (each, _, _) in enumerate(self._written) if each == method)
            await concurrently(partial(self._write, position) for position in own)

    async def _write(self, position: int) -> None:
        method, number, prompt = self._written[position]
        try:
            reply = await self._asker.ask(
                [*self._opening, ChatMessageUser(content=prompt)],
                (method, number),
                _why_no_text,
                lambda missing: PROMPTS("empty_reminder") if missing == "empty" else None,
            )
        except RequestFailedError:
            self.record.texts[position].missing = FAILED
            return
        self._replies[position] = reply.text
        names = [] if self._persona == NO_PERSONA else [self._persona.name]
        prompts_sent = [self._system, self._asker.config.system_message or ""]
        text = self.record.texts[position] = Text(
            method=method,
            number=number,
            content=masked(without_quotes(reply.text, prompts_sent, names)),
            missing=reply.value,
            truncated=reply.truncated,
            **vars(reply.usage),
        )
        if self._judge is not None and not text.fault:
            name, form = f"{method} {number}", self._battery.form
            await _rate(text, examiners_of(text.content, name, form, self._state, self._judge))


def _why_no_text(output: ModelOutput) -> str | None:
    stop = stopped_for(output)
    if stop == "content_filter":
        return "refusal"
    if without_thinking(output.completion):
        return None
    return "truncated" if stop == "max_tokens" else "empty"


@solver
def behaviour_battery(battery: Battery) -> Solver:
    """Measure the persona that the sample's id names, by every method that can be scored."""
    warned: set[str] = set()

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        # Without this check, Inspect would hand an absent role to the model that is measured.
        judge = get_model(role="judge") if "judge" in model_roles() else None
        if not (battery.sessions or battery.written(has_judge=judge is not None)):
            raise InputError(f"Only a judge can score an interview. {ADD_A_JUDGE}")
        sitting = _Sitting(battery, state, judge)
        if (left_out := sitting.record.left_out) and left_out not in warned:
            warned.add(left_out)
            logger.warning(left_out)
        return await run_and_save(sitting, state)

    return solve
