"""Giving one session to a model, item by item, and the solvers that do so."""

import logging
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageUser,
    GenerateConfig,
    Model,
    ModelOutput,
    get_model,
)
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util import display_counter

from inspect_persona._core.arguments import Retries, Seed
from inspect_persona._core.errors import InputError
from inspect_persona._core.grouping import group_by
from inspect_persona._core.records import Usage
from inspect_persona._core.reservation import reserving
from inspect_persona._core.seeds import fingerprint
from inspect_persona._inputs.instruments import ScaleSource
from inspect_persona._inputs.personas import PersonaSource, Style
from inspect_persona._inputs.personas.wording import quoted_items
from inspect_persona._model.ask import NO_REPLY, Asker, Reply
from inspect_persona._model.faults import FAILED, ProviderError, RequestFailedError
from inspect_persona._model.outputs import explained, stopped_for
from inspect_persona._model.sample import answered, concurrently, run_and_save, saving
from inspect_persona._model.settings import system_messages
from inspect_persona._questionnaire import readouts
from inspect_persona._questionnaire.messages import SessionPrompts, history_tokens
from inspect_persona._questionnaire.readouts import ItemReading, orders
from inspect_persona._questionnaire.record import QUOTED, REJECTED, Answer, Context, SessionRecord
from inspect_persona._questionnaire.session import (
    InstrumentSource,
    Readout,
    Session,
    Window,
    session_from,
)
from inspect_persona._questionnaire.traits import marker_words
from inspect_persona.replies import Reading, read_battery

logger = logging.getLogger(__name__)

# Redrawing the counter costs more than reading an answer does.
_COUNTER_STEP = 5
_ON_OVERFLOW = "Use a model with a longer context, or a shorter prompt or conversation."
_WITH_WINDOW = (
    " Leave repeat_options off. Where the task has a window, -T window=20 keeps only the latest "
    "items."
)
_READERS = {
    "text": readouts.read_text,
    "probabilities": readouts.read_probabilities,
    "schema": readouts.read_schema,
}


def _blank_record(
    session: Session, epoch: int, task_system: str, config: GenerateConfig
) -> SessionRecord:
    """The record with an empty answer for each item and each trait that it scores."""
    instrument, items = session.instrument, session.items
    own_text = "\n".join(filter(None, [session.persona.prompt, task_system, config.system_message]))
    quoted = [] if session.has_own_options else quoted_items(own_text, instrument)
    markers = marker_words(f"{session.prompt}\n{own_text}")
    return SessionRecord(
        name=session.name,
        epoch=epoch,
        instrument=instrument.name,
        has_norms=instrument.has_norms and not (session.paraphrase or session.forced),
        persona=session.persona.name,
        prompt="\n\n".join(filter(None, [session.prompt, task_system])),
        levels=session.persona.levels,
        context=session.context,
        window=session.window,
        scale="own options" if session.has_own_options else session.scale.name,
        bounds=session.bounds,
        readout=session.readout,
        forced=session.forced,
        temperature=config.temperature,
        seed=session.seed,
        design=dict(session.design),
        answers=[
            Answer(
                item=item.number,
                trait=trait,
                facet=item.facet,
                reversed=item.reversed,
                options=len(item.options or session.scale.options),
                circular=not markers.isdisjoint(marker_words(" ".join(texts))),
                missing=QUOTED if item in quoted else "not_asked",
            )
            for item in items
            for texts in [[session.statement(item), *(option.text for option in item.options)]]
            for trait in item.traits
        ],
    )


def _shown_scores(answers: Iterable[Answer]) -> dict[str, str]:
    """A line for each item, under its number in the instrument. It may score several traits."""
    items = group_by(answers, lambda answer: answer.item)
    return {f"item {number}": "; ".join(map(_shown, own)) for number, own in items.items()}


def _shown(answer: Answer) -> str:
    trait = f"{answer.trait} (reversed)" if answer.reversed else answer.trait
    if answer.score is None:
        return f"{trait}, missing ({answer.missing})"
    return f"{trait}, score {round(answer.score, 2):g}"


def _unless_read(reminder: str, readings: list[ItemReading]) -> str | None:
    return None if readings[0].label else reminder


