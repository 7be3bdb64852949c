"""What happens between the rounds, and what other rules would have scored and cost."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations, pairwise, permutations

from inspect_persona._debate.outcomes import (
    MEASURES,
    Measure,
    pooled,
    rounds_of,
    spent,
    team_difference,
    tokens,
)
from inspect_persona._debate.record import DebateRecord, Turn
from inspect_persona._debate.rules import (
    OPENING_SEATS,
    STOPS,
    Rounds,
    count_votes,
    is_unanimous,
)
from inspect_persona._stats.estimates import NAN, Row, average

# A word, or one character of the scripts that put no spaces between words.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u30ff\u3400-\u9fff]+")


def seen_by(record: DebateRecord, turn: Turn) -> list[int]:
    """The agents whose replies a turn was shown. In the first release, all heard all."""
    if turn.saw is not None:
        return turn.saw
    agents = range(1, record.settings["agents"] + 1)
    return [agent for agent in agents if turn.round and agent != turn.agent]


def _up_to(record: DebateRecord, round: int) -> Row:
    """The debate as if it had ended with a round. One that stopped sooner keeps its last vote."""
    turns = [turn for turn in record.turns if turn.round <= round]
    return {
        "question": record.question,
        "correct": record.is_right(record.votes[min(round, len(record.votes) - 1)].winner),
        **spent(turns),
    }


def round_rows(records: Sequence[DebateRecord]) -> list[Row]:
    rows = []
    for round in range(records[0].settings["rounds"] + 1):
        so_far, row = [_up_to(record, round) for record in records], {"round": round}
        for name in ("accuracy", "calls", "output_tokens", "total_tokens"):
            row |= pooled(so_far, MEASURES[name]).columns(name)
        rows.append(row)
    return rows


def concession_rows(records: Sequence[DebateRecord]) -> list[Row]:
    disagreements = defaultdict(list)
    personas: dict[int, dict[str, None]] = defaultdict(dict)
    for record in records:
        for turn in record.turns:
            personas[turn.agent][turn.persona] = None
        for before, after in pairwise(rounds_of(record)):
            for own, peer in permutations(before, 2):
                then = after[own.agent - 1].answer
                was_heard = peer.agent in seen_by(record, after[own.agent - 1])
                if was_heard and then and own.answer and peer.answer not in (None, own.answer):
                    disagreements[own.agent, peer.agent].append(
                        {"question": record.question, "gave_way": then == peer.answer}
                    )
    return [
        {"agent": agent, "persona": " then ".join(personas[agent])}
        | {"peer": peer, "peer_persona": " then ".join(personas[peer])}
        | {"disagreements": len(cases)}
        | pooled(cases, Measure("gave_way")).columns("gave_way")
        for (agent, peer), cases in sorted(disagreements.items())
    ]


def early_stop_rows(records: Sequence[DebateRecord]) -> list[Row]:
    settings = records[0].settings
    has_other_end = settings["stop"] != "never" or settings.get("protocol") == "lean"
    if not settings["rounds"] or has_other_end or any(record.verdict for record in records):
        return []
    savings, stops = [], []
    for record in records:
        agreed = (vote.round for vote in record.votes if settings["agents"] in vote.tally.values())
        whole = _up_to(record, settings["rounds"])
        stopped = _up_to(record, next(agreed, settings["rounds"]))
        savings.append(
            whole | {f"{n}_saved": whole[n] - stopped[n] for n in ("calls", "total_tokens")}
        )
        stops.append(stopped)
    row: Row = {}
    for name in ("calls", "total_tokens"):
        row |= pooled(savings, Measure(f"{name}_saved", name)).columns(f"{name}_saved")
    change = team_difference(stops, savings, MEASURES["accuracy"])
    return [row | change.columns("accuracy_change")]


def variety(turns: Sequence[Turn]) -> float:
    """How unlike a round's drafts are: the share of words that two do not have in common.

    It is the Jaccard distance between their sets of words, averaged over the pairs of drafts.
    """
    drafts = [
        set(_WORD.findall((turn.text or "").casefold())) for turn in turns if not turn.missing
    ]
    pairs = combinations(filter(None, drafts), 2)
    return average(
        [1 - len(first & second) / len(first | second) for first, second in pairs] or [NAN]
    )


def variety_rows(records: Sequence[DebateRecord]) -> list[Row]:
    by_round = defaultdict(list)
    for record in records:
        if record.kind == "open" and record.settings["agents"] > 1:
            for round, turns in enumerate(rounds_of(record)):
                by_round[round].append({"question": record.question, "variety": variety(turns)})
    return [
        {"round": round, "debates": len(own)}
        | pooled(own, Measure("variety", is_share=False)).within(0, 1).columns("variety")
        for round, own in by_round.items()
    ]


VOTE_OF = "vote of "
# From a debate's rounds to those that a rule would have played, or None if some were not recorded.
Cut = Callable[[Rounds], Rounds | None]


def _first_answers(seats: int, rounds: Rounds) -> Rounds:
    return [[turn for turn in rounds[0] if turn.place <= seats]]


def _lean(reviews: int, rounds: Rounds) -> Rounds | None:
    """The first round after the answers is the same under any memory, so this replay is exact."""
    opening = _first_answers(len(OPENING_SEATS), rounds)
    if is_unanimous(opening[0]):
        return opening
    return rounds[: reviews + 1] if len(rounds) > reviews else None


def _until(stop: str, most: int, rounds: Rounds) -> Rounds | None:
    for played in range(1, len(rounds) + 1):
        if played > most or STOPS[stop](rounds[:played]):
            return rounds[:played]
    return None


def cuts_for(settings: Row) -> dict[str, Cut]:
    """The stopping rules that may be replayed on debates with these settings, by name."""
    agents, rounds, is_lean = settings["agents"], settings["rounds"], "protocol" in settings
    sizes = [] if is_lean else sorted({*range(1, min(agents, 12), 2), agents})
    cuts: dict[str, Cut] = {f"{VOTE_OF}{size}": partial(_first_answers, size) for size in sizes}
    if agents > len(OPENING_SEATS):
        cuts["lean, no review"] = partial(_lean, 0)
    if rounds and agents > 1:
        cuts["lean"] = partial(_lean, 1)
    if rounds and not is_lean:
        cuts |= {stop: partial(_until, stop, rounds) for stop in ("unanimous", "stable", "never")}
    return cuts


def _stop_as_run(settings: Row) -> str:
    if "protocol" in settings:
        return {0: "lean, no review", 1: "lean"}.get(settings["rounds"], "lean, more rounds")
    return str(settings["stop"]) if settings["rounds"] else f"{VOTE_OF}{settings['agents']}"


def _replayed(record: DebateRecord, played: Rounds, decision: str) -> Row:
    winner = count_votes(record, played[-1], decision).winner
    return _outcome(record, winner, [turn for turns in played for turn in turns])


def _outcome(record: DebateRecord, answer: str | None, turns: list[Turn]) -> Row:
    return {
        "question": record.question,
        "correct": record.is_right(answer),
        "calls": sum(turn.attempts for turn in turns),
        "total_tokens": tokens(turns, "input_tokens", "output_tokens"),
    }


def replayed_outcomes(records: Sequence[DebateRecord]) -> dict[tuple[str, str], list[Row]]:
    """Each debate's outcome under each stop and decision that can be replayed on all of them."""
    recorded = [rounds_of(record) for record in records]
    stated = [turn.confidence is not None for r in records for turn in r.turns if turn.answer]
    decisions = ["majority", *(["confidence"] if sum(stated) > len(stated) / 2 else [])]
    outcomes = {}
    for stop, cut in cuts_for(records[0].settings).items():
        played = [rounds for rounds in map(cut, recorded) if rounds is not None]
        for decision in decisions if len(played) == len(records) else ():
            outcomes[stop, decision] = [
                _replayed(*debate, decision) for debate in zip(records, played, strict=True)
            ]
    return outcomes


def replay_rows(records: Sequence[DebateRecord]) -> list[Row]:
    """A row for the debates as they ran, and for each rule that can be replayed on them."""
    if not all(record.target for record in records):
        return []
    settings, outcomes = records[0].settings, replayed_outcomes(records)
    as_run = [_outcome(record, record.answer, record.all_turns) for record in records]
    outcomes[_stop_as_run(settings), settings.get("decision", "majority")] = as_run
    return [
        {"stop": stop, "decision": decision, "as_run": own is as_run} | _figures(own, as_run)
        for (stop, decision), own in outcomes.items()
    ]


def _figures(own: list[Row], as_run: list[Row]) -> Row:
    row: Row = {}
    for name in ("accuracy", "calls", "total_tokens"):
        row |= pooled(own, MEASURES[name]).columns(name)
    both = [
        ours | {"as_run": theirs["total_tokens"]} for ours, theirs in zip(own, as_run, strict=True)
    ]
    known = [each for each in both if each["as_run"] > 0]
    share = pooled(known, Measure("total_tokens", "as_run", is_share=False)).within(0, 1)
    change = team_difference(own if own is not as_run else [], as_run, MEASURES["accuracy"])
    return row | share.columns("token_share") | change.columns("accuracy_change")
