"""What Inspect's viewer is given to show."""

import math

import pytest
from inspect_ai import Task
from inspect_ai.dataset import Sample
from support.respondents import made_up_instrument, vote
from support.stand_in import metrics_of, run, stand_in

import inspect_persona
from inspect_persona import big_five, debate, debate_scorer, team_debate

# At 1,280 pixels, about this many characters fit beside a task's name and a long model name.
ROOM_IN_THE_HEADER = 43
ITEMS = {"instrument": made_up_instrument(facets=1, items_per_facet=2)}
TASKS = {
    "big_five": ITEMS,
    "consistency": ITEMS | {"factors": "stability", "contexts": "stateless"},
    "history_window": ITEMS | {"windows": [0, 3]},
    "item_order": ITEMS | {"shuffles": 1, "contexts": "stateless"},
    "persona_fidelity": ITEMS | {"sweeps": "levels", "traits": "openness", "context": "battery"},
    "calibrate": ITEMS | {"team": "same", "max_steps": 0},
    "mmlu_debate": {"dataset": "practice", "questions": 2, "rounds": 1},
}
QUESTION = Sample("Which is prime?", choices=["9", "11", "15"], target="B")


def answer(call):
    if "for each statement" in call.system:
        return "\n".join(f"{n}. {call.random.choice('ABC')}" for n in range(1, 11))
    return call.random.choice("ABBCC")


@pytest.mark.parametrize("name", TASKS)
def test_the_header_gets_short_names_and_the_samples_get_rounded_scores(name):
    log = run(getattr(inspect_persona, name)(**TASKS[name]), stand_in(answer))
    header = list(metrics_of(log))[:5]
    assert len("".join(header)) <= ROOM_IN_THE_HEADER and "accuracy_sd" not in header
    values = [score.value for sample in log.samples for score in sample.scores.values()]
    numbers = [n for value in values if isinstance(value, dict) for n in value.values()]
    assert all(math.isnan(number) or number == round(number, 3) for number in numbers)


@pytest.mark.parametrize("context", ["stateless", "history", "battery"])
def test_each_reply_shows_its_item_trait_and_score_and_no_model_sees_them(tmp_path, context):
    path = tmp_path / "grit.csv"
    path.write_text("text,trait,key\nI go on.,grit,+\nI give up.,grit,-\nI nap.,grit,-\n")

    def reply(call):
        if context == "battery":
            return "1. B\n2. A"
        return {"I go on.": "B", "I give up.": "A", "I nap.": ""}[call.statement]

    model = stand_in(reply)
    (sample,) = run(big_five(instrument=path, context=context, retries=0), model).samples
    shown = {k: v for message in sample.messages for k, v in (message.metadata or {}).items()}
    assert shown.pop("item 3").startswith("grit (reversed), missing")
    assert shown == {"item 1": "grit, score 4", "item 2": "grit (reversed), score 1"}
    sent = [message for call in model.api.calls for message in call.messages]
    assert not any(message.metadata or "grit" in message.text for message in sent)


def test_a_short_name_in_the_header_stands_for_the_trait_that_it_names():
    figures = metrics_of(run(big_five(**ITEMS), stand_in(answer)))
    traits = ["extraversion", "conscientiousness", "agreeableness", "openness", "neuroticism"]
    assert [figures[letter] for letter in "ECAON"] == pytest.approx(
        [figures[trait] for trait in traits], nan_ok=True
    )
    assert list(figures)[:5] == list("ECAON")


def test_a_debates_calls_lie_under_their_speakers_and_a_change_of_answer_is_marked():
    def reply(call):
        is_first = "replied:" not in call.last
        return vote("A" if is_first and "talkative" in call.system.lower() else "B")

    team = [{"name": "Ann", "prompt": "Be talkative."}, {"name": "Bo", "prompt": "Be brief."}]
    task = Task([QUESTION], solver=debate(team, rounds=1), scorer=debate_scorer())
    (sample,) = run(task, stand_in(reply)).samples
    spans = {event.id: event.name for event in sample.events if event.event == "span_begin"}
    speakers = [spans[event.span_id] for event in sample.events if event.event == "model"]
    assert sorted(speakers) == ["Agent 1, Ann"] * 2 + ["Agent 2, Bo"] * 2
    assert "**Agent 1: A → B**" in sample.messages[2].text
    assert not any(message.metadata for message in sample.messages)


def test_an_open_debate_is_not_marked_as_unanswered():
    task = team_debate(dataset="creative", questions=1, rounds=0, agents=1)
    log = run(task, stand_in(lambda _: "A poem."))
    assert log.samples[0].scores["debate_scorer"].value == "open"
    assert list(metrics_of(log))[:5] == [
        *("output_tokens", "calls", "na_rate", "debates", "epochs")
    ]
