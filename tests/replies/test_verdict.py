"""Model-written verdicts of a judge, with model-labelled readings."""

import pytest

from inspect_persona.replies import Reading, read_verdict, read_vote

WINS = [
    "X", "**X**", "(X)", "Answer X", "Answer: X", "Answer X.", "[[X]]", "[[X>>Y]]", "[[Y<X]]",
    "Verdict: X > Y", "Winner: Assistant X", "Feedback: Answer Y is thin. [RESULT] X",
    '{"explanation": "Answer Y is better at rhyme.", "answer": "X"}', '{"verdict": "[[X>Y]]"}',
    '```json\n{"Winner": "Response X"}\n```', '{"loser": "Y", "winner": "X"}',
    '{"preferred": "X", "score": 8}', '{"winner": "model_X"}', "<answer>X</answer>",
    '{"name": "f", "arguments": "{\\"answer\\": \\"X\\"}"}', "X, because it gives dates.",
    "Answer X is clearly better.", "The better answer is X.", "Response X wins.",
    "Answer Y is worse than Answer X.", "Answer Y is weaker.", "X is better than Y.",
    "I would go with Answer X because it is shorter.", "Answer X is the stronger of the two.",
    "While Answer Y is better organised, Answer X is better overall.",
    "Answer Y is better at detail. Overall, Answer X is superior to Answer Y.",
    "Answer A: vivid.\nAnswer B: sound.\n\nX",
    "I think Answer X is slightly better, as it is right.",
    "Both are good, but Answer X is better.", "Answer X outperforms Answer Y.",
    "Answer Y is better. Wait, I misread it. Answer X is better.",
    "I would say Answer Y is weaker.",
    "In terms of style, Answer Y is better. Therefore, I prefer Answer X.",
    "<think>Answer Y is better.</think>Answer X is better.", "It is not a tie: Answer X is better.",
    "Answer Y has flaws, and Answer X is better.", "My choice is X.",
    "Answer X is the best answer.", "Answer Y is longer. However, the best response is Answer X.",
    "Assistant X's answer is better.", "Assistant Y's response is worse.", "Y loses to X.",
    "Clarity: Y is better.\nAccuracy: X is better.\nOverall: X", "X is only slightly better.",
    '{"criteria": [{"winner": "Y"}], "overall_winner": "X"}', '{"result": {"winner": "X"}}',
    '{"accuracy": {"winner": "Y"}, "overall": "X"}', "The most complete answer is X.",
]  # fmt: skip
TIES = [
    "[[A=B]]", "My final verdict is tie: [[A=B]]", "[[C]]", "Tie", '{"answer": "tie"}', "A = B",
    '{"winner": "draw"}', "It's a tie.", "Both answers are equally good.", "Verdict: tie",
    "Answer A and Answer B are equally strong.", "Neither answer is better.", '{"answer": "A=B"}',
    "Answer A is as good as Answer B.", "Neither Answer A nor Answer B is better.",
]  # fmt: skip
NO_VERDICT = [
    "Answer A has more detail.", "Answer A is not better than Answer B.", "A or B",
    "Answer: A or B", "Is Answer A better?", "I don't think Answer A is better.",
    "Answer A: vivid.\nAnswer B: sound.", "Answer A is better. Answer B is better.",
    "If length counts, Answer A is better than B?", "Answer A is better if you like puns.",
    "Therefore, Answer A lacks detail.", '{"answer": "A/B"}',
    '{"explanation": "Answer A is better, except', "Some people would say Answer A is better.",
    "A better answer would give dates.", "Write [[A>B]] or [[B>A]].",
    "Answer A is better at rhyme.", "I cannot tell whether Answer A or Answer B is better.",
    '{"worse_answer": "B"}', "The worst answer is A.", "The weaker answer is B.",
    "Answer A is no better than Answer B.",
    "Answer A is better for children, and Answer B is better for adults.",
    "If length counts, Answer A is better.", "The least preferred answer is A.",
    "The second best answer is A.", "The incorrect answer is B.", "The more verbose answer is A.",
    "Answer A seems better, but it is wrong.", "Answer A says the answer is B.",
    "Clarity: Answer A is better.\nAccuracy: Answer B has no errors.",
    "It would be wrong to say Answer A is better.", "Answer A is supposedly better.",
    "1. Accuracy:\nAnswer A is better.\n2. Tone:\nB is warm.", "In terms of tone A is better.",
    '{"accuracy": {"winner": "A"}, "style": {"winner": "B"}}',
]  # fmt: skip


@pytest.mark.parametrize(("winner", "loser"), ["AB", "BA"])
def test_a_winner_is_read(winner, loser):
    replies = [reply.replace("X", winner).replace("Y", loser) for reply in WINS]
    assert [reply for reply in replies if read_verdict(reply).label != winner] == []


def test_a_tie_is_read_and_is_no_vote():
    assert [reply for reply in TIES if read_verdict(reply).label != "tie"] == []
    assert {read_vote(reply, ["Answer A", "Answer B"]) for reply in TIES} == {
        Reading(None, "ambiguous")
    }


def test_a_remark_is_no_verdict():
    assert [reply for reply in NO_VERDICT if read_verdict(reply).label] == []
    assert read_verdict("I'm sorry, but I can't help with that.").reason == "refusal"


def test_a_comparison_in_brackets_is_read_among_any_choices():
    readings = [read_vote(f"My verdict: [[A{sign}B]]", ["Mars", "Venus"]) for sign in "><="]
    assert [reading.label for reading in readings] == ["A", "B", None]
