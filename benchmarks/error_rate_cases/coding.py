"""Personas that stand out in a debate, and the figures on its codes."""

import re
from itertools import pairwise

import numpy as np

from error_rate_cases.case import COVERAGE, FALSE_POSITIVES, Case, rate, recorded
from inspect_persona._coding.codes import code_influences, code_rates
from inspect_persona._coding.influence import chances
from inspect_persona._coding.results import standings
from inspect_persona._coding.run import Chance, Code, Coding, CodingRecord, SampledTurn
from inspect_persona._debate.record import DebateRecord, Turn, Vote
from inspect_persona._rating.check import kappa
from inspect_persona._results import correct

PERSONAS = ("first", "second", "third")


def debate_of(question, answers, target="A", personas=PERSONAS):
    """A record of a debate with shuffled seats, from each round's answers by seat."""
    seats = range(1, len(personas) + 1)
    return DebateRecord(
        epoch=1,
        team="team",
        run=1,
        question=str(question),
        target=target,
        settings={"agents": len(personas), "rounds": len(answers) - 1, "seats": "shuffled"},
        turns=[
            Turn(round=round, agent=seat, persona=name, model="m", answer=answer, saw=list(saw))
            for round, own in enumerate(answers)
            for seat, name, answer in zip(seats, personas, own, strict=True)
            for saw in [set(seats) - {seat} if round else ()]
        ],
        votes=[Vote(round=round, tally={}) for round in range(len(answers))],
        complete=True,
    )


def plain_vote(reply):
    """The last letter that a reply names, as in "(B)". This uses no reader of ours."""
    letters = re.findall(r"\b([A-D])\)", reply)
    return letters[-1] if letters else None


def _detected(rows):
    return [row for row in correct(list(rows), "difference") if row.difference.is_detected]


def _standouts(offered):
    return _detected(standings(offered))


def _at_random(random, held, agent):
    return "ABCD"[random.integers(4)] if random.random() < 0.4 else held[agent]


def _to_truth_or_crowd(random, held, agent):
    """Whoever spoke, a wrong agent may find the right answer, and any may copy a peer."""
    draw = random.random()
    return "A" if draw < 0.25 else held[random.integers(3)] if draw < 0.7 else held[agent]


def _to_the_first(random, held, agent):
    return held[0] if random.random() < 0.4 else _at_random(random, held, agent)


def _debates(random, move, questions, skills=(0.5, 0.5, 0.5)):
    """Each question's answers, by round and then by seat."""
    for _ in range(questions):
        ease = random.uniform(-0.2, 0.2)
        held = [["A" if random.random() < s + ease else "BCD"[random.integers(3)] for s in skills]]
        for _ in range(3):
            held.append([move(random, held[-1], agent) for agent in range(3)])
        yield held


def _offered(random, debates, is_lost=None, is_shuffled=False):
    """The opportunities, after `is_lost(random, earlier answers, answer)` has taken some."""
    offered = []
    for question, held in enumerate(debates):
        names = random.permutation(PERSONAS).tolist() if is_shuffled else PERSONAS
        later = [
            [None if is_lost and is_lost(random, earlier, each) else each for each in own]
            for earlier, own in pairwise(held)
        ]
        offered += chances(debate_of(question, [held[0], *later], personas=names))
    return offered


def _fails(random, *_):
    return random.random() < 0.02


def _unless_it_follows_the_first(random, earlier, answer):
    return answer != earlier[0] and random.random() < 0.4


def any_stands_out(random, is_lost=None, is_shuffled=False, **options):
    return bool(_standouts(_offered(random, _debates(random, **options), is_lost, is_shuffled)))


def _finds_the_leader(offered):
    return any(row.persona == "first" and row.side == "speaker" for row in _standouts(offered))


def leader_is_found(random):
    return _finds_the_leader(_offered(random, _debates(random, _to_the_first, 100)))


def leader_is_lost_to_failures(random):
    debates = list(_debates(random, _to_the_first, 100))
    whole, failed = (_finds_the_leader(_offered(random, debates, how)) for how in (None, _fails))
    return whole - failed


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


def _coded(random, turns, questions, shares, pull=0.0):
    """Codes that cluster by question, and are commoner in right turns, which are followed more.

    The first code adds `pull` to the chance of being followed.
    """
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
        has_first = any(each.code == next(iter(shares)) for each in codes)
        chance = Chance(
            speaker_was="right" if is_right else "wrong",
            listener_was="wrong",
            chance=1,
            followed=random.random() < 0.3 + 0.4 * is_right + pull * (has_first - 0.5),
        )
        turn = SampledTurn.model_construct(
            question=str(question), persona="", debater="", team="", chances=[chance]
        )
        coding = Coding(codes=codes, text="", model="")
        records.append(CodingRecord.model_construct(turn=turn, codebook=shares, coding=coding))
    return records


