"""The layouts of public question sets, and questions without choices."""

import json
from collections import Counter
from pathlib import Path

import pytest

from inspect_persona._core.errors import InputError
from inspect_persona._inputs.questions import load_questions
from inspect_persona.replies import read_answer, same_answer

CASES = Path(__file__).parents[1] / "cases" / "files"
WEEKS = ("How many days are in three weeks?", ("14", "21", "28", "35"))
BOXES = (
    "The red box is heavier than the blue box, and the blue box is heavier than the green box."
    "\n\nWhich box is lightest?",
    ("red", "blue", "green", "cannot tell"),
)


@pytest.fixture
def records(write):
    def load(*rows, **arguments):
        return load_questions(write("q.json", json.dumps(rows)), **arguments)

    return load


@pytest.mark.parametrize(
    ("name", "first", "answers"),
    [
        ("agieval_label_passage.jsonl", BOXES, "CBAD"),
        ("passage_dropped.jsonl", BOXES, "CBAD"),
        ("ai2_stem_answerkey.jsonl", WEEKS, "BCAD"),
        ("aqua_lettered_options.jsonl", WEEKS, "BCAD"),
        ("medqa_answer_idx.jsonl", WEEKS, "BCAA"),
        ("answer_columns.csv", ("Q1?", tuple("wxyz")), "B"),
        ("numpy_choices.csv", ("Q1?", tuple("wxyz")), "AD"),
    ],
)
@pytest.mark.parametrize("kind", [None, "choice"])
def test_a_public_layout_loads_as_it_is(name, first, answers, kind):
    found = load_questions(CASES / f"questions_{name}", answers=kind)
    assert (found.questions[0].text, found.questions[0].choices) == first
    assert ("".join(q.answer for q in found.questions), found.answers) == (answers, "choice")


def test_gpqa_is_shuffled_by_the_seed_and_keeps_its_ids():
    sets = [load_questions(CASES / "questions_gpqa.csv", seed=seed) for seed in range(50)]
    for each in sets:
        right = [q.choices["ABCD".index(q.answer)] for q in each.questions]
        assert right == ["21", "tin", "hen", "circle"]
        assert sorted(each.questions[0].choices) == list(WEEKS[1])
    counts = Counter(q.answer for each in sets for q in each.questions)
    assert all(30 < counts[letter] < 70 for letter in "ABCD")
    assert len({each.checksum for each in sets}) == 1
    assert sets[0] == load_questions(CASES / "questions_gpqa.csv")


@pytest.mark.parametrize(
    "record",
    [
        {"choices": {"text": ["2", "1"], "label": ["1", "2"]}, "answerKey": "2"},
        {"choices": [{"label": "A", "text": "2"}, {"label": "B", "text": "1"}], "answerKey": "B"},
        {"answers": ["2", "1"], "label": 1},
        {"options": ["(A) 2", "(B) 1"], "label": ["B"], "answer": None},
        {"options": "a. 2\nb. 1", "Answer key": "b"},
        {"A": "A: 2", "B": "B: 1", "answer": "B: 1", "label": "easy"},
        {"Answer 1": "2", "Answer 2": "1", "Correct answer": "B"},
        {"choices": "[2 1]", "answer": "B"},
        {"choices": "['2'\n \"1\"]", "answer": "B"},
        {"options": "{'A': '2', 'B': '1'}", "answer": "1", "answer_idx": "B"},
        {
            "choices": "{'text': array(['2', '1'], dtype=object), "
            "'label': array(['1', '2'], dtype=object)}",
            "answerKey": "2",
        },
    ],
)
def test_every_layout_gives_the_same_question(record, records):
    plain = records({"question": "Least?", "choices": ["2", "1"], "answer": "B"})
    assert records({"question": "Least?", **record}) == plain


def test_initials_and_quotes_in_choices_are_kept(records):
    names = ["A. thaliana", "B. subtilis"]
    found = records(
        {"question": "Plant?", "choices": names, "answer": "A"},
        {"question": "Long?", "choices": """["it's 1 2" 'array(3)']""", "answer": "A"},
        {"question": "Up?", "choices": ["B) only", "A) only"], "answer": "A"},
    )
    expected = [names, ["it's 1 2", "array(3)"], ["B) only", "A) only"]]
    assert [list(q.choices) for q in found.questions] == expected


