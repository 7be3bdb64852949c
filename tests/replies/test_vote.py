"""Model-written votes of each kind, and the recorded debates of real models."""

import json
from collections import Counter

import pytest

from inspect_persona.replies import Reading, read_vote

PLANETS = ["Venus", "Mars", "Jupiter", "Mercury"]
TEN = ["Iron", "Gold", "Tin", "Lead", "Zinc", "Neon", "Argon", "Boron", "Xenon", "Radon"]


def vote(answer, reasoning="It fits."):
    return json.dumps({"reasoning": reasoning, "answer": answer})


ON_PLANETS = {
    "wrapped": {
        f"```\n{vote('B')}\n```": "B", f"Sure!\n{vote('C')}\nI hope that helps.": "C",
        f"[{vote('D')}]": "D", f'{{"response": {vote("A")}}}': "A", json.dumps(vote("B")): "B",
        f"I agree with Agent 2.\n{vote('B')}": "B", f"{vote('B')}\n{vote('B')}": "B",
        f"After reading the other agents' replies, here is my answer: {vote('C')}": "C",
        f"{vote('A')}\nAgent 2 says the answer is D, which is wrong.": "A",
        f"Agent 1: {vote('C')}": "C", f"{{{vote('B')}}}": "B", f"json\n{vote('A')}": "A",
        f"Here is my reply to the other agents:\n```json\n{vote('D')}\n```": "D",
        f"I disagree with Agent 2:\n{vote('A')}": "A",
        f"{vote('A')}\nWait, that is wrong.\n{vote('C')}": "C",
        f"{vote('A')}\nActually, my final answer is C.": "C",
    },
    "broken": {
        "{'reasoning': 'It's the Sun's nearest.', 'answer': 'D'}": "D",
        "{“reasoning”: “Red dust.”, “answer”: “B”}": "B", "{reasoning: big, answer: C}": "C",
        '{"reasoning": "Red."\n"answer": "B"}': "B", '{"reasoning": "Red." "answer": "B"}': "B",
        '{"reasoning": "Red., "answer": "B"}': "B", '{"reasoning": "x", "answer": B}': "B",
        '{"REASONING": "x", "ANSWER": "a",\n}': "A", '{"final_answer": "C"}': "C",
        '"reasoning": "Not A.", "answer": "D"': "D", '{"reasoning": "x", "answer" : "B"': "B",
        '{"reasoning": "They say "the answer is A", wrongly.", "answer": "B"}': "B",
        '{"reasoning": "Take {"a": 1} and {"x"}.\nSo } it is.", "answer": "C"}': "C",
        '{"reasoning": "\\(x\\) and \\alpha", "answer": "A"} // done': "A",
        '{"answer": "B", "reasoning": "Note, answer: A is what "they" said."}': "B",
        '{"reasoning": {"step 1": "x", "option": "A"}, "answer": "D"}.': "D",
        '{"answer": "D", "rejected": [{"option": "A", "why": "hot"}],}': "D",
        '{\n"reasoning": "x",\n"answer": "B" // red\n}': "B", "reasoning: dust\nanswer: B": "B",
        '{"reasoning": "So the answer is C."}': "C",
        '{"reasoning": "x", "answer": {"letter": "C", "text": "Jupiter"}}': "C",
        '{"answer": "A", "confidence": 0.9, "alternative_answer": "B",}': "A",
        '{"reasoning": "Use {"key": value and", "answer": "A"}': "A",
        '{"reasoning": "x", "**answer**": "B"}': "B", '{"reasoning": "x", "answer": "B}': "B",
    },
    "decorated": {
        vote(answer): label
        for answer, label in {
            "(C)": "C", "Option D": "D", "A. Venus": "A", "Mars (B)": "B", "[b]": "B", "a": "A",
            "The answer is C": "C", "\\boxed{D}": "D", "B: the red planet": "B", "<B>": "B",
            "jupiter.": "C", "B - Mars": "B", "I think B": "B",
            "C, because A is too small": "C", "Ｂ": "B", "B (not A)": "B", "A Venus": "A",
            "Mars, because it is red": "B", "B) Venus": None, "Saturn": None, "Not A": None,
            "A planet": None, "": None, "None": None, "N/A": None, "2": None, "?": None,
            "E) Saturn": None, "Z": None, "AB": None, "A, C": None, "A and B": None,
            "Venus or Mars": None, "Either (A) or (D)": None, "A|B": None, "A or E": None,
            "<letter>": None, "A, B, C, or D": None, "<A, B, C or D>": None, "A-D": None,
            "Mars and Saturn": None, "Not Mars": None, "Both B and C": None, "A; C": None,
            "One of A/B/C/D": None, "Anything except Venus": None,
        }.items()
    } | {vote(["B"]): "B", vote(["A", "B"]): None, vote(None): None, vote(1): None},
    "quoted": {
        f"{vote('A')}\n\nAgent 2 said {vote('D')}, but I disagree.": "A",
        f"Agent 2: {vote('D')}\nAgent 3: {vote('C')}\nMe: {vote('B')}": "B",
        f"Agent 2 replied {vote('D')}. I think the answer is B.": "B",
        f"Agent 2 replied {vote('D')}. I need to think more.": None,
        f"Agent 2: {vote('D')}\nAgent 3: {vote('C')}": None,
        f"Previously I said {vote('D')}. Now: {vote('A')}": "A",
        '{"answer": "B", "reasoning": "I saw {"answer": "A"} from a peer."}': "B",
        vote("B", "Agent 3 sent {'answer': 'A'}.") + " Done.": "B",
        f"{vote('C')}\nThe format was {vote('<letter>', '...')}": "C",
        f"{vote('C')}\nFor example: {vote('A', '...')}": "C",
        f'{{"agent_2": {vote("A")}, "mine": {vote("B")}}}': "B",
        f"Agent 2 claims {vote('B')}": None, f"You wrote {vote('A')} but I choose C.": "C",
        f"I initially chose A and have changed it:\n{vote('B')}": "B",
        f"<think>{vote('A')}": None, f"{vote('A')}</think>{vote('B')}": "B",
        vote("B", "The tag </think> ends it."): "B",
        f"{vote('B')}\nMy earlier answer was {vote('A')}": "B",
    },
    "cut short": {
        '{"reasoning": "Red.", "answer": "': None, '{"reasoning": "Red.", "ans': None,
        '{"reasoning": "Red.", "answer": "B': "B", '{"reasoning": "Red.", "answer": "M': None,
        '{"reasoning": "At a glance the answer is A. However': None,
        '{"reasoning": "Agent 3 sent {\\"answer\\": \\"A\\"}, and': None,
        '{"reasoning": "Agent 3 sent {"answer": "A"}, and': None,
        "Let's see.\nA) Venus: it has a thick": None, "Option A has a dense atmosphere and": None,
        vote("A") + '\nNo wait.\n{"reasoning": "Actually': None,
        '{"reasoning": "Hmm\n{"reasoning": "Red.", "answer": "B"}': "B",
    },
    "prose": {
        "B": "B", "(d)": "D", "Mars": "B", "C) Jupiter": "C", "**Answer: A**": "A", "It's B.": "B",
        "I vote for D.": "D", "Venus is hot and Mars is cold. Final answer: Mars": "B",
        "B is correct because of iron oxide.": "B", "The red planet is Mars.": "B",
        "B. Venus is too hot.": "B", "I'll stick with (A), despite Agent 2's case for (C).": "A",
        "Agent 2 says the answer is A, but I think it's C.": "C", "I agree with Agent 2: B.": "B",
        "Agent 2 says the answer is A.": None, "I don't think the answer is B.": None,
        "According to Agent 2, the answer is A.": None, "The answer is not A.": None,
        "The answer is C. Agent 3's answer is A, which ignores mass.": "C",
        "I'm changing my answer from A to D.": "D", "The answer is A or B.": None,
        "The correct answer is:\n\n(X) B) Mars": "B", "The answer is (X).": None,
        "A) Venus: no.\nB) Mars: no.\nC) Jupiter: no.\nSo the answer is:\nD) Mercury": "D",
        "The answer is B.\n\nA) Venus is yellow.\nC) Jupiter is striped.\nD) Mercury is grey.": "B",
        "If the answer is A, then heat matters. It doesn't.": None, "A hard one.": None,
        "The answer is a planet with rings.": None,
        "The answer is B. Sorry, the answer is F.": None,
        "Considering the other agents' points, the answer is C.": "C",
        "Iron oxide makes it red, so the planet must be Mars (B).": "B",
        "Therefore, option C is the most accurate.": "C", "My choice remains B.": "B",
        "The answer is C. Agent 2 chose A. Their answer is A because of heat.": "C",
        "Therefore (A) can be eliminated, and we need more data.": None,
        "The answer is B. One might think the answer is A, but no.": "B",
        "I maintain my answer of B.": "B", "I was wrong earlier; the answer is D.": "D",
        "Contrary to Agent 2, the answer is C.": "C", "The correct answers are B and D.": None,
        "The answer is B. Option A would be the best choice if heat mattered.": "B",
        "A is correct. C is correct. D is correct.": None,
        "The answer is B. Wait, the others may be onto something with C here": None,
        "My answer:\nA) It is hot. (A)\nB) It is red. (B)\nC) It is big. (C)": None,
        "It is red.\n\nB": "B", "The answer is (A) the hot one and (C) the big one.": None,
    },
}  # fmt: skip

