"""The cache of a study or a search."""

import math
import os

import pytest
from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.model import CachePolicy, Logprob, Logprobs, ModelOutput
from support.stand_in import run, stand_in

from inspect_persona import InputError
from inspect_persona._model.reply_cache import replies_cached_in


def ask(model, *questions):
    log = run(Task([Sample(each) for each in questions]), model, cache=CachePolicy(expiry=None))
    return [event for sample in log.samples for event in sample.events if event.event == "model"]


def test_a_larger_run_pays_only_for_new_and_filtered_calls_and_keeps_one_file(tmp_path):
    def answer(call):
        stop = "content_filter" if call.last == "filtered" else "stop"
        output = ModelOutput.from_content("stand-in", f"Oui, ça va: {call.last}", stop)
        output.choices[0].logprobs = Logprobs(content=[Logprob(token="Oui", logprob=-math.inf)])
        return output

    model, folder = stand_in(answer), tmp_path / "cache"
    with replies_cached_in(folder):
        pilot = ask(model, "old", "filtered")
    with replies_cached_in(folder):
        full = ask(model, "old", "filtered", "new")
    assert sorted(call.last for call in model.api.calls) == ["filtered", "filtered", "new", "old"]
    assert [call.cache for call in full] == ["read", "write", "write"]
    assert full[0].output.choices == pilot[0].output.choices
    assert [path.name for path in folder.rglob("*") if path.is_file()] == ["replies.sqlite"]
    assert ask(model, "old")[0].cache == "write"


def test_the_files_that_an_earlier_release_cached_are_still_read(tmp_path, monkeypatch):
    model = stand_in(lambda _: "Yes.")
    with monkeypatch.context() as earlier:
        earlier.setenv("INSPECT_CACHE_DIR", str(tmp_path / "cache"))
        ask(model, "old")
    users_own = os.environ["INSPECT_CACHE_DIR"]
    with replies_cached_in(tmp_path / "cache"):
        assert ask(model, "old")[0].cache == "read"
    assert os.environ["INSPECT_CACHE_DIR"] == users_own


def test_a_damaged_cache_is_named_with_the_cure(tmp_path):
    (tmp_path / "replies.sqlite").write_text("no database" * 100)
    with pytest.raises(InputError, match=r"replies.sqlite.*delete"), replies_cached_in(tmp_path):
        pass
