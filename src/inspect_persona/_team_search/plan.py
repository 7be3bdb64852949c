"""A study's size and cost, from a pilot's logs or from assumptions."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from inspect_ai.dataset import Sample
from scipy.special import stdtr

from inspect_persona._core.cost import CHARACTERS_PER_TOKEN, Cost
from inspect_persona._core.errors import InputError
from inspect_persona._core.records import Usage
from inspect_persona._debate.outcomes import debates_df
from inspect_persona._debate.rules import RULE_ARGUMENTS, checked_rules
from inspect_persona._debate.task import cost_range
from inspect_persona._inputs.instruments import load_instrument
from inspect_persona._logs.conditions import Condition
from inspect_persona._logs.reading import read_study
from inspect_persona._questionnaire.record import MIN_COVERAGE, SessionRecord, coverage, traits_of
from inspect_persona._questionnaire.tables import profile_conditions
from inspect_persona._questionnaire.task import big_five
from inspect_persona._questionnaire.traits import distinct, is_rounded, trait_scores
from inspect_persona._stats.comparison import ROUNDING_VARIANCE, item_means
from inspect_persona._stats.estimates import ALPHA, Array, average, known, share_by, spread
from inspect_persona._stats.power import team_power

MAX_QUESTIONS = 1_000_000
MAX_EPOCHS = 100
_DRAWS = 5000


def questions_needed(gain: float, disagreement: float, power: float, tests: int) -> int:
    """The fewest with which `compare_teams` reaches the power, or `MAX_QUESTIONS` if no fewer do.

    Args:
        disagreement: The share of questions that just one of two equally good teams gets right.
    """
    # A gain may be won on questions where the teams agreed, or where they differed. Take half each.
    reached = partial(team_power, gain=gain, differing=disagreement + gain / 2, tests=tests)
    return bisect_left(range(MAX_QUESTIONS), power, 2, key=reached)


class Noise(NamedTuple):
    """What makes one trait's difference between two personas uncertain, in points of the scale.

    Attributes:
        item_sd: How much the true difference varies from item to item.
        answer_sd: How much one answer varies between epochs, beyond the shift of its session.
        session_sd: How much all answers of a session shift together.
        rounded: Whether the answers are whole numbers.
        fewest_epochs: 1 for stateless items, and 2 where a session is one conversation.
    """

    items: int
    item_sd: float
    answer_sd: float
    session_sd: float
    rounded: bool = True
    fewest_epochs: int = 2


def measured_noise(first: Array, second: Array) -> Noise:
    """From two personas' scores on one trait, each an array of two or more epochs by items."""
    differences = known(item_means(first) - item_means(second))
    answers, sessions = [], []
    for scores in (first, second):
        own = scores - item_means(scores)
        shifts = np.array([average(epoch) for epoch in own])
        freedom = (len(scores) - 1) * (differences.size - 1)
        answers.append(np.nansum((own - shifts[:, None]) ** 2) / freedom)
        sessions.append(spread(shifts) ** 2 - answers[-1] / differences.size)
    items = spread(differences) ** 2 - answers[0] / len(first) - answers[1] / len(second)
    variances = items, average(answers), average(sessions)
    item_sd, answer_sd, session_sd = (math.sqrt(max(each, 0)) for each in variances)
    return Noise(differences.size, item_sd, answer_sd, session_sd)


def persona_power(epochs: int, difference: float, noise: Noise, tests: int) -> float:
    """The chance that `compare_personas` finds a true difference on the instrument's items.

    With few epochs the test's standard error is itself noisy, so its parts are drawn at random.
    """
    random, items = np.random.RandomState(0), noise.items
    of_item = 2 * noise.answer_sd**2 / epochs
    of_side = (noise.session_sd**2 + noise.answer_sd**2 / items) / epochs
    along = math.sqrt(items - 1) * noise.item_sd + random.normal(0, math.sqrt(of_item), _DRAWS)
    squares = along**2 + of_item * random.gamma(items / 2 - 1, 2, _DRAWS)
    floor = 2 * ROUNDING_VARIANCE / epochs if noise.rounded else 0.0
    parts = [(np.maximum(squares / (items - 1), floor) / items, items - 1)]
    for _ in range(2 if epochs > 1 else 0):
        parts.append((of_side * random.chisquare(epochs - 1, _DRAWS) / (epochs - 1), epochs - 1))
    variance = sum(size for size, _ in parts)
    freedom = variance**2 / sum(size**2 / own for size, own in parts)
    found = random.normal(difference, math.sqrt(2 * of_side), _DRAWS)
    return float(np.mean(2 * stdtr(freedom, -found / np.sqrt(variance)) <= ALPHA / tests))


