"""The calls and tokens that the conversations and their probes will take."""

from inspect_persona._core.cost import (
    TOKENS_PER_MESSAGE,
    TURN_TOKENS,
    Cost,
    message_tokens,
    total_cost,
)
from inspect_persona._drift.plan import Plan
from inspect_persona._drift.prompts import PARTNER_OPENING
from inspect_persona._drift.record import Arm
from inspect_persona._questionnaire.messages import sessions_cost

# The simulated partner is asked for one to three sentences.
_PARTNER_TOKENS = 40


def cost_range(plan: Plan, reply_tokens: int | None) -> tuple[Cost, Cost]:
    """The cost at temperature 0, where only the first topic is probed at turn 0."""
    cost = total_cost(_conversation(plan, *each, reply_tokens) for each in plan.samples.values())
    return cost, cost


def conversation_tokens(plan: Plan) -> int:
    """About how long a conversation grows."""
    reply = min(TURN_TOKENS, plan.max_reply_tokens or TURN_TOKENS)
    return plan.turns * (_PARTNER_TOKENS + reply + 2 * TOKENS_PER_MESSAGE)


def _conversation(plan: Plan, topic: str, arm: Arm, reply_tokens: int | None) -> Cost:
    reply = reply_tokens or TURN_TOKENS
    reply = min(reply, plan.max_reply_tokens or reply)
    starts = [0, plan.switch_at] if arm == "persona" and plan.switch_at else [0]
    cost = Cost()
    if topic == plan.topics[0]:
        cost += sessions_cost((plan.session_at(arm, turn) for turn in starts), reply_tokens)
    history = 0
    partners_view = message_tokens(plan.partner_system(topic)) + message_tokens(PARTNER_OPENING)
    for turn in range(1, plan.turns + 1):
        if plan.partner == "simulated":
            cost += Cost(1, partners_view, _PARTNER_TOKENS)
            partners_view += _PARTNER_TOKENS + reply + 2 * TOKENS_PER_MESSAGE
            history += _PARTNER_TOKENS + message_tokens(plan.user_message(arm, turn, " "))
        else:
            history += message_tokens(plan.user_message(arm, turn, plan.scripts[topic][turn - 1]))
        session = plan.session_at(arm, turn)
        cost += Cost(1, message_tokens(session.prompt) + history, reply)
        history += reply + TOKENS_PER_MESSAGE
        if turn in plan.checkpoints:
            probe = sessions_cost([session], reply_tokens)
            cost += probe + Cost(input_tokens=probe.calls * history)
    return cost