def test_an_ignored_column_of_long_text_is_named(records, caplog):
    row = {"question": "Up?", "choices": "x|y", "answer": "A", "context": "Sky. " * 20, "id": "7"}
    records(row)
    assert not caplog.text
    records(row | {"Explanation": "Sea. " * 20})
    assert "long text in explanation." in caplog.text


REPORTED = json.loads((CASES / "questions_expected.json").read_text("utf-8"))


@pytest.mark.parametrize("name", REPORTED)
@pytest.mark.parametrize("is_named", [False, True])
def test_a_published_set_without_choices_loads_as_it_is(name, is_named):
    kind, expected = REPORTED[name]["answers"], REPORTED[name]["questions"]
    found = load_questions(CASES / f"questions_{name}", answers=kind if is_named else None)
    assert found.answers == kind
    for question, wanted in zip(found.questions, expected, strict=True):
        assert all(part in question.text for part in wanted["shows"])
        for reply in wanted["accepts"]:
            label = read_answer(json.dumps({"answer": reply}), kind).label
            assert any(same_answer(label, gold, kind) for gold in question.accepted)


def drop(**answer):
    return {"number": "", "date": {"day": "", "month": "", "year": ""}, "spans": []} | answer


def nested(answer, *others):
    pair = {"question": "Q?", "answer": answer, "query_id": "1", "validated_answers": others}
    return {"nfl_1": {"passage": "P.", "qa_pairs": [pair], "wiki_url": "u"}}


@pytest.mark.parametrize(
    ("content", "accepted"),
    [
        (nested(drop(number="3"), drop(spans=["three"])), ("3", "three")),
        (nested(drop(spans=["Al", "Bo"])), ("Al, Bo", "Al and Bo", "Bo, Al", "Bo and Al")),
        (nested(drop(date={"day": "", "month": "May", "year": "1900"})), ("May 1900",)),
        (
            {"data": [{"paragraphs": [{"context": "P.", "qas": [
                {"question": "Q?", "answers": [{"text": "Al", "answer_start": 0}]}
            ]}]}]},
            ("Al",),
        ),
        (
            {"Data": [{"Context": "P.", "Question": "Q?", "QuestionId": "t", "EntityPages": [],
                       "Answer": {"Value": "Al|Bo", "Aliases": ["Albo"], "Type": "Entity"}}]},
            ("Al|Bo", "Albo"),
        ),
        ({"story": "P.", "question": "Q?", "answer": "Al", "aliases": "B; C"}, ("Al", "B", "C")),
        ({"body": "P.", "question": "Q?", "possible_answers": '["Al", "Bo"]'}, ("Al", "Bo")),
    ],
)  # fmt: skip
def test_nested_questions_keep_their_passage_and_every_answer(content, accepted, write):
    (question,) = load_questions(write("q.json", json.dumps(content))).questions
    assert (question.text, question.accepted) == ("P.\n\nQ?", accepted)


def test_asdiv_s_xml_has_numbers_and_names(tmp_path):
    problems = "".join(
        f'<Problem ID="{n}"><Body>P{n}.</Body><Question>Q?</Question><Answer>{answer}</Answer>'
        "<Solution-Type>Sum</Solution-Type><Formula>1+1</Formula></Problem>"
        for n, answer in enumerate([*["2 (figs)"] * 9, "Mrs. Hilt"])
    )
    (path := tmp_path / "ASDiv.xml").write_text(f"<C><ProblemSet>{problems}</ProblemSet></C>")
    found = load_questions(path)
    assert (found.answers, found.questions[9].text) == ("text", "P9.\n\nQ?")
    assert same_answer("2", found.questions[0].answer, "text")


