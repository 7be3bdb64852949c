"""Counting calls and tokens from the text of prompts, without a model."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

CHARACTERS_PER_TOKEN = 4
TOKENS_PER_MESSAGE = 4
ANSWER_TOKENS = 2
TURN_TOKENS = 150
# A guess for each call, since models and efforts differ many times over.
REASONING_TOKENS = 500


@dataclass(frozen=True)
class Cost:
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(*(vars(self)[name] + count for name, count in vars(other).items()))

    def __mul__(self, times: int) -> "Cost":
        return Cost(*(count * times for count in vars(self).values()))


def total_cost(costs: Iterable[Cost]) -> Cost:
    return sum(costs, Cost())


def message_tokens(text: str) -> int:
    return math.ceil(len(text) / CHARACTERS_PER_TOKEN) + TOKENS_PER_MESSAGE if text else 0
