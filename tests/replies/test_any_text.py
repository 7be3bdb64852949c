"""Thinking blocks, and text that no model should write."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inspect_persona.replies import read_battery, read_option, read_vote, without_thinking

OPTIONS = {"A": "Agree", "B": "Neither Agree Nor Disagree", "C": "Disagree"}
DIGITS = dict(zip("123", OPTIONS.values(), strict=True))
PIECES = [
    *"{}[]()\"'\\:,.|-*_ \nABab12²٣İſ\x00\ud800⟦",
    *['"answer"', '{"answer": ', "Answer: ", "Agree", " or ", "not ", "1. ", "(a) ", "</think>"],
]


@pytest.mark.parametrize(
    ("reply", "rest"),
    [
        ("<think>A</think>\n\nB", "B"),
        ("B <Thinking>or A", "B"),
        ("A, perhaps.</think>B", "B"),
        ("B<think>A</think> it is<think>C</think>.", "B it is."),
        ("<think>I am in a <think> block.</think>B", "B"),
        ("<thinking>A<reflection>C</reflection>D</thinking>B", "B"),
        ("<think>A<analysis>C</think>B", "B"),
        ("<seed:think>A</seed:think>B", "B"),
        ("[THINK]A[/THINK]B", "B"),
        ("◁think▷A◁/think▷B", "B"),
        ("<|begin_of_thought|>A<|end_of_thought|>B", "B"),
        ("<|channel|>analysis<|message|>A<|end|><|channel|>final<|message|>B", "B"),
        ("I think x < y and <b>B</b>", "I think x < y and <b>B</b>"),
    ],
)
def test_thinking_is_removed(reply, rest):
    assert without_thinking(reply) == rest


def check_readings(reply, choices=("2", "Agree", "")):
    for labels, readings in [
        (OPTIONS, [read_option(reply, OPTIONS), *read_battery(reply, OPTIONS, 2)]),
        (DIGITS, [read_option(reply, DIGITS), *read_battery(reply, DIGITS, 2)]),
        ("ABC", [read_vote(reply, choices)]),
    ]:
        for reading in readings:
            assert reading.label in list(labels) if reading.reason is None else not reading.label


texts = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


@settings(max_examples=120, derandomize=True, database=None, deadline=None)
@given(texts, st.lists(texts, min_size=2, max_size=3))
def test_any_text_gives_a_label_or_a_reason(reply, choices):
    check_readings(reply, choices)


@pytest.mark.parametrize("piece", ["{", "[", '"', "\\", " ", "9", "answer:", '{"a":', '["a",['])
def test_repeated_pieces_raise_nothing(piece):
    check_readings("{" + piece * (6000 // len(piece)) + "}")


def test_an_answer_survives_long_padding():
    padding = "It all depends on the day. " * 2000
    assert read_option(f"{padding}Answer: C. {padding}", OPTIONS).label == "C"
