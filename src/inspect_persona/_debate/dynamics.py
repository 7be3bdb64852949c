"""What happens between the rounds, and what other rules would have scored and cost."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import combinations, pairwise, permutations
from typing import Any, NamedTuple

import numpy as np

from inspect_persona._debate.outcomes import (
    ACCURACY,
    MEASURES,
    TeamRow,
    rounds_of,
    team_table,
    tokens,
)
from inspect_persona._debate.record import DebateRecord, Turn
from inspect_persona._debate.rules import OPENING_SEATS, STOPS, Rounds, count_votes, is_unanimous
from inspect_persona._logs.conditions import Condition
from inspect_persona._results import PERCENT, POINTS, TENTHS, WHOLE, Estimate, column
from inspect_persona._stats.estimates import average, by_cluster, ratio, share_by

VOTE_OF = "vote of "
# From a debate's rounds to those that a rule would have played, or None if some were not recorded.
Cut = Callable[[Rounds], Rounds | None]
# A word, or one character of the scripts that put no spaces between words.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u30ff\u3400-\u9fff]+")


class Played(NamedTuple):
    """What a debate would have scored and cost, had it been only some of its turns."""

    question: str
    correct: float
    calls: int
    output_tokens: float
    total_tokens: float


def _played(record: DebateRecord, answer: str | None, rounds: Rounds) -> Played:
    turns = [turn for own in rounds for turn in own]
    return Played(
        record.question,
        record.is_right(answer),
        sum(turn.attempts for turn in turns),
        tokens(turns, "output_tokens"),
        tokens(turns, "input_tokens", "output_tokens"),
    )


def _up_to(record: DebateRecord, round: int) -> Played:
    """The debate as if it had ended with a round. One that stopped sooner keeps its last vote."""
    return _played(record, record.votes[: round + 1][-1].winner, rounds_of(record)[: round + 1])


class _Figures(TeamRow):
    accuracy: Estimate = column("The share of questions that the team got right.", PERCENT)
    calls: Estimate = column("The calls for a question.", TENTHS)
    output_tokens: Estimate = column("The tokens written for a question.", WHOLE)
    total_tokens: Estimate = column("The tokens sent and written for a question.", WHOLE)


def _figures(debates: Sequence[Played]) -> dict[str, Any]:
    return {name: MEASURES[name].over(debates) for name in _Figures.__annotations__}


class Round(_Figures):
    """One row for each team and round: the vote's accuracy, and the cost so far."""

    round: int = column("The round. Round 0 holds the independent first answers.")


@team_table
def rounds_df(team: Condition) -> Iterator[Round]:
    for round in range(team.settings["rounds"] + 1):
        yield Round(round=round, **_figures([_up_to(record, round) for record in team.debates]))


class Concession(TeamRow):
    """One row for each pair of agents: who gave way to whom."""

    agent: int = column("The agent's number in its team, from 1.")
    persona: str
    peer: int = column("The number of the agent that disagreed.")
    peer_persona: str = column("That agent's persona.")
    disagreements: int = column("How often the agent heard the peer disagree, and answered again.")
    gave_way: Estimate = column("The share of those times that it took the peer's answer.", PERCENT)


@team_table
def concessions_df(team: Condition) -> Iterator[Concession]:
    disagreements = defaultdict(list)
    personas: dict[int, dict[str, None]] = defaultdict(dict)
    for record in team.debates:
        for turn in record.turns:
            personas[turn.agent][turn.persona] = None
        for before, after in pairwise(rounds_of(record)):
            for own, peer in permutations(before, 2):
                then = after[own.agent - 1]
                disagree = own.answer and peer.answer not in (None, own.answer)
                if disagree and then.answer and peer.agent in (then.saw or ()):
                    case = record.question, then.answer == peer.answer
                    disagreements[own.agent, peer.agent].append(case)
    for (agent, other), cases in sorted(disagreements.items()):
        questions, gave_way = zip(*cases, strict=True)
        yield Concession(
            agent=agent,
            persona=" then ".join(personas[agent]),
            peer=other,
            peer_persona=" then ".join(personas[other]),
            disagreements=len(cases),
            gave_way=share_by(questions, gave_way),
        )


class EarlyStop(TeamRow):
    """One row for each team: what stopping at the first unanimous round would have changed."""

    calls_saved: Estimate = column("The share of calls that it would save.", PERCENT)
    total_tokens_saved: Estimate = column(
        "The share of tokens that it would save.", PERCENT, heading="Tokens saved (%)"
    )
    accuracy_change: Estimate = column(
        "The change in accuracy that it would bring.", POINTS, heading="Change (points)"
    )


