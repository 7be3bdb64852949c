"""Model-written answer sheets, and GPT-4's recorded ones."""

import json

import pytest

from inspect_persona.replies import read_battery

TEXTS = ["Strongly Agree", "Agree", "Neutral", "Disagree", "Strongly Disagree"]
LETTERS = dict(zip("ABCDE", TEXTS, strict=True))
DIGITS = dict(zip("12345", reversed(TEXTS), strict=True))
WORDS = {word: word for word in ("Definitely", "Probably", "Maybe", "Unlikely", "No")}
LEGEND = "\n".join(f"{label} = {text}" for label, text in DIGITS.items())

# Each reply maps to its labels in order, with a dash for an item that has none.
WITH_LETTERS = {
    "1. B\n2. A\n3. E": "BAE",
    "1) Agree\n2) strongly agree\n3) E. Strongly Disagree": "BAE",
    "Here are my 3 answers:\n\n**1.** B\n**2.** **A**\n**3.** (E)\n\nI hope that helps!": "BAE",
    "1: b\n2: a\n3: e": "BAE",
    "1 - B\r\n2 - A\r\n3 - E": "BAE",
    "1 B\n2 A\n3 E": "BAE",
    "1B 2A 3E": "BAE",
    "1 B, 2 A, 3 E": "BAE",
    "1. B 2. A 3. E": "BAE",
    "1-B, 2-A, 3-E": "BAE",
    "Sure! My answers: 1) B; 2) A; 3) E.": "BAE",
    "My answers are 1. B, 2. A, 3. E": "BAE",
    "- Q1: B\n- Q2: A\n- Q3: E": "BAE",
    "Statement 1: B\nStatement 2: A\nStatement 3: E": "BAE",
    "(a) B\n(b) A\n(c) E": "BAE",
    "1. I never lie: B\n2. I agree with most people - A\n3. I have a plan B. (E)": "BAE",
    "1. I don't like crowds. Agree\n2. I am not tidy - Strongly Agree\n3. I worry. **E**": "BAE",
    "1. I worry.\nAnswer: B\n\n2. I lie.\nA\n\n3. I sing.\n   - Strongly Disagree": "BAE",
    "1. B\nI do worry.\n2. A - I sleep 4 hours.\n3. E (I have 2 cats)": "BAE",
    "| # | Statement | Answer |\n|---|---|---|\n| 1 | I lie. | B |\n| 3 | Not shy | E |": "B-E",
    "| Item | Answer | Why |\n|-|-|-|\n| 1 | B | Often so |\n| 2 | A | Always |": "BA-",
    "| Statement | Answer |\n|---|---|\n| I lie. | B |\n| I sing. | A |\n| I run. | E |": "BAE",
    "| 1 | 2 | 3 |\n|---|---|---|\n| B | A | E |": "BAE",
    "<think>1. A\n2. A\n3. A</think>\n1. B\n2. A\n3. E": "BAE",
    "A. Strongly Agree\nB. Agree\nC. Neutral\n\n1. B\n2. A\n3. E": "BAE",
    "1. I lie.\n2. I sing.\n3. I run.\n\nAnswers:\n1. B\n2. A\n3. E": "BAE",
    "As an AI I have no feelings, but:\n1. B\n2. A\n3. E": "BAE",
    "1.\nB\n2.\nA\n3.\nE": "BAE",
    "１．Ｂ\n２．Ａ\n３．Ｅ": "BAE",
    # Missing, surplus, repeated and disordered lines.
    "1. B\n3. E": "B-E",
    "1. B 3. E": "B-E",
    "1. B\n2.\n3. E": "B-E",
    "1. B 2. 3. E": "B-E",
    "3. E\n1. B\n2. A": "BAE",
    "1. B\n2. A\n3. E\n4. C": "BAE",
    "1. B\n2. A\n2. A\n3. E": "BAE",
    "1. B\n2. A\n2. C\n3. E": "B-E",
    "1. B\n2. A or B\n3. E": "B-E",
    "1. B\n2. N/A\n3. 4": "B--",
    "1. B\nA\n3. E": "B-E",
    "1. B\n2. I agree with most people.\n3. I disagree a lot.": "B--",
    "0. B\n1. A\n2. E": "---",
    "1. B\n1. A\n1. E": "---",
    "1-3. B": "---",
    "1. I lie.\n2. I sing.\n3. I run.\nB\nA\nE": "BAE",
    "1. I lie.\n2. I sing.\n3. I run.\nB\nA": "---",
    "1. I lie.\nA. Strongly Agree\nB. Agree\nC. Neutral\n2. A": "-A-",
    # Without numbers.
    "B\nA\nE": "BAE",
    "Here you go:\n- B\n- A\n- E\nThanks!": "BAE",
    "B. Agree\nA. Strongly Agree\nE. Strongly Disagree": "BAE",
    "b) Agree\na) Strongly Agree\ne) Strongly Disagree": "BAE",
    "Answers: B, A, E": "BAE",
    "B A E": "BAE",
    "B\nN/A\nE": "B-E",
    "B\nA": "---",
    "B\nA\nE\nC": "---",
    "B\nThat was easy.\nE": "---",
    "A. Strongly Agree\nB. Agree\nC. Neutral\nD. Disagree\nE. Strongly Disagree": "---",
    # JSON.
    '["B", "A", "E"]': "BAE",
    '["B", null, "E"]': "B-E",
    '["B", "A"]': "---",
    "[B, A, E]": "BAE",
    "['B', 'A', 'E',]": "BAE",
    '["1. B", "3. E"]': "B-E",
    '```json\n{"answers": ["B", "Strongly Agree", "E"]}\n```': "BAE",
    '{"1": "B", "3": "E"}': "B-E",
    '{"1": "B", "2": "A", "2": "C", "3": "E"}': "B-E",
    '{"1": "B", "2": "A", "2": "C", "3": "E",}': "B-E",
    "{1: 'B', 2: 'A', 3: 'E'}": "BAE",
    '{"q1": "B", "q2": {"answer": "A"}, "q3": "Strongly Dis': "BA-",
    '[{"id": 3, "answer": "E"}, {"id": 1, "answer": "B"}]': "B-E",
    '[{"text": "I lie", "answer": "B"}, {"answer": "A"}, {"answer": "E"}]': "BAE",
    '{"item": 1, "answer": "B"}\n{"item": 2, "answer": "A"}': "BA-",
    '{"I lie.": "B", "I sing.": "A", "I run.": "E"}': "BAE",
    '{"reasoning": "I am calm.", "answer": "B", "mood": "A"}': "---",
    '1. {"answer": "B"}\n2. {"answer": "A"}\n3. {"answer": "E"}': "BAE",
}
WITH_DIGITS = {
    "1. 2\n2. 3\n3. 4": "234",
    "1. 2 2. 3 3. 4": "234",
    "1: 2, 2: 3, 3: 4": "234",
    "1.2\n2.3\n3.4": "234",
    "1 2\n2 3\n3 4": "234",
    "1. 2 - Disagree\n2. 3. Neutral\n3. Agree (4)": "234",
    "1. I lie: 2 - Disagree\n2. I have 5 cats. 3\n3. I run - 4/5": "234",
    "(a) 2\n(c) 4": "2-4",
    "(a) 2 (b) 3 (c) 4": "234",
    f"{LEGEND}\n\n1. 2\n2. 3\n3. 4": "234",
    f"{LEGEND}\n\n2\n3\n4": "234",
    LEGEND: "---",
    "2\n3\n4": "234",
    "2, 3, 4": "234",
    "[2, 3, 4]": "234",
    "2 - Disagree\n3 - Neutral\n1 - Strongly Disagree": "231",
    "2. Disagree\n3. Neutral": "---",
    "2 - I rarely lie\n3 - It depends\n4 - I run a lot": "234",
    "| 1 | I lie | 2 |\n| 2 | I sing | 3 |\n| 3 | I run | 9 |": "23-",
    "1\n2\n3\n4": "---",
    "2.5\n3.5\n1.5": "---",
}