def test_math_s_archive_is_graded_against_its_boxes(write, tmp_path):
    solutions = {
        r"So $\boxed{\frac{\sqrt{x^{2}}}{2}}$.": r"\frac{\sqrt{x^{2}}}{2}",
        r"First $\boxed{3}$ fails, which leaves $\boxed 9$.": "9",
        r"The roots are $\boxed{1}$ and $\boxed{-2}$.": "1, -2",
        r"It is $\fbox{2|x| + 1}$.": "2|x| + 1",
    }
    for n, solution in enumerate(solutions):
        problem = {"problem": f"{n}?", "level": "Level 1", "type": "Algebra", "solution": solution}
        write(f"MATH/test/algebra/{n}.json", json.dumps(problem))
    found = load_questions(tmp_path / "MATH", "algebra")
    assert found.answers == "text"
    assert [q.accepted for q in found.questions] == [(each,) for each in solutions.values()]


@pytest.mark.parametrize("kind", [None, "number", "text"])
@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"Situation": "Mira has nine plums.", "answer": "9"}, "what is in situation"),
        ({"code": "print(2 + 7)", "answer": "9"}, "what is in code"),
        ({"input": "2 7", "answer": "9"}, "what is in input"),
        ({"image": "plums.png", "answer": "9"}, "what is in image"),
        ({"context": {"sentences": [["A."]]}, "answer": "9"}, "what is in context_sentences"),
        ({"solution": "She eats two, so 9 - 2 = 7 are left."}, "a worked solution"),
        ({"answer": "She eats two, so 7 are left."}, "a worked solution"),
    ],
)
def test_no_option_drops_a_passage_or_grades_against_working(record, message, kind, records):
    with pytest.raises(InputError, match=message):
        records({"question": "How many?", **record}, answers=kind)


def test_gsm8k(shared_data):
    found = load_questions(shared_data / "gsm8k" / "test.jsonl")
    assert (found.name, found.answers, len(found.questions)) == ("gsm8k", "number", 1319)
    assert [(q.choices, q.answer, q.accepted) for q in found.questions[:2]] == [
        ((), "18", ("18",)),
        ((), "3", ("3",)),
    ]


def test_creative_is_open_and_labelled():
    creative = load_questions("creative")
    assert (creative.answers, {q.answer for q in creative.questions}) == ("open", {""})
    assert Counter(q.subject for q in creative.questions) == {"creative": 6, "planning": 6}
    assert "model-written" in creative.name and "language model" in creative.note
    with pytest.raises(InputError, match="of the kind open, not choice"):
        load_questions("creative", answers="choice")


@pytest.mark.parametrize(
    ("record", "asked", "kind", "accepted"),
    [
        ({"answer": "-$1,250.50"}, None, "number", ("-$1,250.50",)),
        ({"answer": "3/4", "id": 1, "code": "M-1"}, None, "number", ("3/4",)),
        ({"answer": "3/4", "difficulty": "easy"}, None, "number", ("3/4",)),
        ({"answer": 1969}, "text", "text", ("1969",)),
        ({"answer": ["NYC", "New York"]}, None, "text", ("NYC", "New York")),
        ({"answers": ["NYC", "New York"]}, None, "text", ("NYC", "New York")),
        ({"answer": "NYC | New York"}, None, "text", ("NYC", "New York")),
        ({"answer": "['NYC', 'New York']"}, None, "text", ("NYC", "New York")),
        ({"answer": "[0, 1]"}, None, "text", ("[0, 1]",)),
        ({"answer": "P(A|B)"}, None, "text", ("P(A|B)",)),
        ({"answer": "2|x| + 1"}, None, "text", ("2|x| + 1",)),
        ({"answer": "Add them. The answer is: 7"}, None, "number", ("7",)),
        ({"answer": r"\frac{1}{2}"}, "number", "number", (r"\frac{1}{2}",)),
        ({"answer": "7", "solution": r"So \boxed{07}."}, None, "number", ("7",)),
        ({"correct": False, "target": "6"}, None, "number", ("6",)),
        ({"answer": "C"}, "text", "text", ("C",)),
        ({"id": 1}, None, "open", ()),
        ({"answer": "4"}, "open", "open", ()),
    ],
)
def test_the_kind_of_answer(record, asked, kind, accepted, records):
    found = records({"question": "What?", **record}, answers=asked)
    (question,) = found.questions
    assert (found.answers, question.choices, question.accepted) == (kind, (), accepted)
    assert question.answer == "".join(accepted[:1])


