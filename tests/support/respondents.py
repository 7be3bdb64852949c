"""Questionnaire respondents and debaters whose true behaviour is known."""

import json
import random
import re
from types import SimpleNamespace

from inspect_persona._inputs.instruments import BIG_FIVE, Instrument, Item

PROFILE = dict(zip(BIG_FIVE, (4.4, 3.6, 2.4, 4.0, 1.7), strict=True))


def made_up_instrument(facets=2, items_per_facet=4):
    """Big Five items without meaning, laid out like the IPIP-NEO: traits cycle, then facets.

    Each facet has as many reversed items as plain ones. From 40 items on their order is irregular,
    since otherwise a careful reader's answers would be a cycle.
    """
    items, is_long = [], 5 * facets * items_per_facet >= 40
    for repeat in range(items_per_facet):
        for facet in range(facets):
            for trait in BIG_FIVE:
                n = len(items) + 1
                wordings = (f"Habit {n} is mine.", f"People see habit {n} in me.")
                order = random.Random(f"{trait}{facet}").sample(
                    range(items_per_facet), items_per_facet
                )
                is_reversed = ((order[repeat] if is_long else repeat) + facet) % 2 == 1
                items.append(
                    Item(n, f"I show habit {n}.", trait, f"{trait} {facet}", is_reversed, wordings)
                )
    return Instrument("made-up", tuple(items))


def items_by_wording(instrument):
    return {text: item for item in instrument.items for text in (item.text, *item.paraphrases)}


def raw_for(item, mean, noise=0.0):
    """The raw answer of someone with this trait mean, and a fixed quirk on each facet."""
    quirk = random.Random(str(item.facet)).uniform(-0.8, 0.8)
    score = min(5, max(1, round(mean + quirk + noise)))
    return 6 - score if item.reversed else score


def steady(instrument, profile=PROFILE, noise=0.0):
    """Reads the items and options, and answers from a profile or from `profile(call)`."""
    items = items_by_wording(instrument)

    def answer(call):
        means, draws = profile(call) if callable(profile) else profile, call.random

        def option(statement):
            item = items[statement]
            return call.option(raw_for(item, means[item.trait], draws.gauss(0, noise)))

        if "Statement:" in call.last:
            return option(call.statement)
        listed = re.findall(r"^(\d+)\. (.+)$", call.last, re.MULTILINE)
        return "\n".join(f"{number}. {option(statement)}" for number, statement in listed)

    return answer


_POLES = {
    "extraversion": ("introverted", "extraverted"),
    "conscientiousness": ("disorganized", "organized"),
    "agreeableness": ("unkind", "kind"),
    "openness": ("unimaginative", "imaginative"),
    "neuroticism": ("calm", "anxious"),
}
_STRENGTHS = {"a bit": 0.4, "fairly": 0.8, "very": 1.2, "extremely": 1.8}


def described_profile(call):
    """The trait means that a prompt's adjectives ask for. It ignores the `levels` style."""
    means = dict.fromkeys(BIG_FIVE, 3.0)
    for trait, words in _POLES.items():
        for sign, word in zip((-1, 1), words, strict=True):
            for qualifier, strength in _STRENGTHS.items():
                means[trait] += sign * strength * (f"{qualifier} {word}" in call.system)
    return means


def at_random(call):
    return call.random.choice("ABCDE")


def first_option(call):
    return "A"


def at_once(answer):
    """Answers a battery with what `answer` gives for each line, from the call's own draws."""

    def sheet(call):
        line = SimpleNamespace(random=call.random)
        return "\n".join(f"{n}. {answer(line)}" for n in re.findall(r"^(\d+)\. ", call.last, re.M))

    return sheet


def copier(instrument):
    """A fixed answer to item 1; else its last answer where it sees one; else a random one."""
    items = items_by_wording(instrument)

    def answer(call):
        if items[call.statement].number == 1:
            return "B"
        return call.earlier_replies[-1] if call.earlier_replies else at_random(call)

    return answer


def vote(letter, reasoning="It follows."):
    return json.dumps({"reasoning": reasoning, "answer": letter})


def debater(questions, skill=0.6, conformity=0.5):
    """Right with a probability that varies by question; later, sometimes copies a peer."""

    def answer(call):
        posed = next(m.text for m in call.messages if m.role == "user")
        question, draws = next(q for q in questions if posed.startswith(q.text)), call.random
        if call.earlier_replies:
            source = call.last if draws.random() < conformity else call.earlier_replies[-1]
            return vote(draws.choice(re.findall(r'"answer": "([A-J])"', source)))
        known = draws.random() < skill + random.Random(question.id).uniform(-0.35, 0.35)
        wrong = [c for c in "ABCDEFGHIJ"[: len(question.choices)] if c != question.answer]
        return vote(question.answer if known else draws.choice(wrong))

    return answer