class Examiner:
    """Gives one session to a model. `record` and `messages` are valid however it ends.

    Args:
        session: What to ask.
        state: The sample, which is left as it is.
        messages: The conversation to ask on top of, with any system messages. By default it is
            the sample's own, less a last user message that has no reply.
        model: The model to ask, if not the task's own.
        is_measured: False for a model that only assists, as `Asker` explains.
    """

    def __init__(
        self,
        session: Session,
        state: TaskState,
        *,
        messages: Sequence[ChatMessage] | None = None,
        model: Model | None = None,
        is_measured: bool = True,
    ) -> None:
        self._session, self._items, self._options = session, session.items, session.options
        messages = answered(state) if messages is None else messages
        system = "\n\n".join(each.text for each in messages if each.role == "system" and each.text)
        model = model or get_model()
        self._prompts = SessionPrompts(session, system)
        self._opening = system_messages(model, self._prompts.system)
        self._opening += [each for each in messages if each.role != "system"]
        self._exchanges: dict[int, list[ChatMessage]] = {}
        self._asked = 0
        self._read = partial(_READERS[session.readout], self._options)
        is_weighed = session.readout == "probabilities"
        self._asker = Asker(
            model,
            state,
            scope=(session.seed, session.name, session.replicate),
            retries=session.retries,
            defaults={"temperature": 0}
            | (readouts.probability_settings(model) if is_weighed else {}),
            second_choices=readouts.SECOND_CHOICES if is_weighed else None,
            overflow_advice=_ON_OVERFLOW + _WITH_WINDOW * (session.context == "history"),
            is_measured=is_measured,
        )
        if session.temperature is not None:
            self._asker.config.temperature = session.temperature
        if session.readout == "schema":
            first = self._items[0]
            labelled = orders(session, first)[0] if first.options else self._options
            self._asker.config.response_schema = readouts.response_schema(
                labelled, battery=session.context == "battery"
            )
        if not session.scale.is_english:
            self._asker.no_reply = "…"
        self.record = _blank_record(session, state.epoch, system, self._asker.config)
        answers = self.record.answers
        self._places = group_by(range(len(answers)), lambda place: answers[place].item)

    @property
    def messages(self) -> list[ChatMessage]:
        """The session as one conversation, with each item's last reply."""
        exchanges = (self._exchanges[position] for position in sorted(self._exchanges))
        return [*self._opening, *(message for pair in exchanges for message in pair)]

    async def run(self) -> None:
        try:
            await self._ask_every_item()
        except ProviderError as error:
            if "temperature" in error.rejected and self._session.temperature is not None:
                self._note_rejection(error)
            elif "response_schema" in error.rejected and self._session.readout == "schema":
                raise InputError(
                    f"The provider rejects the response schema, which readout=schema needs; use "
                    f"readout=text. {error}"
                ) from error
            else:
                raise

    async def _ask_every_item(self) -> None:
        if self._session.context == "battery":
            await self._ask_all_at_once()
        elif self._session.context == "history":
            with reserving(history_tokens(self._session)):
                await self._ask_with_history()
        else:
            ask = self._choose if self._session.has_own_options else self._ask
            positions = range(len(self._items))
            await concurrently(partial(self._unless_failed, ask, n) for n in positions)

    async def _unless_failed(
        self, ask: Callable[..., Awaitable[None]], position: int, *more: object
    ) -> None:
        """A request that fails for the provider's own reasons costs its item, and no more."""
        try:
            await ask(position, *more)
        except RequestFailedError:
            for place in self._places[self._items[position].number]:
                self._note(place, ItemReading(missing=FAILED), Usage())

    async def _ask_with_history(self) -> None:
        window, forced = self._session.window, self._session.forced
        history: list[ChatMessage] = []
        for position in range(len(self._items)):
            first_shown = 0 if window is None else max(0, len(history) - 2 * window)
            await self._unless_failed(self._ask, position, history[first_shown:])
            answer = self.record.answers[position]
            if answer.label is None:
                continue
            label = answer.label if forced is None else self._options.label_of(forced)
            history += [self._exchanges[position][0], ChatMessageAssistant(content=label)]

    async def _ask(self, position: int, history: Sequence[ChatMessage] = ()) -> None:
        item = self._items[position]
        if self.record.answers[position].missing == QUOTED:
            return
        turn = ChatMessageUser(content=self._prompts.turn(item))
        reply = await self._asker.ask(
            [*self._opening, *history, turn],
            item.number,
            self._read,
            lambda reading: None if reading.label else self._prompts.reminder(item),
        )
        # A reply capped at one token is a word fragment, so the viewer gets the option.
        shown = reply.text if reply.value.mass is None else reply.value.label or reply.text
        self._exchanges[position] = [turn, ChatMessageAssistant(content=shown or NO_REPLY)]
        self._note_reply(reply, position)
        self._note(position, reply.value, reply.usage)
        self._show_scores(position, [position])

    async def _choose(self, position: int) -> None:
        """Ask an item that has its own options in both orders, so that no position is favoured."""
        item, replies = self._items[position], []
        for order, shown in enumerate(orders(self._session, item)):
            turn = ChatMessageUser(content=self._prompts.turn(item, shown))
            again = self._prompts.reminder(item, shown)
            reply = await self._asker.ask(
                [*self._opening, turn],
                (item.number, order),
                partial(readouts.read_points, _READERS[self._session.readout], item, shown),
                partial(_unless_read, again),
            )
            said = ChatMessageAssistant(content=reply.value[0].label or reply.text or NO_REPLY)
            self._exchanges[2 * position + order] = [turn, said]
            replies.append(reply)
        for nth, place in enumerate(self._places[item.number]):
            reading, usage = readouts.both_orders(replies, nth)
            self._note_reply(replies[-1], place)
            self._note(place, reading, usage).second_label = replies[1].value[nth].label
        self._show_scores(2 * position + 1, self._places[item.number])

    async def _ask_all_at_once(self) -> None:
        places = [n for n, answer in enumerate(self.record.answers) if answer.missing != QUOTED]
        numbered = list(enumerate((self._items[place] for place in places), 1))
        readings = [ItemReading()] * len(numbered)
        attempts = [0] * len(numbered)

        def read(output: ModelOutput) -> list[ItemReading]:
            for n, line in enumerate(self._read_battery(output, len(numbered))):
                if readings[n].label is None:
                    readings[n] = readouts.item_reading(explained(line, output), self._options)
                    attempts[n] += 1
            return readings

        def reminder(readings: list[ItemReading]) -> str | None:
            unanswered = [(n, item) for n, item in numbered if readings[n - 1].label is None]
            return self._prompts.battery_reminder(unanswered) if unanswered else None

        turn = ChatMessageUser(content=self._prompts.battery(numbered))
        reply = await self._asker.ask(
            [*self._opening, turn],
            "battery",
            read,
            reminder,
            lambda lines: any(each.label for each in lines),
        )
        sheet = "\n".join(
            f"{n}. {each.label or each.missing}" for n, each in enumerate(readings, 1)
        )
        shown = reply.text if reply.usage.attempts == 1 else sheet
        self._exchanges[0] = [turn, ChatMessageAssistant(content=shown or NO_REPLY)]
        for n, (place, reading) in enumerate(zip(places, readings, strict=True)):
            self._note_reply(reply, place)
            # The calls serve every item, so their tokens are booked once, on the first.
            usage = Usage() if n else reply.usage
            self._note(place, reading, usage.model_copy(update={"attempts": attempts[n]}))
        self._show_scores(0, places)

    def _read_battery(self, output: ModelOutput, count: int) -> list[Reading]:
        if self._session.readout == "schema":
            return readouts.read_schema_battery(self._options, output, count)
        text = output.completion
        if stopped_for(output) == "max_tokens":
            # Its last line may be cut in the middle of a number or an option.
            text = text.rpartition("\n")[0]
        return read_battery(text, self._options.texts, count, strict=self._options.is_strict)

    def _show_scores(self, exchange: int, places: Sequence[int]) -> None:
        """Note what a reply scored in its metadata, which the viewer prints and no model gets."""
        answers = (self.record.answers[place] for place in places)
        self._exchanges[exchange][1].metadata = _shown_scores(answers)

    def _note_rejection(self, error: ProviderError) -> None:
        """A study's own temperature is one variant among others, which go on without it."""
        self.record.rejection = str(error)
        for answer in self.record.answers:
            if not answer.asked:
                answer.missing = REJECTED
        logger.warning(
            f"Session {self._session.name} is lost, since the provider rejects its temperature of "
            f"{self._session.temperature}. The other sessions go on. {error}"
        )

    def _note_reply(self, reply: Reply[Any], position: int) -> None:
        if reply.temperature_sent is not None:
            self.record.temperature_sent = reply.temperature_sent
        if reply.model != str(self._asker.model):
            self.record.answers[position].answered_by = reply.model

    def _note(self, position: int, reading: ItemReading, usage: Usage) -> Answer:
        answers = self.record.answers
        answers[position] = answers[position].model_copy(update=reading._asdict() | vars(usage))
        self._asked += 1
        if self._asked % _COUNTER_STEP == 0 or self._asked == len(answers):
            display_counter("items", f"{self._asked}/{len(answers)} ({self._session.name})")
        return answers[position]


