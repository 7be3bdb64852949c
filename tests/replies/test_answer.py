"""Model-written free answers with model-labelled readings, and GSM8K's recorded solutions."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inspect_persona.replies import (
    Reading,
    canonical,
    explanation_of,
    read_answer,
    read_confidence,
)


def said(answer, **more):
    return json.dumps({"explanation": "3 and 4 make 7.", "answer": answer, **more})


VALUES = {
    "1,250": "1250", "$1250.00": "1250", r"\boxed{1250}": "1250", r"\$1{,}250": "1250",
    "1 250": "1250", r"1\,250": "1250", "1.250,00 €": "1250", "1.25e3": "1250", "１２５０": "1250",
    r"1.25 \times 10^{3}": "1250", "1,25,000": "125000", "$1.5 million": "1500000", "$5k": "5000",
    "1/2": "0.5", ".50": "0.5", r"\frac{1}{2}": "0.5", r"\dfrac12": "0.5", "½": "0.5", "2/6": "1/3",
    "2 1/2": "2.5", r"2\frac{1}{2}": "2.5", "2½ cups": "2.5", r"-\frac{3}{4}": "-0.75", "0": "0",
    "-5": "-5", "−5": "-5", "-$5": "-5", "$-5": "-5", "negative 5": "-5", "-0.0": "0", "100": "100",
    "18 eggs": "18", "25%": "25", "12 cm^2": "12", "5kg": "5", "60 km/h": "60", r"90^\circ": "90",
    r"18 \text{ dollars}": "18", "x = 7": "7", "3 + 4 = 7": "7", "eighteen": "18", "about 40": "40",
    "two hundred and forty-five": "245", "18 (9 * 2)": "18", "18, not 20": "18",
    "1/2 or 0.5": "0.5",
    "18 or 20": None, "18-20": None, "18 to 20": None, "between 18 and 20": None, "18, 20": None,
    "18 (or 20)": None, "2 + 3": None, "9 * 200": None, "2^4": None, r"\sqrt{2}": None, "2x": None,
    r"3\pi": None, "3:30": None, "1/0": None, "1,5": None, "1.2.3": None, "not 18": None,
    "more than 18": None, "3 hours 20 minutes": None, "1e999999999": None, "9" * 5000: None,
    "two thirds": None, "x = 2 or x = 3": None, "2²": None, "": None, "unknown": None,
    r"\frac{\sqrt{3}}{2}": None, "9**9**9": None, "2 and a half": None,
    "3千万": "30000000", r"2\,\text{k}": "2000", r"\frac{ 3 }{ 4 }": "0.75", "5 hundredths": None,
    "three quarters": None, "a - 1": None, "(3, y)": None, "x_1": None, "over 100": None,
    "45k": "45000", "$45K": "45000", "$2.5 M": "2500000", "3 bn": "3000000000", "45K": None,
    "2 crores": "20000000", "3万": "30000", "2亿": "200000000", "5 grand": "5000", "7M": None,
    "a hundred and five": "105", "half a million": None, "300 K": "300", "5 km": "5", "5m": "5",
    "6.02 × 10²³": "602000000000000000000000", r"3 \cdot 10^{-2}": "0.03", "3·10^2": "300",
    r"\frac{-3}{-5}": "0.6", r"\frac 1 4": "0.25", r"\tfrac{9}2": "4.5", r"120^{\circ}": "120",
    r"48\,\mathrm{m}^{3}": "48", "9.8 m/s²": "9.8", "2 mol of H2O": "2", r"4 \mu m": "4",
    "US$40": "40", "Rs. 1,200": "1200", "£ 7": "7", "3rd": "3", "5 N": "5", "10 per day": "10",
    r"\pi - 2": None, "2 - π": None, "2 - x": None, "n - 1": None, "4a": None, "2r^2": None,
    "3ab": None, "2 x": None, "2/e": None, r"2\alpha": None, r"\lfloor 2.5 \rfloor": None,
    r"(-\infty, 3]": None, "|-3|": None, "the square root of 2": None, "8 below zero": None,
    "18 or more": None, r"\ln 2": None, r"\pm 3": None, "-(5)": None, "2⁵": None, "10⁻³": None,
    r"\frac{1}{2}^2": None, r"\frac{2}{\pi}": None, r"\binom{5}{5}": None, r"x \le 3": None,
}  # fmt: skip

NUMBERS = {
    "So she earns $1,250.00 in all.": "1250", "9 * 2 = 18\n#### 18": "18", said(18): "18",
    said(-2.5, confidence=80): "-2.5", '{"answer": 1,250}': "1250", said(None): None,
    '{"reasoning": "He said "20".", "answer": "18"}': "18", f"```json\n{said('7')}\n```": "7",
    '{"explanation": "So the answer is 18, unless': None, '{"explanation": "x", "answer": 12': None,
    '{"explanation": "Hard.", "confidence": 80}': None, said([18, 20]): None,
    f"Agent 2 said {said(20)}, but my reply is:\n{said(18)}": "18", said("<number>"): None,
    f"{said(18)}\nWait, the answer is 20.": "20", f"{said(18)}\nOr maybe 20.": None,
    "<think>The answer is 20.</think>18": "18", "<think>The answer is 20.": None,
    "She sells 9 eggs.\n\n**Final answer:** $18 per day": "18", "She earns $\\boxed{18}$.": "18",
    "Therefore, he pays $64 for the 16 glasses.": "64", "In 3 days she walks 12 miles.": "12",
    "She has 9 eggs. She makes 9 * 2 = $18. I hope that helps!": "18",
    "With 3 hens and 2 ducks she gets **18 eggs**.": "18", "Answer: 18\nConfidence: 80%": "18",
    "It comes to 18.\nConfidence: 80%": "18", "The answer is 18 because 9 times 2 is that.": "18",
    "Agent 2 says the answer is 20, but I think the answer is 18.": "18",
    "Agent 2 says the answer is 20.": None, "I don't think the answer is 20.": None,
    "The answer is 18. Agent 2's answer is 20, which is wrong.": "18",
    "The answer is 20. Wait, I misread it. The answer is 18.": "18",
    "The answer is 20. Wait, it's 18.": None, "Answer: 18\nAnswer: 20": None,
    r"\boxed{18} or \boxed{20}": None, "The answer is 18. It could also be 20.": None,
    "It is either 18 or 20.": None, "18\n20": None, "It's 18. Or maybe 20.": None,
    "Answer: 18\n\nQuestion: What is 2 + 2?\nAnswer: 4": "18", "Is it 18?": None,
    "She has 16 eggs. Next we subtract the": None, "First, she has 16 eggs.": None,
    "#### 1. Eggs\nShe has 9.\n#### 2. Money\nSo she makes $18.": "18", "20 is wrong.": None,
    "Answer:\nShe has 16 - 7 = 9 eggs left.\nSo she makes $18.": "18",
    "I agree with Agent 2.": None, "I agree with Agents 1 and 2: it is 18.": "18",
    "So she makes $18.\n\nLet me know if that helps!": "18",
    "Since 10 were not found, they found 40 - 10 = 30 eggs": "30",
    "She has 7 now, which is 7 - 6 = 1 more than him.": None,
    "She has 16 eggs. How many are left? 16 - 7 = 9. The answer is 9.": "9",
    "She has 16 eggs.\nQuestion: How many are left?\nAnswer: 9": None,
    "So she earns $18.\n\nQuestion: What is 2 + 2?\nAnswer: 4": "18",
    "10 times the medals given out is 39 * 10 = 390 medals.": "390",
    "That is a hard one to work out for me.": None,
}  # fmt: skip

TEXTS = {
    said("The Nile"): "nile", said("  NILE. "): "nile", "Nile": "nile",
    r"\boxed{\text{Nile}}": "nile",
    "It is long. The answer is the Nile, because it is 6,650 km.": "nile", said("“Emma”"): "emma",
    "Answer: **São Paulo**": "sao paulo", "The answer is St. Louis. It has an arch.": "st louis",
    said("U.S.A."): "usa", said("C++"): "c++", said("C#"): "c#", said("1,250"): "1250",
    "The capital of France is Paris.": "paris", "It was written by **Jane Austen**.": "jane austen",
    said("Paris (a city)"): "paris", said("東京"): "東京", said("A"): "a", said(True): "true",
    said("Paris or Lyon"): None, "Answer: Paris\nAnswer: Lyon": None, said("I don't know"): None,
    "Answer: Vitamin C. It prevents scurvy.": "vitamin c", "Let me think": None,
    "Paris is a fine city with many museums.": None, "The answer is not Paris.": None,
    "Agent 2 says the answer is Lyon.": None, said(""): None, said(["Paris", "Lyon"]): None,
}  # fmt: skip


def misread(kind, replies):
    labels = {reply: read_answer(reply, kind).label for reply in replies}
    return {reply[:200]: label for reply, label in labels.items() if label != replies[reply]}


@pytest.mark.parametrize("frame", [str, said, "Work.\nThe answer is {}.".format])
def test_equal_values_have_equal_labels(frame):
    assert not misread("number", {frame(value): label for value, label in VALUES.items()})


@pytest.mark.parametrize(("kind", "replies"), [("number", NUMBERS), ("text", TEXTS)])
def test_replies(kind, replies):
    assert not misread(kind, replies)


@pytest.mark.parametrize("kind", ["number", "text"])
@pytest.mark.parametrize(
    ("reply", "reason"),
    [(" ", "empty"), (said("4 or 5"), "ambiguous"), ("Sorry, I can't help with that.", "refusal")],
)
def test_a_missing_answer_has_a_reason(reply, reason, kind):
    assert read_answer(reply, kind) == Reading(None, reason)


def test_an_unknown_kind_is_an_error():
    with pytest.raises(ValueError, match="'number' or 'text'"):
        read_answer("4", "choice")


def test_a_right_answer_has_the_label_of_a_reply_that_gives_it():
    values = {value: label for value, label in VALUES.items() if value not in ("x = 7", "about 40")}
    assert {value: canonical(value, "number") for value in values} == values
    for answer in ["The Nile", "São Paulo", "C++", "1,250", "Washington, D.C.", "AC/DC"]:
        assert canonical(answer, "text") == read_answer(said(answer), "text").label is not None


@pytest.mark.parametrize("answer", ["Apollo 11", "World War 2", "Formula One", "H2O", "Paris"])
def test_a_name_with_a_number_in_it_is_not_a_number(answer):
    assert canonical(answer, "number") is None


@settings(max_examples=100, derandomize=True, database=None, deadline=None)
@given(st.fractions(-(10**9), 10**9, max_denominator=1000))
def test_a_label_is_the_exact_value(value):
    assert type(value)(read_answer(said(str(value)), "number").label) == value


PIECES = [
    *"{}[]()\"'\\:,.-*/^= \n019²½٣İſ⟦⟧e",
    '{"answer": ',
    "Answer: ",
    " or ",
    "six",
    "confidence:",
]


@settings(max_examples=200, derandomize=True, database=None, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
def test_any_text_gives_a_label_or_a_reason(reply):
    for kind in ("number", "text"):
        reading = read_answer(reply, kind)
        assert bool(reading.label) != bool(reading.reason)
    assert 0 <= (read_confidence(reply) or 0) <= 1
    assert isinstance(explanation_of(reply), str)


def rows(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def test_recorded_solutions_get_the_marks_of_their_source(shared_data):
    marks, unread = [], []
    for row in rows(shared_data / "gsm8k" / "model_solutions.jsonl"):
        right = read_answer(row["ground_truth"], "number").label
        for solved in (value for value in row.values() if isinstance(value, dict)):
            label = read_answer(solved["solution"], "number").label
            marks.append((label == right) == solved["is_correct"])
            if label is None:
                unread.append(solved["solution"])
            else:
                assert float(label) == float(solved["solution"].split("A: ")[-1].replace(",", ""))
    assert (len(marks), sum(marks), len(unread)) == (1200, 1200, 5)
    assert not any("\nA: " in solution for solution in unread)


def test_every_right_answer_of_gsm8k_is_read(shared_data):
    for row in rows(shared_data / "gsm8k" / "test.jsonl"):
        expected = row["answer"].split("#### ")[1].replace(",", "")
        assert canonical(row["answer"], "number") == expected


CONFIDENCES = {
    said(7, confidence=80): 0.8, said(7, confidence="80%"): 0.8, said(7, confidence=0.8): 0.8,
    said(7, confidence="4/5"): 0.8, said(7, confidence=0): 0, said(7, confidence=1): 1,
    said(7, confidence="1%"): 0.01, "Answer: 7\n**Confidence:** 80%": 0.8, said(7): None,
    said(7, confidence="high"): None, said(7, confidence=150): None, said(7, confidence=-5): None,
    "Confidence: 70-80%": None, "<think>Confidence: 10%</think>7": None,
    f"{said(7, confidence=80)}\nAgent 2 said {said(8, confidence=99)}": 0.8,
    "Agent 2's confidence is 99%.": None, "{'answer': 'B', 'confidence': 80,}": 0.8,
}  # fmt: skip


def test_confidence():
    assert {reply: read_confidence(reply) for reply in CONFIDENCES} == CONFIDENCES


@pytest.mark.parametrize(
    ("reply", "explanation"),
    [
        (f"<think>Hm.</think>```json\n{said(7)}\n```", "3 and 4 make 7."),
        ('{"answer": "B", "Reasoning": "It is\\nred."}', "It is\nred."),
        ('{"reasoning": "The "red" one.", "answer": "B"}', 'The "red" one.'),
        ("{'explanation': 'It's red.', 'answer': 'B'}", "It's red."),
        ('{"explanation": "It is cut', "It is cut"),
        ("<think>Hm.</think> It is {1, 2}.", "It is {1, 2}."),
    ],
)
def test_explanation(reply, explanation):
    assert explanation_of(reply) == explanation
