import re

import numpy as np
import pytest
from click.testing import CliRunner
from error_rate_cases.team_search import planned_personas
from scipy.stats import binom, multinomial
from support.reports import record
from support.respondents import made_up_instrument, steady, vote
from support.stand_in import stand_in

from inspect_persona import big_five, team_debate
from inspect_persona._team_search import plan as sizes
from inspect_persona.cli import main


def plan(*arguments):
    return CliRunner().invoke(main, ["plan", *map(str, arguments)], catch_exceptions=False).output


def number(pattern, text):
    return int(re.search(pattern, text)[1].replace(",", ""))


def test_teams_need_the_questions_with_which_the_exact_test_has_its_power():
    prices = ("--input-price", 1, "--output-price", 2)
    output = plan("teams", "--difference", 0.3, "--disagreement", 0.2, "-T", "rounds=1", *prices)
    questions = number(r"need ([\d,]+)", output)

    def power(size):
        # The better team alone is right on 32.5% of the questions, and the other on 2.5%.
        return sum(
            multinomial.pmf([wins, losses, size - wins - losses], size, [0.325, 0.025, 0.65])
            for wins in range(size + 1)
            for losses in range(min(wins, size - wins + 1))
            if 2 * binom.cdf(losses, wins + losses, 0.5) <= 0.05
        )

    assert power(questions - 1) < 0.8 <= power(questions)
    assert number(r"Calls: +([\d,]+)", output) == questions * 2 * 6 and "Price:" in output


def test_a_pilot_gives_its_own_disagreement_and_cost(tmp_path):
    for team, letter in (("none", "A"), ("same", "B")):
        task = team_debate(team=team, agents=1, rounds=0, dataset="practice", questions=12)
        log = record(task, stand_in(lambda call, x=letter: vote(x), name="pilot"), tmp_path)
    differing = np.mean([sample.target in "AB" for sample in log.samples])
    output = plan("teams", tmp_path / "logs", "--difference", 0.1)
    assert f"right on {differing:.0%} of 12 questions" in output and "Assumes" not in output
    assert number(r"Calls: +([\d,]+)", output) == 2 * number(r"need ([\d,]+)", output)
    assert "two teams that debated the same" in plan("teams", log.location, "--difference", 0.1)


def test_personas_are_planned_from_a_pilot_or_from_assumptions(tmp_path):
    instrument = made_up_instrument(facets=1)
    model = stand_in(steady(instrument, noise=0.5), temperature=0.7)
    for persona in ("E+", "E-"):
        task = big_five(persona=persona, instrument=instrument, context="battery")
        record(task, model, tmp_path, epochs=3)
    output = plan("personas", tmp_path / "logs", "--difference", 1.5)
    assert number(r"Calls: +(\d+)", output) == 2 * number(r"need --epochs (\d+)", output)
    assert "Neuroticism: 4 items" in output
    output = plan("personas", "--difference", 0.3)
    assert number(r"Calls: +([\d,]+)", output) == 240 * number(r"need --epochs (\d+)", output)
    assert "longer instrument" in plan("personas", "--difference", 0.1, "--item-sd", 1)


def test_a_pilots_noise_is_split_into_its_sources():
    random = np.random.default_rng(0)
    first, second = random.normal(0, 0.5, (2, 200, 400)) + random.normal(0, 0.2, (2, 200, 1))
    noise = sizes.measured_noise(first + random.normal(0, 0.3, 400), second)
    assert noise[:4] == pytest.approx((400, 0.3, 0.5, 0.2), abs=0.02)


def test_studies_of_the_planned_epochs_have_the_promised_power():
    measure = planned_personas(0.5, sizes.Noise(8, 0.2, 0.4, 0.3))
    assert measure(np.random.default_rng(0), 300) == pytest.approx(0.82, abs=0.07)


def test_unclear_plans_are_refused(tmp_path):
    assert "write 5 points as 0.05" in plan("teams", "--difference", 5)
    assert "not both" in plan("teams", tmp_path, "--difference", 0.1, "--disagreement", 0.2)
    assert 'no -T "round"' in plan("teams", "--difference", 0.1, "-T", "round=1")