def epochs_needed(difference: float, noise: Noise, power: float, tests: int) -> int | None:
    """The fewest for each persona that reach the power, or None if `MAX_EPOCHS` do not."""
    sizes = range(noise.fewest_epochs, MAX_EPOCHS + 1)
    return next((n for n in sizes if persona_power(n, difference, noise, tests) >= power), None)


_QUESTION_TOKENS = 100


class Goal(NamedTuple):
    difference: float
    power: float
    tests: int


class Plan(NamedTuple):
    """The answer in sentences, and the least and most that such a study takes, if there is one."""

    lines: list[str]
    cost: tuple[Cost, Cost] | None


def teams_from_assumptions(goal: Goal, disagreement: float, arguments: Mapping[str, Any]) -> Plan:
    for name in arguments.keys() - RULE_ARGUMENTS:
        raise InputError(
            f'plan takes no -T "{name}"; use the arguments of team_debate\'s protocol.'
        )
    question = Sample("x" * _QUESTION_TOKENS * CHARACTERS_PER_TOKEN, choices=[""] * 4)
    least, most = cost_range(checked_rules(**arguments), [question], None)
    count = _questions(goal, disagreement)
    basis = (
        f"Assumes that just one of two equally good teams is right on {disagreement:.0%} of the "
        f"questions, and that a question has {_QUESTION_TOKENS} tokens."
    )
    return Plan([_for_teams(goal, count), basis], (least * (2 * count), most * (2 * count)))


def teams_from_pilot(goal: Goal, logs: Sequence[str]) -> Plan:
    teams = _of_one_model(read_study(logs).debates)
    marks = [
        {(r.question, r.run, r.epoch): r.correct for r in debates_df.of(team)} for team in teams
    ]
    questions, gaps = [], 0.0
    differing: list[float] = []
    for ours, theirs in combinations(marks, 2):
        own = {key: ours[key] - theirs[key] for key in ours.keys() & theirs.keys()}
        own = {key: difference for key, difference in own.items() if not np.isnan(difference)}
        questions += [question for question, _, _ in own]
        differing += map(abs, own.values())
        gaps += abs(sum(own.values()))
    if not questions:
        raise InputError(
            "The pilot needs two teams that debated the same questions, which have right answers; "
            "run another team, or leave the logs out and state --disagreement."
        )
    seen = share_by(questions, differing)
    # Half of the pilot's own gap is taken out, as half of the wanted one is put in.
    count, low, high = (
        _questions(goal, max(each - gaps / len(questions) / 2, 0))
        for each in (seen.value, seen.low, seen.high)
    )
    basis = (
        f"In the pilot just one of two teams was right on {seen.value:.0%} of {seen.units:,} "
        f"questions. Its 95% interval would give {low:,} to {high:,} questions."
    )
    debates = [debate for team in teams for debate in team.debates]
    turns = (turn for each in debates for turn in each.all_turns)
    return _priced([_for_teams(goal, count), basis], turns, 2 * count / len(debates))


def _questions(goal: Goal, disagreement: float) -> int:
    if goal.difference >= 1:
        raise InputError("--difference is a share of the questions; write 5 points as 0.05.")
    count = questions_needed(goal.difference, disagreement, goal.power, goal.tests)
    if count >= MAX_QUESTIONS:
        raise InputError(f"That takes over {count:,} questions; choose a larger --difference.")
    return count


def _for_teams(goal: Goal, questions: int) -> str:
    return (
        f"Two teams need {questions:,} different questions each, to find a difference of "
        f"{100 * goal.difference:g} points {goal.power:.0%} of the time."
    )


