"""Someone else's eval behaves as if this package were not installed."""

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.solver import generate
from support.server import Completion
from support.tiny import client, replies, session

from inspect_persona._model.reply_cache import replies_cached_in


def test_a_task_that_shares_our_model_at_the_same_time_is_left_alone(serve, tmp_path):
    def reply(request):
        # For us, a reply that fills its cap is cut off, and a count this low means a cut prompt.
        return "B" if "Statement" in request.last else Completion("one two", input_tokens=1024)

    def theirs():
        return Task([Sample("word " * 3000)], solver=generate(max_tokens=2), name="theirs")

    def what_happened(log):
        (sample,) = log.samples
        (call,) = (event for event in sample.events if event.event == "model")
        output = sample.output.model_dump(include={"completion", "usage", "metadata"})
        return [e.event for e in sample.events], call.role, sample.output.stop_reason, output

    model = client(serve(reply))
    quiet = {"model": model, "log_realtime": False, "ctl_server": False}
    (before,), parts = eval(theirs(), **quiet), set(vars(model.api))
    with replies_cached_in(tmp_path / "cache"):
        ours, beside = eval([session(), theirs()], max_tasks=2, **quiet)
    assert {answer.label for answer in replies(ours)} == {"B"}
    assert what_happened(beside) == what_happened(before)
    assert beside.samples[0].output.stop_reason == "stop"
    assert set(vars(model.api)) == parts
    assert "state" in [event.event for event in ours.samples[0].events]
