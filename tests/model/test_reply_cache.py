"""The cache of a study or a search."""

import math

import pytest
from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.model import Logprob, Logprobs, ModelOutput
from support.stand_in import run, stand_in
from support.tiny import records, session

from inspect_persona import InputError
from inspect_persona._model.reply_cache import replies_cached_in, was_paid


def calls_of(log):
    return [event for event in log.samples[0].events if event.event == "model"]


def test_a_second_run_pays_only_for_filtered_calls_and_keeps_one_file(tmp_path):
    certain = Logprobs(content=[Logprob(token="ç", logprob=-math.inf)])

    def answer(call):
        stop = "content_filter" if "habit 2." in call.last else "stop"
        output = ModelOutput.from_content("stand-in", "B", stop)
        output.choices[0].logprobs = certain
        return output

    model, logs = stand_in(answer), []
    for _ in range(2):
        with replies_cached_in(tmp_path / "cache"):
            logs.append(run(session(retries=0), model, cache=True))
    first, again = logs
    assert len(model.api.calls) == 5 + 1
    assert records(again) == records(first)
    assert sum(map(was_paid, calls_of(again))) == 1
    assert again.stats.model_usage[str(model)].output_tokens == 1
    assert all(call.output.choices[0].logprobs == certain for call in calls_of(again))
    kept = [path.name for path in tmp_path.rglob("*") if path.is_file() and path.suffix != ".eval"]
    assert kept == ["replies.sqlite"]
    run(session(retries=0), model)
    assert len(model.api.calls) == 6 + 5


def test_someone_elses_task_keeps_to_inspects_cache(tmp_path):
    model = stand_in(lambda _: "Yes.")
    with replies_cached_in(tmp_path / "cache"):
        run(Task([Sample("Well?")]), model, cache=True)
    assert calls_of(run(Task([Sample("Well?")]), model, cache=True))[0].cache == "read"


def test_a_damaged_cache_is_named_with_the_cure(tmp_path):
    (tmp_path / "replies.sqlite").write_text("no database" * 100)
    with pytest.raises(InputError, match=r"replies.sqlite.*delete"), replies_cached_in(tmp_path):
        pass
