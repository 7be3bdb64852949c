"""Personas that stand out in a debate, and the figures on its codes."""

import re

import numpy as np
from inspect_persona._coding.measures import influence_rows, rate_rows

from error_rate_cases.case import COVERAGE, FALSE_POSITIVES, Case, rate, recorded
from inspect_persona._coding.influence import chances, persona_rows
from inspect_persona._coding.run import Chance, Code, Coding, CodingRecord, SampledTurn
from inspect_persona._debate.record import DebateRecord, Turn, Vote
from inspect_persona._rating.check import kappa
from inspect_persona._stats.estimates import ALPHA
from inspect_persona._stats.significance import with_holm

PERSONAS = ("first", "second", "third")


def debate_of(question, answers, target="A", personas=PERSONAS):
    """A record in the first release's form, from each round's answers by agent."""
    return DebateRecord(
        epoch=1,
        team="team",
        run=1,
        question=str(question),
        target=target,
        settings={"agents": len(personas), "rounds": len(answers) - 1},
        turns=[
            Turn(round=round, agent=agent + 1, persona=personas[agent], model="m", answer=answer)
            for round, own in enumerate(answers)
            for agent, answer in enumerate(own)
        ],
        votes=[Vote(round=round, tally={}) for round in range(len(answers))],
        complete=True,
    )


def plain_vote(reply):
    """The last letter that a reply names, as in "(B)". This uses no reader of ours."""
    letters = re.findall(r"\b([A-D])\)", reply)
    return letters[-1] if letters else None


def _standouts(rows):
    return [row for row in with_holm(persona_rows(rows)) if row["p_adjusted"] <= ALPHA]


def _at_random(random, held, agent):
    return "ABCD"[random.integers(4)] if random.random() < 0.4 else held[agent]


def _to_truth_or_crowd(random, held, agent):
    """Whoever spoke, a wrong agent may find the right answer, and any may copy a peer."""
    draw = random.random()
    return "A" if draw < 0.25 else held[random.integers(3)] if draw < 0.7 else held[agent]


def _to_the_first(random, held, agent):
    return held[0] if random.random() < 0.4 else _at_random(random, held, agent)


def _simulated(random, move, questions, skills=(0.5, 0.5, 0.5)):
    rows = []
    for question in range(questions):
        ease = random.uniform(-0.2, 0.2)
        held = [["A" if random.random() < s + ease else "BCD"[random.integers(3)] for s in skills]]
        for _ in range(3):
            held.append([move(random, held[-1], agent) for agent in range(3)])
        rows += chances(debate_of(question, held))
    return rows


def any_stands_out(random, **options):
    return bool(_standouts(_simulated(random, **options)))


def leader_is_found(random):
    found = _standouts(_simulated(random, _to_the_first, 100))
    return any(r["persona"] == "first" and r["side"] == "speaker" for r in found)


def any_stands_out_in_recorded_debates(random):
    """Real debates between copies of one model, with the personas' names dealt at random."""
    debates, rows = recorded("debates_gpt-3.5-turbo.jsonl"), []
    for index in random.choice(len(debates), 200, replace=False):
        row = debates[index]
        if "votes" not in row:
            row["votes"] = [list(map(plain_vote, own)) for own in zip(*row["replies"], strict=True)]
        names = random.permutation(PERSONAS).tolist()
        rows += chances(debate_of(row["question"], row["votes"], row["answer"], names))
    return bool(_standouts(rows))


def _coded(random, turns, questions, shares):
    """Codes that cluster by question, and are commoner in right turns, which are followed more."""
    leanings = {code: random.beta(3 * p, 3 * (1 - p), questions) for code, p in shares.items()}
    records = []
    for question in random.integers(questions, size=turns):
        is_right = random.random() < 0.5
        codes = [
            Code(code=code, quote="", verified=True)
            for code, own in leanings.items()
            if random.random()
            < own[question] + (is_right - 0.5) * min(own[question], 1 - own[question])
        ]
        chance = Chance(
            speaker_was="right" if is_right else "wrong",
            listener_was="wrong",
            chance=1,
            followed=random.random() < 0.3 + 0.4 * is_right,
        )
        turn = SampledTurn.model_construct(question=str(question), persona="", chances=[chance])
        coding = Coding(codes=codes, text="", model="")
        records.append(CodingRecord.model_construct(turn=turn, codebook=shares, coding=coding))
    return records


def rates_are_covered(random, turns, questions):
    shares = {"rare": 0.05, "usual": 0.2, "common": 0.5}
    rows = rate_rows(_coded(random, turns, questions, shares))
    return [row["ci_low"] <= shares[row["code"]] <= row["ci_high"] for row in rows]


def any_code_goes_with_following(random):
    shares = {f"code{n}": share for n, share in enumerate([0.05, 0.1, 0.3, 0.5] * 2)}
    rows = with_holm(influence_rows(_coded(random, 100, 50, shares)))
    return any(row["p_adjusted"] <= ALPHA for row in rows)


def kappa_is_covered(random):
    """Two coders of 100 turns, who give a code equally often and agree to a known degree."""
    share, truth = random.choice([0.05, 0.2, 0.5]), random.choice([0.2, 0.6, 0.9])
    apart = share * (1 - share) * (1 - truth)
    counts = random.multinomial(100, [share - apart, apart, apart, 1 - share - apart])
    found = kappa(np.repeat([1, 1, 0, 0], counts), np.repeat([1, 0, 1, 0], counts))
    return [] if np.isnan(found.value) else found.low <= truth <= found.high


def _null(name, trial, quick=0, **options):
    return Case(
        f"A persona stands out: {name}",
        "false positives",
        FALSE_POSITIVES,
        rate(trial, **options),
        300,
        quick,
    )


CASES = [
    _null("random changes, 20 questions", any_stands_out, move=_at_random, questions=20),
    _null("random changes, 100 questions", any_stands_out, 20, move=_at_random, questions=100),
    _null(
        "one is only more often right, 100 questions",
        any_stands_out,
        move=_to_truth_or_crowd,
        questions=100,
        skills=(0.8, 0.4, 0.4),
    ),
    _null("names dealt at random, 200 recorded debates", any_stands_out_in_recorded_debates),
    Case(
        "A speaker who is copied 40% of the time, 100 questions",
        "power",
        (0.8, 1),
        rate(leader_is_found),
        100,
        5,
    ),
    Case(
        "A code's rate, 25 turns of 50 questions",
        "coverage",
        COVERAGE,
        rate(rates_are_covered, turns=25, questions=50),
        500,
        0,
    ),
    Case(
        "A code's rate, 100 turns of 20 questions",
        "coverage",
        COVERAGE,
        rate(rates_are_covered, turns=100, questions=20),
        500,
        30,
    ),
    Case(
        "A code goes with being followed: only with being right, 100 turns",
        "false positives",
        FALSE_POSITIVES,
        rate(any_code_goes_with_following),
        300,
        15,
    ),
    Case("Kappa with a person, 100 turns", "coverage", COVERAGE, rate(kappa_is_covered)),
]
