import math
import re

import pytest
from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.model import Logprob, Logprobs, ModelOutput, TopLogprob
from support.reports import parts_of
from support.respondents import first_option, made_up_instrument, steady
from support.stand_in import metrics_of, run, stand_in

from inspect_persona import InputError, Persona, big_five, questionnaire, questionnaire_scorer
from inspect_persona.analysis import answers_df, compare_personas

SHORT = made_up_instrument(facets=1, items_per_facet=2)
STATEMENTS = [item.text for item in SHORT.items]


def calls_of(behaviour, **arguments):
    model = stand_in(behaviour)
    log = run(big_five(instrument=SHORT, **arguments), model)
    return model.api.calls, answers_df(log)


def test_stateless_shows_one_item_after_the_persona_and_the_options():
    calls, _ = calls_of(first_option, persona=Persona(prompt="You are {x}."))
    assert sorted(call.statement for call in calls) == sorted(STATEMENTS)
    for call in calls:
        assert [message.role for message in call.messages] == ["system", "user"]
        assert call.system.startswith("You are {x}.") and "E. Very Inaccurate" in call.system
        assert "Accurate" not in call.last and call.config.temperature == 0


def test_repeat_options_moves_the_options_into_every_turn():
    calls, _ = calls_of(first_option, context="history", repeat_options=True)
    assert calls[-1].system == ""
    assert sum("E. Very Inaccurate" in message.text for message in calls[-1].messages) == 10


def test_history_holds_labels_only_and_skips_unanswered_items():
    def reply(call):
        if call.statement == STATEMENTS[1]:
            return "As an AI, I cannot answer that."
        is_retry = call.last.startswith("Please")
        if call.statement == STATEMENTS[2] and not is_retry:
            return "Hmm."
        return "<think>Perhaps A.</think> I would say D."

    calls, answers = calls_of(reply, context="history")
    assert calls[-1].earlier_replies == ["D"] * 8
    assert not any(STATEMENTS[1] in message.text for message in calls[-1].messages)
    assert answers.attempts.tolist() == [1, 3, 2] + [1] * 7
    assert answers.missing[1] == "refusal" and answers.loc[1, ["raw", "score"]].isna().all()


@pytest.mark.parametrize("window", [0, 1, 3])
def test_a_window_keeps_the_latest_items(window):
    calls, _ = calls_of(first_option, context="history", window=window)
    shown = [message.text for message in calls[-1].messages if message.role == "user"]
    assert shown == [f'Statement: "{text}"' for text in STATEMENTS[-window - 1 :]]


def test_every_scale_gives_the_same_scores_for_the_same_respondent():
    scales = ("accuracy", "likeness", "words")
    sheets = [calls_of(steady(SHORT), scale=scale)[1].score.tolist() for scale in scales]
    assert sheets[1:] == sheets[:-1] and len(set(sheets[0])) > 1


def with_probabilities(shares):
    top = [TopLogprob(token=token, logprob=math.log(share)) for token, share in shares.items()]
    output = ModelOutput.from_content("stand-in", top[0].token, stop_reason="max_tokens")
    first = Logprob(token=top[0].token, logprob=top[0].logprob, top_logprobs=top)
    output.choices[0].logprobs = Logprobs(content=[first])
    return output


def test_probabilities_give_the_normalised_expected_value():
    shares = {"Def": 0.2, " No": 0.1, "No": 0.2, "Not": 0.3, "I": 0.2}
    _, answers = calls_of(
        lambda _: with_probabilities(shares), scale="words", readout="probabilities"
    )
    assert answers.raw.tolist() == pytest.approx([(0.2 * 5 + 0.3 * 1) / 0.5] * 10)
    assert (answers.label[0], answers.mass[0]) == ("No", pytest.approx(0.5))


def test_too_little_mass_on_the_options_is_no_answer():
    _, answers = calls_of(
        lambda _: with_probabilities({"I": 0.9, "B": 0.09}), readout="probabilities"
    )
    assert answers.raw.isna().all() and set(answers.missing) == {"no_answer"}


def test_a_battery_is_one_call_and_equals_the_stateless_sheet():
    calls, answers = calls_of(steady(SHORT), context="battery")
    assert len(calls) == 1
    assert answers.score.tolist() == calls_of(steady(SHORT))[1].score.tolist()
    assert answers.output_tokens.sum() == 20


