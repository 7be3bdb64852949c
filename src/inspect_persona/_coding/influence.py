"""How often speakers were followed, and whether any persona stands out."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from inspect_persona._coding.moves import chances
from inspect_persona._debate.outcomes import Measure, pooled
from inspect_persona._logs.conditions import Condition
from inspect_persona._render.parts import grouped
from inspect_persona._stats.estimates import Array, Estimate, Row, by_cluster, clustered

# A persona is compared on chances that are alike in these, since accuracy alone would move them.
ALIKE = ("speaker_was", "listener_was", "chance")
_FEWEST_QUESTIONS = 6
_UNTESTED = (
    "too few like chances to compare; debate more questions, in a team of three or more personas"
)


def chances_of(team: Condition) -> list[Row]:
    return [row for record in team.debates for row in chances(record)]


def unheard_chances(team: Condition, teams: Sequence[Condition]) -> list[Row]:
    """The chances that the same team would have had in its run with `topology=none`, if any."""
    shared = ("prompts", "dataset_checksum", "agents", "rounds")
    controls = (
        other
        for other in teams
        if other.settings.get("topology") == "none" and other.model == team.model
        if all(other.settings.get(name) == team.settings.get(name) for name in shared)
    )
    # Of several, the one whose other settings are nearest.
    control = max(
        controls,
        key=lambda other: sum(team.settings.get(n) == v for n, v in other.settings.items()),
        default=None,
    )
    records = control.debates if control else []
    return [row for record in records for row in chances(record, as_if_heard=True)]


def follow_rate(rows: Sequence[Row]) -> Estimate:
    """The share of some chances that were followed, clustered by question."""
    return pooled(rows, Measure("followed", "chance"))


def total(rows: Sequence[Row], column: str = "chance") -> float:
    # Rounded, so that three thirds make one.
    return round(float(sum(row[column] for row in rows)), 9)


def confounded_with(team: Condition) -> str:
    """What else sets a team's personas apart: their `seat`, their `model`, both or neither."""
    held: dict[str, dict[str, set[object]]] = {"seat": defaultdict(set), "model": defaultdict(set)}
    for record in team.debates:
        for turn in record.turns:
            held["seat"][turn.persona].add(turn.place)
            held["model"][turn.persona].add(turn.model)
    return " and ".join(
        name for name, own in held.items() if len(set(map(frozenset, own.values()))) > 1
    )


def pair_rows(own: Sequence[Row], unheard: Sequence[Row], suffix: str = "") -> list[Row]:
    """A row for each speaker and listener, who are personas or, with the suffix, seats."""
    names = f"speaker{suffix}", f"listener{suffix}"
    pairs, controls = (
        {(rows[0][names[0]], rows[0][names[1]]): rows for rows in grouped(each, *names)}
        for each in (own, unheard)
    )
    found = []
    for (speaker, listener), rows in sorted(pairs.items()):
        rate = follow_rate(rows)
        row = {"speaker": speaker, "listener": listener, "chances": total(rows)}
        row |= {"followed": total(rows, "followed"), "rate": rate.value}
        row |= {"ci_low": rate.low, "ci_high": rate.high}
        for was in ("right", "wrong"):
            some = [each for each in rows if each["speaker_was"] == was]
            row |= {f"chances_{was}": total(some)} | follow_rate(some).columns(f"rate_{was}")
        found.append(row | follow_rate(controls.get((speaker, listener), [])).columns("baseline"))
    return found


def persona_rows(own: Sequence[Row]) -> list[Row]:
    """Each persona against the rest of its team, as a speaker and as a listener.

    Speakers are compared before the same listener, and listeners before the same speaker.
    Otherwise a persona that merely never yields would seem the most persuasive.
    """
    if len({row[side] for row in own for side in ("speaker", "listener")}) < 2:
        return []
    found = []
    for side, other in (("speaker", "listener"), ("listener", "speaker")):
        for rows in grouped(sorted(own, key=lambda row: row["speaker_was"]), "speaker_was"):
            for persona in sorted({row[side] for row in rows}):
                row = {"persona": persona, "side": side, "speaker_was": rows[0]["speaker_was"]}
                chosen = [each[side] == persona for each in rows]
                row |= contrast(rows, chosen, (*ALIKE, other))
                found.append(row | {"note": _UNTESTED if np.isnan(row["p"]) else ""})
    return found


def contrast(rows: Sequence[Row], chosen: Sequence[bool], alike: Sequence[str]) -> Row:
    """The rate of the chosen chances, and how far it lies above that of others like them."""
    own = [row for row, is_chosen in zip(rows, chosen, strict=True) if is_chosen]
    return (
        {"chances": total(own)}
        | follow_rate(own).columns("rate")
        | _difference(rows, chosen, alike).as_difference()
    )


def _difference(rows: Sequence[Row], chosen: Sequence[bool], alike: Sequence[str]) -> Estimate:
    """The slope of following on being chosen, within groups of like chances.

    Its error is clustered by question, and taken about a slope of zero. That keeps a few
    questions that happen to agree from passing for strong evidence.
    """
    if not rows:
        return Estimate()
    weights = np.array([row["chance"] for row in rows])
    _, groups = np.unique([str([row[n] for n in alike]) for row in rows], return_inverse=True)

    def centred(values: Array) -> Array:
        return (
            values - (np.bincount(groups, weights * values) / np.bincount(groups, weights))[groups]
        )

    x = centred(np.array(chosen, dtype=float))
    y = centred(np.array([row["followed"] for row in rows]) / weights)
    questions = [row["question"] for row in rows]
    products, squares = by_cluster(questions, weights * x * y, weights * x * x)
    if not (informative := squares > 1e-12).any():
        return Estimate()
    parts = products[informative] / squares.sum()
    if informative.sum() < _FEWEST_QUESTIONS or np.allclose(parts, 0):
        # With no spread between the questions, an interval would claim certainty.
        return Estimate(float(parts.sum()))
    return clustered(float(parts.sum()), parts).within(-1, 1)
