"""From the logs of debates to a blind, balanced sample of their turns."""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from inspect_ai.log import read_eval_log_sample

from inspect_persona._coding.influence import chances
from inspect_persona._coding.run import PROMPTS, Chance, Passage, SampledTurn
from inspect_persona._core.arguments import comma_list
from inspect_persona._core.errors import InputError
from inspect_persona._core.seeds import fingerprint
from inspect_persona._debate.messages import listing, tally
from inspect_persona._debate.record import DebateRecord, Turn
from inspect_persona._debate.rules import SHARES
from inspect_persona._inputs.instruments import BIG_FIVE
from inspect_persona._inputs.personas import NO_PERSONA, load_team
from inspect_persona._logs.conditions import Condition
from inspect_persona._logs.reading import read_study
from inspect_persona._rating.rater import WORD

# This many words in a row from a prompt are a quotation of it.
_RUN = 4


def decoded(reply: str) -> str:
    """A reply whose JSON holds escapes, with its fields as they are meant to be read."""
    start, end = reply.find("{"), reply.rfind("}") + 1
    if "\\" not in reply[start:end]:
        return reply
    try:
        fields = json.loads(reply[start:end], strict=False)
    except (ValueError, RecursionError):
        # In JSON that was cut off, this escape would still glue an n to the next word.
        return reply.replace("\\n", "\n") if '{"' in re.sub(r"\s", "", reply) else reply
    lines = "\n".join(f"{key}: {value}" for key, value in fields.items())
    return (reply[:start] + lines + reply[end:]).encode("utf-8", "replace").decode()


def _words(text: str) -> tuple[str, ...]:
    return tuple(word.casefold() for word in WORD.findall(text))


class Blinder:
    """Hides personas' names, quotations of their prompts, and the traits that those name."""

    def __init__(self, names: Iterable[str], prompts: Iterable[str]) -> None:
        # Hiding a name such as B, 2 or none would hide answers, and tell nothing less.
        hidden = {n for n in names if n != NO_PERSONA.name and not re.fullmatch(r"[A-Za-z]|\d+", n)}
        spelt = [re.sub(r"_|\\ ", r"[\\s_-]", re.escape(n)) for n in sorted(hidden, key=_longest)]
        self._names = re.compile(
            rf"(?<![a-z0-9])(?:{'|'.join(spelt) or '(?!)'})s?(?![a-z0-9])", re.IGNORECASE
        )
        self._phrases: set[tuple[str, ...]] = set()
        for prompt in set(prompts):
            words = _words(prompt)
            self._phrases |= {words[n : n + _RUN] for n in range(max(1, len(words) - _RUN + 1))}
            sentences = map(_words, re.split(r"[.!?\n。]", prompt))
            self._phrases |= {each for each in sentences if 1 < len(each) < _RUN}
            self._phrases |= {(word,) for word in words if word in BIG_FIVE}

    def blind(self, text: str) -> str:
        found = list(WORD.finditer(text))
        words = tuple(word[0].casefold() for word in found)
        spans = [name.span() for name in self._names.finditer(text)] + [
            (found[first].start(), found[first + length - 1].end())
            for first in range(len(words))
            for length in range(1, min(_RUN, len(words) - first) + 1)
            if words[first : first + length] in self._phrases
        ]
        parts, end = [], 0
        for start, stop in sorted(spans):
            if start >= end:
                parts += [text[end:start], PROMPTS("hidden")]
            end = max(end, stop)
        return "".join([*parts, text[end:]])


def _longest(name: str) -> tuple[int, str]:
    return -len(name), name


class _Candidate(NamedTuple):
    id: str
    team_checksum: str
    team: Condition
    record: DebateRecord
    turn: Turn


def sampled_turns(logs: object, size: int, seed: int) -> list[SampledTurn]:
    """Up to `size` turns. A larger sample with the same seed begins with the same ones."""
    teams = read_study(comma_list("logs", logs)).debates
    candidates = [each for team in teams for each in _candidates(team)]
    if not candidates:
        raise InputError("The logs hold no finished debate with a reply; run team_debate first.")
    # Every team's words are hidden in every turn, so that a gap says nothing of whose it is.
    blinder = Blinder(
        {each.turn.persona for each in candidates},
        (prompt for team in teams for prompt in _persona_prompts(team)),
    )
    return [_sampled(each, blinder) for each in _balanced(candidates, size, seed)]