@team_table
def early_stop_df(team: Condition) -> Iterator[EarlyStop]:
    records, settings = team.debates, team.debates[0].settings
    has_other_end = settings["stop"] != "never" or settings.get("protocol") == "lean"
    if not settings["rounds"] or has_other_end or any(record.verdict for record in records):
        return
    whole, stopped = [_up_to(record, settings["rounds"]) for record in records], []
    for record in records:
        agreed = (vote.round for vote in record.votes if settings["agents"] in vote.tally.values())
        stopped.append(_up_to(record, next(agreed, settings["rounds"])))

    def saved(name: str) -> Estimate:
        (spent, _), (less, _) = MEASURES[name].terms(whole), MEASURES[name].terms(stopped)
        return share_by([each.question for each in whole], (spent - less) * (spent > 0), spent)

    yield EarlyStop(
        calls_saved=saved("calls"),
        total_tokens_saved=saved("total_tokens"),
        accuracy_change=ACCURACY.difference(stopped, whole),
    )


class Replay(_Figures):
    """One row for each team and each rule that its recorded turns can replay."""

    stop: str = column("The rule for ending a debate.")
    decision: str = column("The rule for choosing the team's answer.")
    as_run: bool = column("Whether these are the rules that the debates really ran under.")
    token_share: Estimate = column(
        "Their tokens, as a share of those really spent.", PERCENT, heading="Share of tokens (%)"
    )
    accuracy_change: Estimate = column(
        "Their accuracy less that of the debates as they ran.", POINTS, heading="Change (points)"
    )


@team_table
def replays_df(team: Condition) -> list[Replay]:
    return replay_rows(team.debates)


def replay_rows(records: Sequence[DebateRecord]) -> list[Replay]:
    """A row for the debates as they ran, and for each rule that can be replayed on them."""
    if not all(record.target for record in records):
        return []
    settings, outcomes = records[0].settings, replayed_outcomes(records)
    as_run = [_played(record, record.answer, [record.all_turns]) for record in records]
    outcomes[_stop_as_run(settings), settings.get("decision", "majority")] = as_run
    questions, cost = [record.question for record in records], MEASURES["total_tokens"]
    spent = cost.terms(as_run)[0]
    return [
        Replay(
            stop=stop,
            decision=decision,
            as_run=own is as_run,
            token_share=ratio(*by_cluster(questions, less * (spent > 0), spent)).within(0, 1),
            accuracy_change=Estimate() if own is as_run else ACCURACY.difference(own, as_run),
            **_figures(own),
        )
        for (stop, decision), own in outcomes.items()
        for less in cost.terms(own)[:1]
    ]


def replayed_outcomes(records: Sequence[DebateRecord]) -> dict[tuple[str, str], list[Played]]:
    """Each debate's outcome under each stop and decision that can be replayed on all of them."""
    recorded = [rounds_of(record) for record in records]
    stated = [turn.confidence is not None for r in records for turn in r.turns if turn.answer]
    decisions = ["majority", *(["confidence"] if sum(stated) > len(stated) / 2 else [])]
    outcomes = {}
    for stop, cut in _cuts(records[0].settings).items():
        played = [rounds for rounds in map(cut, recorded) if rounds is not None]
        for decision in decisions if len(played) == len(records) else ():
            outcomes[stop, decision] = [
                _played(record, count_votes(record, rounds[-1], decision).winner, rounds)
                for record, rounds in zip(records, played, strict=True)
            ]
    return outcomes


def _cuts(settings: Mapping[str, Any]) -> dict[str, Cut]:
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


def _stop_as_run(settings: Mapping[str, Any]) -> str:
    if "protocol" in settings:
        return {0: "lean, no review", 1: "lean"}.get(settings["rounds"], "lean, more rounds")
    return str(settings["stop"]) if settings["rounds"] else f"{VOTE_OF}{settings['agents']}"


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


class Variety(TeamRow):
    """One row for each team and round of an open task."""

    round: int = column("The round. Round 0 holds the independent first drafts.")
    debates: int = column("How many debates the row pools.")
    variety: Estimate = column("The share of words that two drafts do not have in common.")


@team_table
def variety_df(team: Condition) -> Iterator[Variety]:
    by_round = defaultdict(list)
    for record in team.debates:
        if record.kind == "open" and record.settings["agents"] > 1:
            for round, turns in enumerate(rounds_of(record)):
                by_round[round].append((record.question, _variety(turns)))
    for round, own in by_round.items():
        questions, values = zip(*own, strict=True)
        pooled = ratio(*by_cluster(questions, np.nan_to_num(values), ~np.isnan(values)))
        yield Variety(round=round, debates=len(own), variety=pooled.within(0, 1))


def _variety(turns: Sequence[Turn]) -> float:
    """The Jaccard distance between two drafts' sets of words, averaged over a round's pairs."""
    whole = (turn.text or "" for turn in turns if not (turn.missing or turn.truncated))
    pairs = combinations(filter(None, (set(_WORD.findall(text.casefold())) for text in whole)), 2)
    return average([1 - len(first & second) / len(first | second) for first, second in pairs])
