"""The calls and tokens that debates will take."""

from collections.abc import Iterable, Sequence
from functools import cache

from inspect_ai.dataset import Sample

from inspect_persona._core.cost import (
    CHARACTERS_PER_TOKEN,
    TURN_TOKENS,
    Cost,
    message_tokens,
    total_cost,
)
from inspect_persona._debate import parts
from inspect_persona._debate.record import Turn
from inspect_persona._debate.rules import Rules
from inspect_persona._questionnaire.messages import sessions_cost

# How many rounds, the first answers included, must pass before a rule can end a debate.
_SOONEST = {"never": None, "stable": 2}


def cost_range(
    rules: Rules, samples: Iterable[Sample], reply_tokens: int | None
) -> tuple[Cost, Cost]:
    """The cost if every debate stops at its first chance, and if none stops early."""
    ends = cache(lambda choices: _without_question(rules, choices, reply_tokens or TURN_TOKENS))
    least, most = Cost(), Cost()
    before = _probes(rules, range(len(rules.team.agents)), 0)
    for sample in samples:
        choices = sample.choices or []
        opening = message_tokens(rules.prompts(choices).opening(str(sample.input)))
        low, high = (cost + Cost(0, cost.calls * opening) for cost in ends(len(choices)))
        least, most = least + before + low, most + before + high
    return least, most


def _without_question(rules: Rules, choices: int, reply_tokens: int) -> tuple[Cost, Cost]:
    """The least and the most for one debate, less the opening message that every call holds."""
    words, reply = rules.prompts([""] * choices), "x" * reply_tokens * CHARACTERS_PER_TOKEN
    answer = None if rules.answers == "open" else "A"
    turn = Turn(round=0, agent=1, persona="", model="", answer=answer, text=reply)
    shared = parts.function_of(rules.share, parts.SHARES)(turn)
    remembered = parts.function_of(rules.memory, parts.MEMORIES)
    agents = range(len(rules.team.agents))

    def call(agent: int, round: int) -> Cost:
        review = words.review(dict.fromkeys(rules.heard_by(agent + 1), shared), None)
        exchanges = len(remembered([(None, None)] * round)) if round else 0
        system = message_tokens(rules.system_prompts[agent][min(round, rules.rounds)])
        growth = message_tokens(reply) + message_tokens(review)
        return Cost(1, system + exchanges * growth, reply_tokens)

    def probe_after(agent: int, round: int) -> Cost:
        probe = _probes(rules, [agent], round)
        system = message_tokens(rules.system_prompts[agent][round])
        conversation = call(agent, round).input_tokens - system + message_tokens(reply)
        return probe + Cost(0, probe.calls * conversation)

    def debate(rounds: int, speakers: Sequence[int] = agents) -> Cost:
        return total_cost(
            [call(agent, round) for agent in speakers for round in range(rounds)]
            + [probe_after(agent, rounds - 1) for agent in speakers]
        )

    def decided(rounds: int) -> Cost:
        cost = debate(rounds)
        if rules.decision == "judge":
            return cost + Cost(
                1, message_tokens(words.for_judge("", [reply] * len(agents))), reply_tokens
            )
        return cost + call(0, rounds) if rules.decision == "writer" else cost

    whole = rules.rounds + 1
    if rules.protocol == "lean":
        return debate(1, [seat - 1 for seat in parts.OPENING_SEATS]), decided(whole)
    return decided(min(_SOONEST.get(rules.stop, 1) or whole, whole)), decided(whole)


def _probes(rules: Rules, agents: Iterable[int], round: int) -> Cost:
    """The cost of probing some agents, without their conversations."""
    return sessions_cost((rules.probe_session(each, round) for each in agents if rules.probe), None)
