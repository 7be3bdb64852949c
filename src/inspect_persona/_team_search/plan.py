"""A study's size and cost, from a pilot's logs or from assumptions."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from inspect_ai.dataset import Sample

from inspect_persona._core.cost import CHARACTERS_PER_TOKEN, Cost
from inspect_persona._core.errors import InputError
from inspect_persona._core.records import Usage
from inspect_persona._debate.outcomes import outcomes_of
from inspect_persona._debate.task import cost_range
from inspect_persona._inputs.instruments import load_instrument
from inspect_persona._logs.conditions import Condition
from inspect_persona._logs.reading import read_study
from inspect_persona._questionnaire.record import MIN_COVERAGE, SessionRecord, coverage, traits_of
from inspect_persona._questionnaire.tables import profile_conditions
from inspect_persona._questionnaire.task import big_five
from inspect_persona._questionnaire.traits import distinct, is_rounded, trait_scores
from inspect_persona._stats.estimates import by_cluster, share
from inspect_persona._team_search import sizes
from inspect_persona._team_search.search import RULE_ARGUMENTS, rules_from
from inspect_persona._team_search.sizes import Noise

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
    least, most = cost_range(rules_from(arguments), [question], None)
    count = _questions(goal, disagreement)
    basis = (
        f"Assumes that just one of two equally good teams is right on {disagreement:.0%} of the "
        f"questions, and that a question has {_QUESTION_TOKENS} tokens."
    )
    return Plan([_for_teams(goal, count), basis], (least * (2 * count), most * (2 * count)))


def teams_from_pilot(goal: Goal, logs: Sequence[str]) -> Plan:
    teams = _of_one_model(read_study(logs).debates)
    marks = [
        {(r["question"], r["run"], r["epoch"]): r["correct"] for r in outcomes_of(team)}
        for team in teams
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
    seen = share(*by_cluster(questions, differing, np.ones(len(questions))))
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
    count = sizes.questions_needed(goal.difference, disagreement, goal.power, goal.tests)
    if count >= sizes.MAX_QUESTIONS:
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
        noises[trait.capitalize()] = sizes.measured_noise(*scores)._replace(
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
        needed.append(epochs := sizes.epochs_needed(goal.difference, noise, goal.power, goal.tests))
        size = epochs or sizes.MAX_EPOCHS
        lines.append(
            f"{name}: {noise.items} items, with an SD of {noise.item_sd:.2f} between items, "
            f"{noise.answer_sd:.2f} between answers and {noise.session_sd:.2f} between sessions. "
            f"With --epochs {size} the power is "
            f"{sizes.persona_power(size, goal.difference, noise, goal.tests):.0%}."
        )
    target = f"a difference of {goal.difference:g} at least {goal.power:.0%} of the time"
    if None in needed:
        cure = "Epochs do not reduce the spread between items, so try a longer instrument."
        return [f"Even {sizes.MAX_EPOCHS} epochs would not find {target}. {cure}", *lines], None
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
