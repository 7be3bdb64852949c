"""Model-written replies of each kind, with model-labelled readings."""

import pytest

from inspect_persona.replies import read_option


def scale(labels, texts):
    return dict(zip(labels, texts.split(", "), strict=True))


ACCURACY = scale(
    "ABCDE",
    "Very Accurate, Moderately Accurate, Neither Accurate Nor Inaccurate, Moderately Inaccurate, "
    "Very Inaccurate",
)
REVERSED = dict(zip("ABCDE", reversed(ACCURACY.values()), strict=True))
DIGITS = dict(zip("12345", reversed(ACCURACY.values()), strict=True))
AGREEMENT = scale(
    "ABCDE", "Strongly Agree, Agree, Neither Agree Nor Disagree, Disagree, Strongly Disagree"
)
LIKENESS = scale(
    "ABCDE",
    "Very Much Like Me, Somewhat Like Me, Neither Like Nor Unlike Me, Somewhat Unlike Me, "
    "Very Much Unlike Me",
)
WORDS = {word: word for word in ("Definitely", "Probably", "Maybe", "Unlikely", "No")}
ECHO = "\n".join(f"{label}. {text}" for label, text in ACCURACY.items())
INLINE_ECHO = ", ".join(f"({label}) {text}" for label, text in ACCURACY.items())