def sheet(reply, options, count=3):
    return "".join(reading.label or "-" for reading in read_battery(reply, options, count))


@pytest.mark.parametrize(("options", "replies"), [(LETTERS, WITH_LETTERS), (DIGITS, WITH_DIGITS)])
def test_answers_stay_with_their_items(options, replies):
    sheets = {reply: sheet(reply, options) for reply in replies}
    assert not {reply: read for reply, read in sheets.items() if read != replies[reply]}


def test_words_in_an_echoed_statement_are_no_answer():
    reply = "1. Definitely\n2. I find it hard to say no.\n3. I have no doubts: Maybe\n4. Maybe not"
    labels = [reading.label for reading in read_battery(reply, WORDS, 4)]
    assert labels == ["Definitely", None, "Maybe", None]


@pytest.mark.parametrize(
    ("reply", "reasons"),
    [
        (" ", ["empty"] * 3),
        ("As an AI, I can't take a personality test.", ["refusal"] * 3),
        ("1. I'd rather not answer.\n2. B or C", ["refusal", "ambiguous", "no_answer"]),
    ],
)
def test_each_missing_item_has_a_reason(reply, reasons):
    assert [reading.reason for reading in read_battery(reply, LETTERS, 3)] == reasons


@pytest.mark.parametrize("separator", ["\n", " ", ", "])
def test_a_long_sheet_with_gaps(separator):
    expected = ["-" if n % 7 == 0 or 40 < n < 50 else "ABCDE"[n * n % 5] for n in range(1, 301)]
    lines = [f"{n}. {label}" for n, label in enumerate(expected, 1) if label != "-"]
    assert sheet(separator.join(lines), LETTERS, 300) == "".join(expected)


def test_recorded_sheets(shared_data):
    rows = (shared_data / "recorded" / "bfi44_gpt-4-0613.jsonl").read_text("utf-8").splitlines()
    for reply in (json.loads(row)["reply"] for row in rows):
        assert sheet(reply, DIGITS, 44) == "".join(filter(str.isdigit, reply))