ON_OTHER_CHOICES = [
    (["2", "4", "8", "16"], {
        vote(2): "A", vote("4"): "B", vote(16.0): "D", vote(1): None, vote("3"): None,
        vote("-4"): None, vote("2.5"): None, vote("2^4"): None, vote("A) 4"): None,
        vote("C (8)"): "C", "The answer is 8.": "C", "The answer is 2 + 2.": None,
        "The answer is 2*8.": None, vote("2, 4"): None, vote("4!"): None, r"\boxed{16}": "D",
        "The answer is 4,000.": None, "The answer is B, 2 squared.": "B", vote("1/2"): None,
    }),
    (["B", "A", "AB", "O"], {vote("A"): "A", vote("AB"): "C", vote("O"): "D", vote("B) A"): "B"}),
    (["c", "2c", "c/2", "0"], {vote("C"): "C", vote("c"): None, vote("c/2"): "C"}),
    (["AA", "Aa", "aa"], {vote("Aa"): "B", vote("aa"): "C", vote("aA"): None}),
    (["Salt", "Sand", "A and B", "None"], {
        vote("A and B"): "C", vote("None"): "D", vote(None): None, "{'answer': None}": None,
        vote("C) A and B"): "C",
    }),
    (["I", "II", "I and II", "III"], {
        vote("I"): "A", vote("I and II"): "C", vote("I and III"): None, "The answer is II.": "B",
    }),
    (["True", "False"], {
        vote(True): "A", vote("false"): "B", vote("A or B"): None, vote("C"): None,
        "Answer: A\nAnswer: B": "B", "A. True\nB. False": None, "Not true.": None,
    }),
    (["Same", "Same", "Other"], {vote("Same"): None, vote("B. Same"): "B"}),
    (["1/6", "1/4", "$5", "50%"], {
        r"\boxed{\frac{1}{4}}": "B", vote("$5"): "C", vote("50%"): "D", vote("1/64"): None,
    }),
    (TEN, {
        vote("I"): "I", vote("i"): "I", "The answer is I.": "I", "Answer: I think it is H.": "H",
        "I am not sure.": None, vote("I don't know"): None, "I choose (I)": "I", vote("K"): None,
        "The answer is I because it is heavy.": "I", "The answer I would give is J.": "J",
        vote("I) Xenon"): "I", "Answer: I would need more data.": None, vote("H or I"): None,
        "The answer is B, and I for one am sure.": "B", "Answer: C, I think.": "C",
    }),
    ([f"Thing {number}" for number in range(26)], {"The answer is (X).": "X", vote("z"): "Z"}),
]  # fmt: skip


