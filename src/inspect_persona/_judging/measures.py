"""Who won each comparison, and the win rate over questions."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from inspect_persona._debate.outcomes import Measure, pooled, team_difference
from inspect_persona._judging.record import JudgementRecord
from inspect_persona._stats.estimates import NAN, Estimate, Row
from inspect_persona._stats.significance import ALPHA

_SCORES = {"win": 1.0, "tie": 0.5, "loss": 0.0, None: NAN}


def outcome(record: JudgementRecord) -> Row:
    """One comparison. Without a readable verdict in both orders it has no result."""
    pairing, preferred = record.pairing, {verdict.preferred for verdict in record.verdicts}
    result = None
    if preferred and None not in preferred:
        result = "tie" if len(preferred) > 1 else "win" if preferred == {"team"} else "loss"
    extra = len(pairing.team.answer or "") - len(pairing.baseline.answer or "")
    shows_length = result in ("win", "loss") and extra
    return {
        "debater": pairing.team.model,
        "team": pairing.team.team,
        "baseline": pairing.baseline.team,
        "run": pairing.run,
        "question": pairing.question,
        "result": result,
        "score": _SCORES[result],
        "flipped": float(result == "tie") if result else NAN,
        "longer_won": float((extra > 0) == (result == "win")) if shows_length else NAN,
        "team_calls": pairing.team.calls,
        "baseline_calls": pairing.baseline.calls,
    }


def win_rate(outcomes: Sequence[Mapping[str, Any]]) -> Estimate:
    """The team's mean score, clustered by question. Its p is against an even rate.

    It is the paired difference between the two teams' scores, put on the scale of a rate.
    """
    ours = [row for row in outcomes if row["result"]]
    theirs = [{**row, "score": 1 - row["score"]} for row in ours]
    lead = team_difference(ours, theirs, Measure("score"))
    ends = {name: (getattr(lead, name) + 1) / 2 for name in ("value", "low", "high")}
    rate, wilson = replace(lead, stderr=lead.stderr / 2, **ends), pooled(ours, Measure("score"))
    # Near a rate of 0 or 1 that interval is too short on one side, so it also takes in Wilson's.
    low, high = min(rate.low, wilson.low), max(rate.high, wilson.high)
    if rate.p <= ALPHA:
        # The test decides whether an even rate is ruled out, and the interval must agree with it.
        low, high = (max(low, 0.5), high) if rate.value > 0.5 else (low, min(high, 0.5))
    return replace(rate, low=low, high=high)


def summary(outcomes: Sequence[Mapping[str, Any]]) -> Row:
    """The figures for one pair of teams."""
    rate, results = win_rate(outcomes), [row["result"] for row in outcomes]
    return (
        {"win_rate": rate.value, "stderr": rate.stderr, "ci_low": rate.low, "ci_high": rate.high}
        | {"p": rate.p, "questions": rate.units}
        | {"wins": results.count("win"), "ties": results.count("tie")}
        | {"losses": results.count("loss"), "unjudged": results.count(None)}
        | pooled(outcomes, Measure("flipped")).columns("flip_rate")
        | pooled(outcomes, Measure("longer_won")).columns("longer_won")
    )
