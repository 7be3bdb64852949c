import json
from pathlib import Path

import pytest

from inspect_persona.replies import Reading, read_option, read_vote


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