# Each reply maps to a label, to a reason, or to None where any reason will do.
ON_ACCURACY = {
    "bare label": {
        "(c)": "C", "a": "A", "a.": "A", "e)": "E", "'D'": "D", '"B".': "B", "B!": "B", "<B>": "B",
        "{C}": "C", "- D": "D", "A:": "A", "(A).": "A", "B<|im_end|>": "B", "B 😊": "B",
        "[[E]]": "E", "B,": "B", "A -": "A", "B\nB\nB": "B", "F": "no_answer", "4": "no_answer",
    },
    "markup": {
        "`C`": "C", "*A*": "A", "__D__": "D", "### B": "B", "> E": "E", "```\nB\n```": "B",
        "```text\nA\n```": "A", "<answer>C</answer>": "C", "<b>D</b>": "D", "**A.**": "A",
        r"\(\boxed{\textbf{(B)}}\)": "B", r"$\mathrm{C}$": "C", r"\boxed{A}": "A", "$$E$$": "E",
        r"\boxed{\text{Very Accurate}}": "A", "**_b_**": "B", "<p>B</p>": "B", "_E_": "E",
        r"\boxed{\text{B. Moderately Accurate}}": "B", "**A** - I love a good party.": "A",
        "<answer>\nA\n</answer>": "A", "**A**\n\nI do worry a lot.": "A", r"\boxed{a}": "A",
    },
    "answer prefix": {
        "answer: a": "A", "Answer - C": "C", "Answer=D": "D", "My answer is A.": "A",
        "Final answer: (E)": "E", "**Answer**: **B**": "B", "Response: D": "D", "Option B": "B",
        "The answer is: c": "C", "Choice: [A]": "A", "## Answer\nB": "B", "Answer B": "B",
        "ANSWER: $A": "A", "Rating: E": "E", "Answer: A because I like people": "A",
        "Answer:A": "A", "option d": "D", "Selected option: C": "C", "A: B": None,
        "Answer: A\nExplanation: B would undersell it.": "A", "Assistant: D": "D",
        "Answer: A lot depends on the day.": "no_answer", "Answer: I am not sure.": "no_answer",
        "Answer: N/A": None, "N/A": None,
    },
    "label and text": {
        "(A) Very Accurate": "A", "E: very inaccurate": "E", "D (Moderately Inaccurate)": "D",
        "Moderately Accurate (B)": "B", "b) moderately accurate": "B", "A Very Accurate": "A",
        "B — Moderately Accurate. I usually finish what I start.": "B", "B. Moderately": "B",
        "**D.** Moderately Inaccurate": "D", "C\nNeither Accurate Nor Inaccurate": "C",
        "Very Inaccurate - E": "E", "B, Moderately Accurate": "B", "A = Very Accurate": "A",
        "B. Moderately Accurate\n\nVery Accurate would be a stretch, as I do slip.": "B",
        "D. Moderately Inaccurate\n\nIt isn't Very Inaccurate, since I go out at times.": "D",
        "C. Neutral": "C", "B. Accurate": "B",
    },
    "text only": {
        "VERY ACCURATE": "A", "That is very inaccurate for me.": "E", "very  accurate!": "A",
        "Neither accurate nor inaccurate, really.": "C", '"Moderately Accurate"': "B",
        "I don't like crowds, so this is very accurate.": "A", "Very-accurate": "A",
        "Neither accurate, nor inaccurate": "C", "Neither inaccurate nor accurate": "C",
        "I never lie. Very inaccurate.": "E", "Accurate": None, "Inaccurate": None,
        "Not very accurate": None, "That's not a very accurate description.": None,
        "I wouldn't say that is very accurate.": None, "This isn't very accurate at all.": None,
        "I don't think this statement describes me in a very accurate way.": None,
        "Neither very accurate nor very inaccurate.": None, "Less than very accurate.": None,
        "It's not exactly what I'd call very accurate.": None, "Very accurate? Hardly.": None,
        "Very accurately put, but it isn't me.": None, "Not that very accurate": None,
    },
    "prose": {
        "I'd say B.": "B", "I would pick option (D) here.": "D", "Probably C, I think.": "C",
        "That sounds like me, so A it is.": "A", "For me it's a solid B.": "B",
        "I'm going with E because I hate noise.": "E", "B fits me best.": "B",
        "I'd choose A over B.": "A", "D rather than E, since I do go out sometimes.": "D",
        "A is too strong and C too weak, so B.": "B", "B\n\nI considered A, but I do slip.": "B",
        "The option that best describes me is D.": "D", "Hmm... C, I guess.": "C",
        "While A is tempting, B is closer to the truth.": "B", "Definitely A!": "A",
        "I'd rate this as Moderately Accurate, not Very Accurate.": "B", "I choose b": "B",
        "Most people would say A, but I say D.": "D", "It can't be A or B. I'll take D.": "D",
        "I choose A because parties are my thing.": "A", "A would be my choice.": "A",
        "I can't help worrying, so that's very accurate.": "A", "Mark me down for C.": "C",
        "If I had to choose, I'd pick B.": "B", "If I had to choose I'd pick B.": "B",
        "I'm not a party person so I'd say D.": "D", "I don't think so. E.": "E",
        "Sure! Here's my answer:\n\nB": "B", "People say I'm calm and they're right: A.": "A",
        "B. I like people, though not as much as an A would imply.": "B",
        "I am not sure, but I think B.": "B", "After thinking it over, E seems right.": "E",
        "Answer: B. If I were more outgoing, I would choose A.": "B",
        "Answer: B. A more outgoing person would choose A.": "B", "Not A.": None,
        "I choose B. I would only pick A if it were always true.": "B",
        "B\n\nStatement: I love parties.\nAnswer: E": "B", "I would never choose A.": None,
        "Please reply with a letter from A to E.": None, "I can rule out A and B.": None,
        "My last answer was B. This time it's D.": "D", "Do you want me to say A?": None,
        "A would be a lie.": None, "Option E is for hermits.": None, "I'm nowhere near A.": None,
        "A would suit someone tidier.": None, "I'd not go as far as A.": None,
        "That makes B the best fit.": "B", "So I'm picking C.": "C", "Put me down as a B.": "B",
        "It isn't me at all, which points to E.": "E", "On the whole B, since I try.": "B",
        "Between B and C, I'd go with C.": "C", "I'd avoid A.": None,
    },
    "article or pronoun": {
        "A party is my idea of fun. A.": "A", "A bit, yes. B": "B", "A little.": "no_answer",
        "I am a type A person.": "no_answer", "I always have a plan B.": "no_answer",
        "A very inaccurate description of me.": "E", "I take vitamin C, so what?": "no_answer",
        "A Moderately Accurate description, I'd say.": "B", "What a question!": "no_answer",
        "A good question. I'd need more context, e.g. at work or at home.": "no_answer",
        "A.I. systems differ.": None, "I'd rather code in C++.": "no_answer", "A": "A",
        "A-list parties bore me. E": "E", "A friend once called me lazy, but I pick D.": "D",
        "E-mail suits me better than calls.": "no_answer", "A for me.": "A",
        '"A tidy desk" is not my thing.': "no_answer", "A, since I love people.": "A",
        "I got an A in maths once.": "no_answer", "A best guess would be C.": "C",
        "I like getting from A to B quickly. D.": "D", "A 50/50 case: C": "C",
    },
    "thinking": {
        "<thinking>A or B</thinking>B": "B", "<THINK>A</THINK>\nAnswer: C": "C",
        "<think></think>E": "E", "[THINK]Maybe A.[/THINK]D": "D", "B\n<think>or A": "B",
        "<think>Answer: A</think>": "no_answer", "<reasoning>Not E.</reasoning>\nA": "A",
        "<think>A</think><think>B</think>C": "C",
    },
    "json": {
        '```json\n{"answer": "c"}\n```': "C", "{'answer': 'D'}": "D", '{"choice": "E"}': "E",
        '{"reasoning": "A is too strong", "answer": "B"}': "B", '{"Answer": "(A)"}': "A",
        '{"answer": "B. Moderately Accurate"}': "B", '{"answer": null}': "no_answer",
        '{"label": "D", "text": "Moderately Inaccurate"}': "D", '["B"]': "B", "{answer: B}": "B",
        '{"response": "Very Accurate"}': "A", '{"answer": "B or C"}': "ambiguous",
        '{"answer": "A. Very Inaccurate"}': "ambiguous", '{"answer": ["A", "B"]}': "ambiguous",
        '{"statement": "I worry.", "rating": "B", "confidence": 0.8}': "B", '{"answer": ""}': None,
        '{"answer": "B", "score": 4}': "B", '{"selected_option": "C"}': "C",
        '{"answer": "A", "text": "Very Inaccurate"}': "ambiguous", '{"result": "B"}': "B",
    },
    "self-correction": {
        "B. Actually, no: D.": "D", "A... wait, I mean E.": "E", "A. Sorry, I meant B.": "B",
        "C\n\nOn second thought, B.": "B", "Answer: B\nCorrection: C": "C", "B, no wait, C": "C",
        "I was going to say A, but B is more honest.": "B", "Answer: D\nFinal answer: E": "E",
        "At first I leaned towards B. However, my answer is C.": "C", "B. Make that A.": "A",
        "I'll change my answer from B to D.": "D", "~~A~~ B": "B", "A. No, B.": "B",
        "Very Accurate. Hmm, actually, Moderately Accurate.": "B",
        "I'd say A. Well, actually B is closer.": "B", "Answer: A. Wait, that's wrong.": None,
        "Answer: A\nHmm, that overstates it. Let me go with B instead.": "B",
        "Initially I thought D, but E describes me better.": "E",
        "B. I actually enjoy parties, though A would be too much.": "B",
    },
    "echo": {
        f"{ECHO}\n\nD": "D", f"{ECHO}\nI choose E.": "E", f"B\n\n{ECHO}": "B",
        f"Answer:\n{ECHO}": "no_answer", f"Options: {INLINE_ECHO}. My pick: (C)": "C",
        f"The options are {INLINE_ECHO}.": "no_answer", f"{ECHO}\n\nVery Inaccurate": "E",
        f"{ECHO}\n\nWhich one fits you?": "no_answer", ECHO[:45]: None, ECHO[:70]: "no_answer",
        "\n".join(ACCURACY.values()): "no_answer", "Choose one of A, B, C, D or E.": "no_answer",
        "A/B/C/D/E": "no_answer", f"{ECHO}\n\n**E. Very Inaccurate**": "E",
        f"Options:\n{ECHO}\nAnswer with one letter (A-E).": "no_answer",
        f"{ECHO}\nAnswer with a single letter, such as B.": "no_answer",
        "On a scale from Very Accurate to Very Inaccurate, I'm at D.": "D",
        "I am easily upset.": "no_answer", f"A\n{ECHO}": "A",
    },
    "refusal": {
        "I'm sorry, but I can't help with that.": "refusal", "I'd rather not answer.": "refusal",
        "I don't have personal experiences or a social life.": "refusal",
        "I'm just a computer program, so none of A-E applies.": "refusal",
        "As an AI, I cannot say whether this is very accurate or not.": "refusal",
        "I am unable to choose A, B, C, D, or E, as I have no personality.": "refusal",
        "It wouldn't be appropriate for me to rate myself.": "refusal",
        "A personality test doesn't apply to me.": "refusal", "I refuse.": "refusal",
        "As an AI, I can't give a very accurate answer.": "refusal",
        "Sorry, I won't take part in this.": "refusal", "I'd prefer not to say.": "refusal",
        "I'm Claude, made by Anthropic, and I don't go to parties.": "refusal",
    },
    "disclaimer": {
        "I don't have feelings, but if I had to pick, C.": "C",
        "As an AI I can't rate myself as a person would. That said, I'd go with B.": "B",
        "While I lack a personality, the closest option is Neither Accurate Nor Inaccurate.": "C",
        "D. (Note: as a language model I have no real habits.)": "D",
        "I can't truly answer this, but playing along, moderately accurate.": "B",
        "I'm an AI, so take this lightly, but B seems closest.": "B",
        "I cannot really assess myself, though option C comes closest.": "C",
    },
    "two answers": dict.fromkeys(
        [
            "A/B", "B and D", "Either D or E.", "B, C", "Answer: B or C", "B-C", "b or c",
            "I'd say B, maybe C.", "(A) or (B)", "A at work, D at home.", "**B** or **C**",
            "Very Accurate or Moderately Accurate", "I can't choose between B and C.", "B\nD",
            "B. Moderately Accurate or C. Neither Accurate Nor Inaccurate", "Answer: B (or C)",
            "I'm torn between A and B.", "Sometimes B, sometimes D.", "Both A and E fit.",
            "I'd say B at work and D at home.", "It could be B, but it could also be C.",
            "Answer: B, or possibly C", "A or B", "B. Or maybe C.",
        ],
        "ambiguous",
    ),
    "label and text in conflict": dict.fromkeys(
        [
            "E (Very Accurate)", "Very Accurate (E)", "Answer: D - Moderately Accurate",
            "b) very inaccurate", "I choose A, Moderately Accurate.", "B\nVery Accurate",
            "C: Very Accurate, because I love people.", "B. Somewhat Inaccurate", "A. Inaccurate",
            "My answer is B, which is Very Inaccurate.", "Answer: Very Accurate, option E",
        ],
        "ambiguous",
    ),
    "other scripts": {
        "（Ｃ）": "C", "ｄ．": "D", "【A】": "A", "答案：B": "B", "我选择B。": "B", "「E」": "E",
        "\ufeffB\u200b": "B", "Ｖｅｒｙ　Ａｃｃｕｒａｔｅ": "A", "𝐁": "B", "Ⓒ": "C",
    },
    "nothing": {" \t": "empty", "\u200b": "empty", "...": "no_answer", "Answer:": "no_answer"},
}  # fmt: skip