@pytest.mark.parametrize(
    ("record", "asked", "message"),
    [
        ({"answer": "B"}, None, "found no choices"),
        ({"alt1": "x", "alt2": "y", "answer": "2"}, None, "no choices among alt1, alt2"),
        ({"Antworten": "x, y", "answer": "y"}, None, "no choices among antworten"),
        ({"choices": "x, y", "answer": "y"}, None, "found 1 choices"),
        ({"choices": "", "answer": "y"}, None, "found 0 choices"),
        ({"choices": "x|y"}, None, "no column answer"),
        ({"answers": ["x", "y"], "id_string": "test_0"}, None, "no column answer"),
        ({"result": "4"}, None, "no answer among the columns result"),
        ({"body": "", "equation": "1", "answer": "1"}, None, "body is empty"),
        ({"answer": ""}, None, "answer is empty"),
        ({"answer": "4"}, "choice", "found 0 choices"),
        ({"answer": "2,5"}, None, '"2,5" is not one number'),
        ({"answer": "four"}, "number", '"four" is not one number'),
        ({"choices": "1|2", "answer": "A"}, "number", "have choices"),
        ({"choices": "x|y", "answer": "x", "answer_idx": "B"}, None, "name different choices"),
        ({"answer": "4"}, "essay", "choice, number, text"),
    ],
)
def test_a_doubtful_kind_is_refused(record, asked, message, records):
    with pytest.raises(InputError, match=message):
        records({"question": "What?", **record}, answers=asked)


def test_a_slip_among_numbers_and_a_folder_of_two_kinds_are_refused(records, write):
    with pytest.raises(InputError, match=r'entry 5: the answer "1O" is not one number'):
        records(*({"question": f"{n}?", "answer": n} for n in (1, 2, 3, 4, "1O")))
    with pytest.raises(InputError, match=r'entry 2: the answer "#DIV/0!" is no value'):
        records(*({"question": f"{n}?", "answer": n} for n in (1, "#DIV/0!")))
    with pytest.raises(InputError, match=r'entry 2: the answer "about 7" is not one number'):
        records(*({"question": f"{n}?", "answer": n} for n in (5, "about 7")))
    write("both/sums.csv", "question,answer\nTwo and two?,4")
    with pytest.raises(InputError, match=r"two kinds \(number in sums.csv and open in tales.csv"):
        load_questions(write("both/tales.csv", "prompt\nTell a tale.").parent)


@pytest.mark.parametrize(
    ("question", "spans", "right", "wrong"),
    [
        ("Which two players scored?", ["Al", "Bo"], "Bo and Al", "Al"),
        ("Which players scored?", ["Al Day", "Bo", "Day", "Bo"], "Al Day, Bo", "Bo"),
        ("Who scored?", ["Al", "Bo"], "Al, Bo", "Bo"),
        ("Who scored?", ["Al Day", "Day"], "Day", "Bo"),
        ("Which river floods?", ["Danube", "Donau"], "Donau", "Rhine"),
    ],
)
def test_all_parts_of_an_answer_in_drop_s_flat_list_are_needed(
    question, spans, right, wrong, records
):
    record = {"passage": "P.", "query_id": "1", "answers_spans": {"spans": spans}}
    (found,) = records({"question": question, **record}).questions
    assert right in found.accepted and wrong not in found.accepted


@pytest.mark.parametrize(
    ("question", "is_right"), [("Find all the roots.", True), ("Sort all the roots.", False)]
)
def test_the_order_of_a_list_counts_unless_a_set_is_asked_for(question, is_right, records):
    (found,) = records({"question": question, "answer": "-2, 1"}).questions
    label = read_answer("Answer: 1, -2", "text").label
    assert any(same_answer(label, gold, "text") for gold in found.accepted) is is_right