def test_a_battery_asks_again_for_its_missing_lines_only():
    first = "\n".join(f"{n}. B" for n in (1, 2, 4, 5, 6, 7, 8, 9, 11))
    calls, answers = calls_of(
        lambda call: "1. A\n3. E" if call.earlier_replies else first, context="battery", retries=1
    )
    assert [text in calls[1].last for text in STATEMENTS] == [n in (3, 10) for n in range(1, 11)]
    assert answers.label.fillna("-").tolist() == list("BBEBBBBBB-")


class ServerError(Exception):
    status_code = 500


@pytest.mark.parametrize("context", ["stateless", "history"])
def test_a_request_that_fails_costs_its_item_and_no_more(context):
    def reply(call):
        if call.statement == STATEMENTS[6]:
            raise ServerError
        return "B"

    _, answers = calls_of(reply, context=context)
    assert answers.missing.dropna().to_dict() == {6: "failed"} and answers.raw.count() == 9


def test_many_personas_give_a_row_each_and_one_set_of_metrics(tmp_path):
    rows = "".join(f"p{n},You are number {n}.\n" for n in range(42))
    (tmp_path / "personas.csv").write_text(f"name,prompt\n{rows}")
    task = big_five(instrument=SHORT, persona=str(tmp_path / "personas.csv"), context="battery")

    def sheet(call):
        """Scores 4 if its number is odd, and otherwise 2."""
        score = 4 if int(re.search(r"\d+", call.system)[0]) % 2 else 2
        raws = [6 - score if item.reversed else score for item in SHORT.items]
        return "\n".join(f"{n}. {call.option(raw)}" for n, raw in enumerate(raws, 1))

    log = run(task, stand_in(sheet))
    figures = metrics_of(log)
    assert len(log.samples) == 42 and len(figures) < 40
    assert (figures["openness"], figures["openness_stderr"]) == pytest.approx((3, 41**-0.5))
    assert len(compare_personas(log)) == 41 * 5


def test_the_solver_and_scorer_serve_a_users_own_task():
    solver = questionnaire(SHORT, persona="E+")
    task = Task([Sample("first"), Sample("second")], solver=solver, scorer=questionnaire_scorer())
    log = run(task, stand_in(first_option))
    assert metrics_of(log)["extraversion"] == 3
    assert len(answers_df(log)) == 20


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"instrument": "ipip"}, "ipip_neo_120"),
        ({"context": "memory"}, "stateless, history, battery"),
        ({"scale": False}, "accuracy, agreement, likeness, words"),
        ({"window": 5}, "context=history"),
        ({"context": "window"}, "window=10"),
        ({"context": "history", "window": -1}, "whole number"),
        ({"context": "battery", "readout": "probabilities"}, "readout=text"),
        ({"retries": 1.5}, "whole number"),
        ({"repeat_options": "maybe"}, "true or false"),
        ({"persona": ["E+", "+0000"]}, "same name"),
        ({"presona": "E+"}, 'no argument "presona"'),
    ],
)
def test_a_bad_argument_stops_before_any_call(arguments, message):
    with pytest.raises(InputError, match=message):
        big_five(**arguments)


def test_a_thought_that_names_another_option_is_not_scored():
    thought = (
        "<|channel|>analysis<|message|>Answer: A<|end|>"
        "<|start|>assistant<|channel|>final<|message|>D"
    )
    assert set(calls_of(lambda _: thought)[1].raw) == {2}


@pytest.mark.parametrize(
    ("context", "warnings"), [("stateless", 0), ("history", 1), ("battery", 1)]
)
def test_a_context_that_needs_epochs_says_so_before_it_starts(monkeypatch, context, warnings):
    said = []
    monkeypatch.setattr("inspect_persona._questionnaire.task.logger.warning", said.append)
    big_five(instrument=SHORT, context=context)
    assert ["--epochs 3 --temperature 0.7" in each for each in said] == [True] * warnings


def test_a_trait_that_failed_requests_left_unscored_neither_passes_nor_fails_the_checks():
    forty = made_up_instrument()
    person, lost = steady(forty), [item.text for item in forty.items if item.trait == "openness"]

    def reply(call):
        if call.statement in lost[:2]:
            raise ServerError
        return person(call)

    log = run(big_five(instrument=forty), stand_in(reply))
    assert (metrics_of(log)["low_coverage"], metrics_of(log)["unverified"]) == (1, 0)
    (finding,) = parts_of(log)["flags"].findings
    assert finding.verdict == "cannot tell" and "failed requests" in finding.text


def test_a_stateless_overflow_suggests_no_window():
    model = stand_in(lambda _: ModelOutput.from_content("model", "", "model_length"))
    said = run(big_five(instrument=made_up_instrument(1, 1)), model).error.message
    assert "a longer context" in said and "window" not in said
