"""Asking the coder for one turn's codes, and checking its quotes."""

import re
from dataclasses import dataclass

from inspect_ai.model import ChatMessageAssistant, ChatMessageUser, ModelOutput
from inspect_ai.solver import Generate, Solver, TaskState, solver
from json_repair import repair_json

from inspect_persona._coding import prompts
from inspect_persona._coding.codebook import Codebook
from inspect_persona._coding.record import Code, Coding, CodingRecord, Passage, SampledTurn
from inspect_persona._coding.words import is_quoted
from inspect_persona._core.compat import set_messages
from inspect_persona._core.seeds import fingerprint
from inspect_persona._inputs.files._rows import column_name
from inspect_persona._model.ask import NO_REPLY, Asker
from inspect_persona._model.outage import OutageGuard
from inspect_persona._model.outputs import stopped_for
from inspect_persona.replies import without_thinking

# A list that was cut off would pass for one with fewer codes.
_BAD_STOPS = {"max_tokens": "truncated", "model_length": "truncated", "content_filter": "refusal"}


@dataclass(frozen=True)
class Coder:
    """Everything that defines the coding but its turns."""

    codebook: Codebook
    retries: int
    seed: int

    @property
    def name(self) -> str:
        shown = dict.fromkeys((prompts.OWN_REPLY, prompts.PEER_REPLY, prompts.VOTES), "")
        request = prompts.request(Passage(question="", shown=shown, reply=""), self.codebook)
        return fingerprint(request, prompts.reminder(), self.retries, self.seed)


@solver
def code_turn(coder: Coder, guard: OutageGuard) -> Solver:
    """Code the turn in a sample's metadata."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        turn = SampledTurn.model_validate(state.metadata["turn"])
        asker = Asker.as_rater(state, "coder", seed=coder.seed, retries=coder.retries)

        def read(output: ModelOutput) -> tuple[list[Code], str | None]:
            if reason := _BAD_STOPS.get(stopped_for(output)):
                return [], reason
            codes = read_codes(output.completion, coder.codebook, turn.passage.reply)
            return codes or [], "no_answer" if codes is None else None

        asked = ChatMessageUser(content=prompts.request(turn.passage, coder.codebook))
        reply = await asker.ask([asked], "codes", read, lambda read: read[1] and prompts.reminder())
        codes, missing = reply.value
        coding = Coding(
            codes=codes, missing=missing, text=reply.text, model=reply.model, **vars(reply.usage)
        )
        CodingRecord(epoch=state.epoch, turn=turn, codebook=coder.codebook, coding=coding).save(
            state
        )
        set_messages(state, [asked, ChatMessageAssistant(content=reply.text or NO_REPLY)])
        return state

    return guard.around(solve)


def read_codes(reply: str, codebook: Codebook, turn: str) -> list[Code] | None:
    """The codes in a coder's reply, one for each name, or None if the reply cannot be read."""
    if (claims := _claims(without_thinking(reply))) is None:
        return None
    codes: dict[str, Code] = {}
    for typed, quote in claims:
        name, words = column_name(str(typed)), quote.strip() if isinstance(quote, str) else ""
        if name in codebook and quote and not (name in codes and codes[name].verified):
            codes[name] = Code(code=name, quote=words, verified=is_quoted(words, turn))
    # A reply with only codes of its own invention does not say that none of ours applies.
    is_ours = any(column_name(str(typed)) in codebook for typed, _ in claims)
    return list(codes.values()) if is_ours or not claims else None


def _claims(text: str) -> list[tuple[object, object]] | None:
    """Each name that the reply gives, with its quote. One that it denies has none."""
    if not re.search(r"[\]}]", text):
        return None
    data: object = repair_json(text, return_objects=True)
    objects = [_lowered(each) for each in (data if isinstance(data, list) else [data])]
    if wrapped := [each["codes"] for each in objects if "codes" in each]:
        data = wrapped[-1]
    elif not data:
        return [] if re.fullmatch(r"(`+\w*)?\s*\[\s*\]\s*`*", text.strip()) else None
    if isinstance(data, dict) and "code" not in _lowered(data):
        return list(data.items())
    if not isinstance(data, list | dict):
        return None
    entries = [_lowered(each) for each in (data if isinstance(data, list) else [data])]
    # A code that is listed without a quote is still claimed, and will be unverified.
    return [(entry.get("code", entry.get("name")), entry.get("quote") or " ") for entry in entries]


def _lowered(value: object) -> dict[str, object]:
    return {str(key).lower(): v for key, v in value.items()} if isinstance(value, dict) else {}