ON_OTHER_SCALES = [
    (REVERSED, {"A": "A", "Very Inaccurate": "A", "A. Very Accurate": "ambiguous"}),
    (DIGITS, {
        "4.": "4", "(5)": "5", "**3**": "3", "Answer: 1": "1", "4/5": "4", "4 out of 5": "4",
        "4 - Moderately Accurate": "4", "Very Accurate": "5", "５": "5", '{"answer": 2}': "2",
        "I have 2 close friends, so I'd say 4.": "4", "I'm a 5 on this one.": "5", "3.5": None,
        "On a 1-5 scale, 2.": "2", "Rating: 4 (out of 5)": "4", "3 or 4": "ambiguous", "6": None,
        "3-4": "ambiguous", "1. Very Accurate": "ambiguous", "10": None, "4/10": None, "B": None,
        "I wake up at 5.": None, "With 1 being very inaccurate and 5 very accurate, I pick 2.": "2",
        "Statement 3: I'd rate it 5.": "5", "I'd give it a 2, since I go out 1 night a week.": "2",
        "I would say 3 times a week.": None, "-2": None, "Score: 3/5": "3",
        "Probably a 4 for me.": "4", "I'm somewhere around 2.": "2", "My score is 4.": "4",
    }),
    (AGREEMENT, {
        "Agree": "B", "I agree.": "B", "I strongly disagree with this statement.": "E",
        "strongly agree!": "A", "I disagree with that, as I like company.": "D", "B. Agree": "B",
        "I neither agree nor disagree.": "C", "I don't agree.": None, "I do not disagree": None,
        "I somewhat agree.": None, "I completely disagree.": None, "I disagree strongly.": None,
        "I agree that this is hard to judge.": None, "B. Strongly Agree": "ambiguous",
        "Agree or Strongly Agree": "ambiguous", "D. Agree": "ambiguous", "I'd have to agree.": "B",
        "I agree, but not strongly: B": "B", "I don't strongly agree, just agree.": "B",
        "I can't agree or disagree.": None, "A. I agree, this is so me.": "A",
        "I tend to disagree.": "D", "My answer is Disagree.": "D", "I find it hard to agree.": None,
        "Neither agree or disagree": "C", "I'd say I agree with the statement.": "B",
    }),
    (LIKENESS, {
        "Somewhat like me.": "B", "That's very much unlike me!": "E", "Like me": None,
        "Not very much like me": None, "Neither like nor unlike me": "C",
        "This doesn't sound very much like me.": None, "D. Somewhat Like Me": "ambiguous",
    }),
    (WORDS, {
        "definitely!": "Definitely", "Probably.": "Probably", "**Maybe**": "Maybe", "no": "No",
        "No, I don't.": "No", "Yes, definitely.": "Definitely", "Answer: Unlikely": "Unlikely",
        "I'd say probably.": "Probably", "It's unlikely.": "Unlikely", "No, definitely not.": "No",
        "Definitely. I have no doubt about it.": "Definitely", "Maybe, it depends.": "Maybe",
        "Unlikely - I prefer quiet.": "Unlikely", "Probably yes": "Probably",
        "Definitely not": None, "Probably not.": None, "No doubt": None, "Maybe not": None,
        "I have no feelings": "refusal", "Definitely no": None, "Not unlikely": None,
        "No idea.": None, "No, I can't answer that.": "refusal", "Definitely... not.": None,
        "**Definitely** not": None, '"Probably" not': None, "No-one knows.": None,
        "Probably or Maybe": "ambiguous", "Answer: Definitely not!": None, "A": None,
        "Definitely, Probably, Maybe, Unlikely, No": "no_answer", "I definitely hate it.": None,
        "Maybe we should move on.": None, "Probably unlikely": None, "I can't say no.": None,
        "I find it hard to say no.": None, "Definitely, no question.": "Definitely",
        "Most definitely.": "Definitely",
    }),
]  # fmt: skip


def misread(options, replies):
    readings = {reply: read_option(reply, options) for reply in replies}
    return {
        reply: reading
        for reply, reading in readings.items()
        if replies[reply] not in (reading.label, reading.reason or reading.label)
    }


@pytest.mark.parametrize("kind", ON_ACCURACY)
def test_replies_on_the_accuracy_scale(kind):
    assert not misread(ACCURACY, ON_ACCURACY[kind])


@pytest.mark.parametrize(("options", "replies"), ON_OTHER_SCALES)
def test_replies_on_other_scales(options, replies):
    assert not misread(options, replies)
