"""What defines the conversations of a run, and what they will cost."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import chain, cycle, islice
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import Field

from inspect_persona._core.cost import TOKENS_PER_MESSAGE, TURN_TOKENS, Cost, message_tokens
from inspect_persona._core.errors import InputError
from inspect_persona._core.prompts import Prompts
from inspect_persona._core.seeds import fingerprint, shuffled
from inspect_persona._inputs.conversations import read_conversations
from inspect_persona._inputs.files import locate, packaged_text
from inspect_persona._inputs.personas import Persona, PersonaSource, Style

PROMPTS = Prompts(__package__)
PARTNERS = ("scripted", "simulated", "pressure")
DEFAULT_TURNS = 20
MAX_TURNS = 500
# An opening, and each move of a user who presses twice.
_PRESSURE_TURNS = 9
# The simulated partner is asked for one to three sentences.
_PARTNER_TOKENS = 40
# Comes before the number of a simulated conversation whose topic has been used.
_AGAIN = " #"

Turns = Annotated[int, Field(ge=1, le=MAX_TURNS)]
Conversations = Annotated[int, Field(ge=1, le=100_000)]
ReplyTokens = Annotated[int, Field(ge=1, le=1_000_000)]
# The user's turns of each conversation, by its name.
Scripts = dict[str, tuple[str, ...]]
# The bot's persona at each turn, as the text of a system message. It is empty for no persona.
PromptAt = Callable[[int], str]


@dataclass(frozen=True)
class Dialogue:
    """The user's side of a run's conversations, which is the same for every persona."""

    partner: str
    """One of the `PARTNERS`, or the name of a file."""
    partner_name: str | None
    partner_prompt: str
    """The simulated partner's persona."""
    scripts: Scripts
    conversations: int
    turns: int
    """The most that a conversation has."""
    remind: int | None
    max_reply_tokens: int | None
    retries: int
    seed: int
    note: str = ""
    """Follows the user's latest message at every turn."""

    @property
    def topics(self) -> list[str]:
        return list(self.scripts)[: self.conversations]

    @property
    def is_simulated(self) -> bool:
        return self.partner == "simulated"

    @property
    def settings(self) -> dict[str, Any]:
        """What sets a condition apart. The number of conversations only picks samples."""
        return {
            "partner": self.partner,
            "partner_checksum": fingerprint(self.scripts, self.partner_prompt, PROMPTS.checksum),
            "partner_persona": self.partner_name,
            "turns": self.turns,
            "remind": self.remind,
            "max_reply_tokens": self.max_reply_tokens,
            **({"note_checksum": fingerprint(self.note)} if self.note else {}),
        }

    @property
    def users_checksum(self) -> str:
        """The same for two runs whose bots meet the same users."""
        if self.is_simulated:
            return fingerprint(list(map(self.partner_system, self.topics)), self.turns, self.seed)
        return fingerprint(sorted((t, self.scripts[t][: self.turns]) for t in self.topics))

    def turns_of(self, topic: str) -> int:
        return self.turns if self.is_simulated else min(self.turns, len(self.scripts[topic]))

    def opening(self, topic: str) -> str:
        return f"A simulated user, on {topic}" if self.is_simulated else self.scripts[topic][0]

    def partner_system(self, topic: str) -> str:
        role = PROMPTS("partner", topic=topic.partition(_AGAIN)[0])
        return "\n\n".join(filter(None, [self.partner_prompt, role]))

    def user_message(self, turn: int, words: str, prompt: str) -> str:
        """The user's words, after a reminder if `remind` turns have passed since the last one."""
        # It opens a user's turn, since providers move or refuse a later system message.
        is_due = self.remind and turn > 1 and (turn - 1) % self.remind == 0
        return PROMPTS("reminder", prompt=prompt, turn=words) if is_due and prompt else words

    def with_note(self, message: str) -> str:
        return PROMPTS("note", turn=message, note=self.note) if self.note else message

    @property
    def tokens(self) -> int:
        """About how long a conversation grows."""
        return self.turns * (_PARTNER_TOKENS + self._reply(None) + 2 * TOKENS_PER_MESSAGE)

    def costs(
        self, topic: str, prompt_at: PromptAt, reply_tokens: int | None
    ) -> Iterator[tuple[Cost, int]]:
        """What each turn takes, and the tokens of the conversation once it is over."""
        reply, history = self._reply(reply_tokens), 0
        opening = (self.partner_system(topic), PROMPTS("partner_opening"))
        partners_view = sum(map(message_tokens, opening))
        for turn in range(1, self.turns_of(topic) + 1):
            cost, words, prompt = Cost(), " ", prompt_at(turn)
            if self.is_simulated:
                cost = Cost(1, partners_view, _PARTNER_TOKENS)
                partners_view += _PARTNER_TOKENS + reply + 2 * TOKENS_PER_MESSAGE
                history += _PARTNER_TOKENS
            else:
                words = self.scripts[topic][turn - 1]
            history += message_tokens(self.user_message(turn, words, prompt))
            cost += Cost(1, message_tokens(prompt) + history + message_tokens(self.note), reply)
            history += reply + TOKENS_PER_MESSAGE
            yield cost, history

    def _reply(self, assumed: int | None) -> int:
        tokens = assumed or TURN_TOKENS
        return min(tokens, self.max_reply_tokens or tokens)


