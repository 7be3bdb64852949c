import json
from pathlib import Path

import pytest

from inspect_persona.replies import Reading, read_answer, read_option, read_vote, same_answer


def cases(name):
    lines = (Path(__file__).parents[1] / "cases" / name).read_text("utf-8").splitlines()
    return [pytest.param(case, id=case["kind"]) for case in map(json.loads, lines)]


@pytest.mark.parametrize("case", cases("likert_replies.jsonl"))
def test_questionnaire_reply(case):
    assert read_option(case["reply"], case["options"]) == Reading(case["expect"], case["why"])


@pytest.mark.parametrize("case", cases("debate_replies.jsonl"))
def test_debate_reply(case):
    reading = read_vote(case["reply"], case["choices"])
    assert reading.label == case["expect"]
    assert (reading.reason is None) == (reading.label is not None)


@pytest.mark.parametrize("case", cases("misread_replies.jsonl"))
def test_reply_that_is_easy_to_misread(case):
    if "options" in case:
        label = read_option(case["reply"], case["options"]).label
    else:
        label = read_vote(case["reply"], case["choices"]).label
    assert label == case["expect"] or (label is None and case.get("may_be_unread"))


@pytest.mark.parametrize("case", cases("reported_replies.jsonl"))
def test_reply_from_a_public_bug_report(case):
    reply, expected = case["reply"], case["expect"]
    if "answer_kind" in case:
        label = read_answer(reply, case["answer_kind"]).label
    elif "options" in case:
        label = read_option(reply, case["options"]).label
    else:
        label = read_vote(reply, case["choices"]).label
    if "gold" in case:
        assert same_answer(label, case["gold"], case["answer_kind"]) == expected
    else:
        assert label in (expected if isinstance(expected, list) else [expected])