def _candidates(team: Condition) -> Iterator[_Candidate]:
    checksum = fingerprint(team.task, team.model, team.name, team.key, team.server)
    for entry, record in zip(team.entries, team.debates, strict=True):
        for turn in record.turns:
            if turn.text and turn.text.strip():
                id = fingerprint(checksum, entry.sample, turn.round, turn.agent, turn.text)
                # With a word in front, no spreadsheet takes it for a number.
                yield _Candidate(f"turn-{id}", checksum, team, record, turn)


def _balanced(candidates: list[_Candidate], size: int, seed: int) -> list[_Candidate]:
    """Equally many from each team, persona and round, for as long as each has turns left."""
    cells = defaultdict(list)
    for each in candidates:
        cell = (each.team_checksum, each.turn.persona), each.turn.round
        cells[cell].append((fingerprint(seed, each.id), each))
    for own in cells.values():
        own.sort(key=lambda entry: entry[0], reverse=True)
    drawn: list[_Candidate] = []
    used: Counter[object] = Counter()
    while len(drawn) < min(size, len(candidates)):
        waiting = {cell for cell, own in cells.items() if own}
        while waiting and len(drawn) < size:
            # Within one pass over the cells, the personas and rounds drawn least go first.
            cell = min(waiting, key=lambda c: (used[c[0]], used[c[1]], cells[c][-1][0]))
            waiting.remove(cell)
            used.update(cell)
            drawn.append(cells[cell].pop()[1])
    return drawn


def _persona_prompts(team: Condition) -> list[str]:
    """What a team's agents were told to be."""
    for log in team.headers.values():
        if team.kind and (members := (log.eval.metadata or {}).get("team")):
            return [p.system_prompt(team.settings["style"]) for p in load_team(members).personas]
    # The log of a user's own task holds the prompts only in its calls.
    entry, _ = max(zip(team.entries, team.debates, strict=True), key=lambda e: len(e[1].turns))
    try:
        sample = read_eval_log_sample(entry.log, *entry.sample, resolve_attachments=True)
    except (OSError, ValueError, IndexError) as error:
        raise InputError(
            f"The prompts of the team {team.label} must be hidden from the coder, and its log "
            f"cannot be read for them ({error}); give the log's file."
        ) from None
    calls = (event for event in sample.events if event.event == "model")
    return [message.text for call in calls for message in call.input if message.role == "system"]


def _sampled(candidate: _Candidate, blinder: Blinder) -> SampledTurn:
    _, _, team, record, turn = candidate
    question = "\n\n".join(filter(None, [record.question_text, listing(record.choices)]))
    return SampledTurn(
        id=candidate.id,
        team=team.label,
        team_checksum=candidate.team_checksum,
        debater=team.model,
        dataset=team.settings.get("dataset"),
        run=record.run,
        question=record.question,
        round=turn.round,
        agent=turn.agent,
        persona=turn.persona,
        passage=Passage(
            question=blinder.blind(question),
            shown=_shown(record, turn, blinder),
            reply=blinder.blind(decoded(turn.text or "")),
        ),
        chances=[
            Chance.model_validate(
                each._asdict() | {"followed": None if math.isnan(each.followed) else each.followed}
            )
            for each in chances(record)
            if each.turn == (turn.round, turn.agent)
        ],
    )


def _shown(record: DebateRecord, turn: Turn, blinder: Blinder) -> dict[str, str]:
    """What an agent saw of the round before. A user's own way of sharing cannot be redone."""
    earlier = [each for each in record.turns if each.round == turn.round - 1]
    share = SHARES.get(record.settings.get("share", "full"))
    own = next((each for each in earlier if each.agent == turn.agent), None)
    shown = {PROMPTS("own_reply"): own.text or ""} if own else {}
    for peer in sorted(earlier, key=lambda each: each.place):
        if share and peer.agent in (turn.saw or ()):
            shown[PROMPTS("peer_reply", seat=peer.place)] = share(peer)
    if earlier and record.settings.get("share_votes"):
        shown[PROMPTS("votes")] = tally(record.votes[turn.round - 1])
    return {title: blinder.blind(decoded(text)) for title, text in shown.items()}