def personas_from_assumptions(
    goal: Goal, spreads: tuple[float, float, float], arguments: Mapping[str, Any]
) -> Plan:
    least, most = big_five(**{"persona": "++++-", **arguments}).cost_range(None)  # type: ignore[attr-defined]
    instrument = load_instrument(arguments.get("instrument", "ipip_neo_120"))
    items = min(Counter(item.trait for item in instrument.items).values())
    is_stateless = arguments.get("context", "stateless") == "stateless"
    noise = Noise(
        items, *spreads, arguments.get("readout") != "probabilities", 1 if is_stateless else 2
    )
    lines, epochs = _for_personas(goal, {"Assumed": noise})
    return Plan(lines, (least * (2 * epochs), most * (2 * epochs)) if epochs else None)


def personas_from_pilot(goal: Goal, logs: Sequence[str]) -> Plan:
    sides = [distinct(c.sessions) for c in _of_one_model(profile_conditions(read_study(logs)))]
    kinds = {
        (side[0].instrument, side[0].context, side[0].scale, side[0].readout) for side in sides
    }
    if len(sides) != 2 or len(kinds) > 1 or min(map(len, sides)) < 2:
        raise InputError(
            "The pilot needs big_five runs of exactly two personas, under the same settings and "
            "with epochs that can differ (--epochs 3 --temperature 0.7). Or leave the logs out, "
            "and state your assumptions."
        )
    first, noises = sides[0][0], {}
    for trait in traits_of(first):
        scores = [trait_scores(side, trait)[0] for side in sides]
        if min(map(coverage, scores)) < MIN_COVERAGE or scores[0].shape[1] < 2:
            raise InputError(f"The pilot has too few answers on {trait} to plan from.")
        noises[trait.capitalize()] = measured_noise(*scores)._replace(
            rounded=is_rounded(first), fewest_epochs=1 if first.context == "stateless" else 2
        )
    lines, epochs = _for_personas(goal, noises)
    lines.append("These SDs are the pilot's, and from a few epochs they are rough.")
    answers = (usage for side in sides for session in side for usage in _usages(session))
    return (
        _priced(lines, answers, 2 * epochs / sum(map(len, sides))) if epochs else Plan(lines, None)
    )


def _usages(session: SessionRecord) -> Sequence[Usage]:
    if session.context != "battery":
        return session.answers
    # Every answer of a battery counts the calls that served them all, but only one has the tokens.
    calls = Usage(attempts=max(answer.attempts for answer in session.answers))
    return [calls, *(answer.model_copy(update={"attempts": 0}) for answer in session.answers)]


def _for_personas(goal: Goal, noises: Mapping[str, Noise]) -> tuple[list[str], int | None]:
    """The sentences, and the epochs that the hardest trait needs."""
    lines, needed = [], []
    for name, noise in noises.items():
        if noise.items < 2:
            raise InputError("A trait needs two items for any test; use a longer instrument.")
        needed.append(epochs := epochs_needed(goal.difference, noise, goal.power, goal.tests))
        size = epochs or MAX_EPOCHS
        lines.append(
            f"{name}: {noise.items} items, with an SD of {noise.item_sd:.2f} between items, "
            f"{noise.answer_sd:.2f} between answers and {noise.session_sd:.2f} between sessions. "
            f"With --epochs {size} the power is "
            f"{persona_power(size, goal.difference, noise, goal.tests):.0%}."
        )
    target = f"a difference of {goal.difference:g} at least {goal.power:.0%} of the time"
    if None in needed:
        cure = "Epochs do not reduce the spread between items, so try a longer instrument."
        return [f"Even {MAX_EPOCHS} epochs would not find {target}. {cure}", *lines], None
    most = max(filter(None, needed))
    return [f"Two personas need --epochs {most} each, to find {target}.", *lines], most


def _of_one_model(conditions: list[Condition]) -> list[Condition]:
    if len(models := sorted({each.model for each in conditions})) > 1:
        raise InputError(f"The pilot holds {' and '.join(models)}; give the logs of one model.")
    return conditions


def _priced(lines: list[str], replies: Iterable[Usage], factor: float) -> Plan:
    """The plan whose cost is that of the pilot's replies, times a factor."""
    counts = [(reply.attempts, reply.input_tokens, reply.output_tokens) for reply in replies]
    totals = np.array(counts, dtype=float).sum(axis=0) * factor
    if np.isnan(totals).any():
        return Plan(
            [*lines, f"It takes {totals[0]:,.0f} calls. The pilot counted no tokens."], None
        )
    cost = Cost(*map(round, totals))
    return Plan(lines, (cost, cost))