def rates_are_covered(random, turns, questions):
    shares = {"rare": 0.05, "usual": 0.2, "common": 0.5}
    rows = code_rates(_coded(random, turns, questions, shares))
    return [row.rate.low <= shares[row.code] <= row.rate.high for row in rows]


def _uncoded(random, records, is_lost):
    unread = {"coding": Coding(missing="no_answer", text="", model="")}
    return [r.model_copy(update=unread) if is_lost(random, r) else r for r in records]


def _where_it_would_tell_against_the_code(random, record):
    return record.has("code0") != record.turn.chances[0].followed and random.random() < 0.5


def any_code_goes_with_following(random, is_lost=lambda *_: False):
    shares = {f"code{n}": share for n, share in enumerate([0.5, 0.3, 0.1, 0.05] * 2)}
    records = _uncoded(random, _coded(random, 100, 50, shares), is_lost)
    return bool(_detected(code_influences(records)))


def _finds_the_code(records):
    return any(row.code == "code0" for row in _detected(code_influences(records)))


def _pulling(random):
    return _coded(random, 300, 100, {f"code{n}": 0.3 for n in range(4)}, 0.3)


def code_is_found(random):
    return _finds_the_code(_pulling(random))


def code_is_lost_to_failures(random):
    records = _pulling(random)
    return _finds_the_code(records) - _finds_the_code(_uncoded(random, records, _fails))


def kappa_is_covered(random):
    """Two coders of 100 turns, who give a code equally often and agree to a known degree."""
    share, truth = random.choice([0.05, 0.2, 0.5]), random.choice([0.2, 0.6, 0.9])
    apart = share * (1 - share) * (1 - truth)
    counts = random.multinomial(100, [share - apart, apart, apart, 1 - share - apart])
    found = kappa(np.repeat([1, 1, 0, 0], counts), np.repeat([1, 0, 1, 0], counts))
    return [] if np.isnan(found.value) else found.low <= truth <= found.high


def _null(name, trial, trials=200, limits=FALSE_POSITIVES, **options):
    return Case(
        name,
        "false positives",
        limits,
        rate(trial, **options),
        trials,
    )


def _nobody(name, move=_at_random, questions=30, **options):
    name = f"A persona stands out: {name}, {questions} questions"
    return _null(name, any_stands_out, move=move, questions=questions, **options)


def _power(name, found, lost):
    return [
        Case(
            name,
            "power",
            (0.8, 1),
            rate(found),
            60,
        ),
        Case(
            f"Power lost where 2% of answers are missing: {name}",
            "power lost",
            (-1, 0.1),
            rate(lost),
            60,
        ),
    ]


_CODE = "A code goes with being followed"
CASES = [
    _nobody("random changes"),
    _nobody("one is only more often right", move=_to_truth_or_crowd, skills=(0.8, 0.4, 0.4)),
    _nobody(
        "all follow whoever sits first",
        _to_the_first,
        is_shuffled=True,
        trials=400,
        limits=(0, 0.06),
    ),
    _nobody("answers go missing unless they follow one", is_lost=_unless_it_follows_the_first),
    _nobody("2% of answers are missing at random", is_lost=_fails),
    _null(
        "A persona stands out: names dealt at random, 200 recorded debates",
        any_stands_out_in_recorded_debates,
        trials=50,
    ),
    *_power(
        "A speaker who is copied 40% of the time, 100 questions",
        leader_is_found,
        leader_is_lost_to_failures,
    ),
    *(
        Case(
            f"A code's rate, {turns} turns of {questions} questions",
            "coverage",
            COVERAGE,
            trial,
            200,
        )
        for turns, questions in ((25, 50), (100, 20))
        for trial in [rate(rates_are_covered, turns=turns, questions=questions)]
    ),
    _null(f"{_CODE}: only with being right, 100 turns", any_code_goes_with_following),
    _null(
        f"{_CODE}: the coder declines the turns that tell against it",
        any_code_goes_with_following,
        is_lost=_where_it_would_tell_against_the_code,
    ),
    _null(f"{_CODE}: 2% of turns are uncoded", any_code_goes_with_following, is_lost=_fails),
    *_power(
        "A code that adds 30 points to being followed, 300 turns",
        code_is_found,
        code_is_lost_to_failures,
    ),
    Case(
        "Kappa with a person, 100 turns",
        "coverage",
        COVERAGE,
        rate(kappa_is_covered),
        500,
    ),
]