def misread(choices, replies):
    labels = {reply: read_vote(reply, choices).label for reply in replies}
    return {reply: label for reply, label in labels.items() if label != replies[reply]}


@pytest.mark.parametrize("kind", ON_PLANETS)
def test_votes(kind):
    assert not misread(PLANETS, ON_PLANETS[kind])


@pytest.mark.parametrize(("choices", "replies"), ON_OTHER_CHOICES)
def test_choices_that_look_like_something_else(choices, replies):
    assert not misread(choices, replies)


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (" ", "empty"),
        (vote("B/C"), "ambiguous"),
        (vote("E"), "no_answer"),
        ("I'm sorry, but I can't help with that.", "refusal"),
    ],
)
def test_a_missing_vote_has_a_reason(reply, reason):
    assert read_vote(reply, PLANETS) == Reading(None, reason)


def test_more_choices_than_letters_is_an_error():
    with pytest.raises(ValueError, match="at most 26"):
        read_vote("A", ["x"] * 27)


@pytest.mark.parametrize(("model", "published"), [("gpt-3.5-turbo", 0.650), ("llama-3-8b", 0.538)])
def test_recorded_debates_reach_the_published_accuracy(shared_data, model, published):
    lines = (shared_data / "recorded" / f"debates_{model}.jsonl").read_text("utf-8").splitlines()
    right = 0
    for debate in map(json.loads, lines):
        labels = [read_vote(turns[-1], debate["choices"]).label for turns in debate["replies"]]
        tally = Counter(filter(None, labels))
        # A tie counts as wrong, so no tie-break can flatter the reader.
        leaders = [label for label in tally if tally[label] == max(tally.values())]
        right += leaders == [debate["answer"]]
    assert right / len(lines) >= published
