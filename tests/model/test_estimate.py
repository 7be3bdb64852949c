"""What an estimate adds for reasoning and for writing to a prompt cache."""

import pytest

from inspect_persona._core.cost import Cost
from inspect_persona._estimate import describe_costs

PLAN = [(Cost(calls=1000, input_tokens=1_000_000, output_tokens=2000),) * 2]


@pytest.mark.parametrize(
    ("options", "written", "price"),
    [
        ({"models": ["openai/gpt-4o"]}, "2,000", "2.02"),
        ({"models": ["openai/gpt-5"]}, "502,000", "7.02"),
        ({"models": ["openai-api/lab/gpt-5"]}, "502,000", "7.02"),
        ({"models": ["openai/o3", "openai/gpt-4o"], "times": 2}, "504,000", "9.04"),
        ({"models": ["openai/gpt-5"], "reasoning_effort": "none"}, "2,000", "2.02"),
        ({"models": ["ollama/unknown"], "reasoning_effort": "high"}, "502,000", "7.02"),
        ({"reasoning_tokens": 100}, "102,000", "3.02"),
        ({"models": ["anthropic/claude-sonnet-4-5"]}, "2,000", "2.02 to 2.52"),
    ],
)
def test_reasoning_and_cache_writes_are_counted(options, written, price):
    said = describe_costs(PLAN, prices=(2, 10), **options)
    assert f"Output tokens:  about {written}\nPrice:          about {price}\n" in said


def test_without_a_model_it_gives_the_figures_of_one_that_reasons_too():
    said = describe_costs(PLAN, prices=(2, 10))
    assert "about 502,000 output tokens instead, for a price of about 7.02" in said