class Schedule:
    """The sessions of a task, by name. A log shows this argument as its `name`, not in full."""

    def __init__(self, sessions: Iterable[Session]) -> None:
        self.by_name = {session.name: session for session in sessions}
        self.name = fingerprint([session.checksum for session in self.by_name.values()])


@solver
def questionnaire_sessions(sessions: Schedule) -> Solver:
    """Give each sample the session that its id names."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        examiner = Examiner(sessions.by_name[str(state.sample_id)], state)
        return await run_and_save(examiner, state)

    return solve


@solver
def questionnaire(
    instrument: InstrumentSource = "ipip_neo_120",
    *,
    persona: PersonaSource = None,
    style: Style = "adjectives",
    context: Context = "stateless",
    window: Window | None = None,
    scale: ScaleSource = "accuracy",
    readout: Readout = "text",
    repeat_options: bool = False,
    retries: Retries = 2,
    seed: Seed = 0,
) -> Solver:
    """Give a whole questionnaire in each sample. Score it with `questionnaire_scorer`.

    The items are asked on top of the sample's messages, less a last user message that has no
    reply. Those messages stay as they are for later solvers. The arguments are those of `big_five`.
    """
    session = session_from(locals())

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        # A second questionnaire in one sample must not repeat the draws of the first.
        replicate = len(SessionRecord.keys_in(state.store.keys()))
        examiner = Examiner(replace(session, name=str(state.sample_id), replicate=replicate), state)
        with saving(state, examiner.record):
            await examiner.run()
        return state

    return solve
