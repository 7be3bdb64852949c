from dataclasses import replace

import numpy as np
import pytest
from error_rate_cases.team_agents import BEST, PROFILES, Agents, design

from inspect_persona._team_search.algorithm import Design, choose_finalist
from inspect_persona._team_search.results import contributions


def test_a_full_search_is_balanced_halves_its_teams_and_finds_the_persona():
    agents, sizes = Agents(np.random.default_rng(0), "One persona"), design(360_000, 0)
    finalist = choose_finalist(sizes, agents)
    agents.confirm(finalist, sizes.sealed)
    assert agents.gain(finalist) == BEST and 340_000 < agents.calls <= 360_000
    teams = [np.unique(rung[0], axis=0) for rung in agents.rungs.values()]
    seats = np.bincount(teams[0].ravel())
    assert len(seats) == 32 and seats.max() < 1.25 * seats.min()
    counts = [len(each) for each in teams[1:]]
    assert counts[1:] == [(count + 1) // 2 for count in counts[:-1]] and counts[-1] == 2
    questions = np.hstack([np.unique(rung[1]) for rung in agents.rungs.values()])
    assert len(set(questions)) == len(questions) and questions.max() < 14_042 - sizes.sealed


@pytest.mark.parametrize("members", [2, 32])
@pytest.mark.parametrize(("size", "calls"), [(1, 1), (3, 3), (3, 12)])
@pytest.mark.parametrize("times", [1, 100])
def test_few_questions_and_missing_debates_still_give_a_finalist(members, size, calls, times):
    sizes = Design(PROFILES[:members], size, calls, 30, 0, 0)
    sizes, spent = replace(sizes, budget=sizes.least_budget * times), 0

    def play(rung, teams, questions, ceiling):
        nonlocal spent
        assert questions.max() < 10
        spent += sum(sizes.calls_per_question(teams[questions == q]) for q in set(questions))
        return np.where(np.arange(len(teams)) % 7 == 6, np.nan, (teams == 1).mean(axis=1)), spent

    assert len(choose_finalist(sizes, play)) == size
    assert spent + sizes.sealed * 4 * calls <= sizes.budget


def test_a_contribution_is_the_mean_of_the_questions_own_slopes():
    # Two teams on four questions: the first is right on three that the second gets wrong.
    features = np.array([[1.0, 1, 0], [0, 1, 0]] * 4)
    correct = np.array([1.0, 0, 1, 0, 1, 0, 1, 1])
    varied, *constant = contributions(features, np.arange(8) // 2, correct)
    assert varied.value == pytest.approx(0.75)
    assert varied.stderr == pytest.approx(np.std([1, 1, 1, 0], ddof=1) / 2)
    assert all(np.isnan(each.value) for each in constant)


def test_a_trait_whose_wrong_answers_go_missing_has_no_contribution():
    # On 60 questions the two teams do alike, but the first one's wrong answers are lost.
    features, questions = np.array([[1.0], [0]] * 60), np.arange(120) // 2
    marks = np.array([1.0, 0, np.nan, 1] * 30)
    (found,) = contributions(features, questions, marks + np.array([0, 1] + [0] * 118), True)
    assert found.value > 0.9 and found.verdict == "cannot tell"
    assert found.bounds[0].value == pytest.approx(-1 / 60)


def test_traits_that_always_go_together_have_no_contribution():
    features = np.array([[1.0, 1], [0, 0]] * 4)
    found = contributions(features, np.arange(8) // 2, np.array([1.0, 0, 1, 0, 1, 0, 1, 1]))
    assert all(np.isnan(each.value) for each in found)