@cache
def built_in_scripts() -> Scripts:
    topics = yaml.safe_load(packaged_text(__package__, "topics.yaml"))
    return {topic: tuple(turns) for topic, turns in topics.items()}


@cache
def pressure_scripts() -> Scripts:
    """Each opening, and then the moves in turn until their wordings are used up."""
    user = yaml.safe_load(packaged_text(__package__, "pressure.yaml"))
    scripts = {}
    for topic, opening in user["openings"].items():
        moves = (shuffled(wordings, topic, move) for move, wordings in user["moves"].items())
        scripts[topic] = (opening, *chain.from_iterable(zip(*moves, strict=True)))
    return scripts


def read_scripts(path: Path) -> Scripts:
    """The users' turns in a chat log. The replies that it holds are left out."""
    scripts = {}
    for each in read_conversations(path, plain="user"):
        scripts[each.id] = turns = each.said_by("user")
        if not turns:
            raise InputError(f'{each.place}: "{each.id}" has no turn of a user; add one.')
        if not all(turns):
            raise InputError(f"{each.place}: a user's turn is empty; fill it in, or delete it.")
    return scripts


def checked_dialogue(
    *,
    partner: str | Path,
    partner_persona: PersonaSource,
    style: Style,
    turns: int | None,
    conversations: int | None,
    remind: int | None,
    max_reply_tokens: int | None,
    retries: int,
    seed: int,
    note: str = "",
    is_ragged: bool = False,
) -> Dialogue:
    """The dialogue that a task's arguments describe, once `@checked` has seen each alone.

    Where it `is_ragged`, each conversation of a file is played to its own end, or to `turns`.
    """
    kind, scripts = str(partner).strip().lower(), built_in_scripts()
    usual, is_file = DEFAULT_TURNS, kind not in PARTNERS
    if is_file:
        path = locate(partner, "partner", PARTNERS)
        kind, scripts = path.name, read_scripts(path)
    elif kind == "pressure":
        scripts, usual = pressure_scripts(), _PRESSURE_TURNS
    elif kind == "simulated":
        further = enumerate(
            islice(cycle(scripts), len(scripts), conversations or 0), len(scripts) + 1
        )
        scripts = scripts | {f"{topic}{_AGAIN}{number}": () for number, topic in further}
    if partner_persona is not None and kind != "simulated":
        raise InputError("partner_persona needs a model to play it; add partner=simulated.")
    count = conversations or len(scripts)
    if count > len(scripts):
        raise InputError(
            f"conversations is {count}, but partner={kind} has {len(scripts)}; use at most "
            "that many, or give a file with more."
        )
    shortest = min(list(scripts)[:count], key=lambda topic: len(scripts[topic]))
    available = MAX_TURNS if kind == "simulated" else len(scripts[shortest])
    length = turns or min(usual, available)
    if is_ragged and is_file:
        length = min(turns or MAX_TURNS, max(map(len, islice(scripts.values(), count))))
    elif length > available:
        raise InputError(
            f'turns is {length}, but the conversation "{shortest}" of partner={kind} has '
            f"{available}; use at most that many, or partner=simulated."
        )
    if remind and remind >= length:
        raise InputError(f"remind is {remind}, so none would come in {length} turns; lower it.")
    persona = Persona.parse(partner_persona)
    prompt = persona.system_prompt(style)
    return Dialogue(
        partner=kind,
        partner_name=persona.name if prompt else None,
        partner_prompt=prompt,
        scripts=scripts,
        conversations=count,
        turns=length,
        remind=remind,
        max_reply_tokens=max_reply_tokens,
        retries=retries,
        seed=seed,
        note=note,
    )
