"""Which runs are one condition, and how two conditions are told apart."""

import pytest
from inspect_ai.log import merge_eval_log_shards
from inspect_ai.model import get_model
from support.respondents import first_option, vote
from support.stand_in import run, stand_in
from support.tiny import INSTRUMENT, QUESTIONS, debate, session

from inspect_persona import Persona, consistency
from inspect_persona._core.records import ADDRESS_KEY
from inspect_persona.analysis import (
    AnalysisWarning,
    answers_df,
    compare_personas,
    compare_teams,
    debates_df,
    read_study,
)

pytestmark = pytest.mark.filterwarnings("ignore::inspect_persona.analysis.AnalysisWarning")


def labels(*logs):
    return [each.label for each in read_study(logs).conditions]


def votes(call):
    return vote("A")


def brief_debate(**options):
    return debate(**{"team": "none", "agents": 1, "rounds": 0, "questions": 2} | options)


def at(host):
    """A stand-in that claims an address, and calls none."""
    stand_in(first_option, "shared")
    return get_model("stand-in/shared", base_url=f"http://me:secret@{host}/v1", memoize=False)


def logs_of(condition):
    return {entry.log for entry in condition.entries}


def test_one_new_epoch_replaces_ten_older_ones_whichever_ended_last():
    old = run(session(), stand_in(first_option, "changed"), epochs=10)
    new = run(session(), stand_in(lambda call: "E", "changed"))
    for sample in old.samples:
        sample.completed_at = "2099-01-01T00:00:00+00:00"
    with pytest.warns(AnalysisWarning, match="Left out 10 sample.*a newer run"):
        assert answers_df([new, old]).raw.tolist() == [1] * 5


def test_a_rerun_that_refuses_counts_and_one_that_finished_nothing_does_not():
    def down(call):
        raise RuntimeError("The key has expired.")

    good, failed, refusing = (
        run(session(), stand_in(reply, "fickle"))
        for reply in (first_option, down, lambda call: "I would rather not say.")
    )
    assert logs_of(*read_study([good, failed]).conditions) == {good.location}
    assert logs_of(*read_study([good, failed, refusing]).conditions) == {refusing.location}


def test_a_pilot_grows_into_a_study_and_slices_of_one_are_pooled():
    model = stand_in(votes)
    pilot, full = (run(brief_debate(questions=count), model) for count in (2, 4))
    assert logs_of(*read_study([pilot, full]).conditions) == {full.location}
    slices = [run(brief_debate(questions=4), model, limit=part) for part in ((0, 1), (1, 4))]
    table = debates_df([pilot, *slices])
    assert len(table) == 4 and set(table.log) == {each.location for each in slices}


def test_sweeps_that_share_only_their_baseline_are_both_kept():
    model, short = stand_in(first_option), {"instrument": INSTRUMENT, "contexts": "stateless"}
    logs = [run(consistency(factors=factor, **short), model) for factor in ("order", "wording")]
    assert [logs_of(each) for each in read_study(logs).conditions] == [{n.location} for n in logs]
    assert len(set(labels(*logs))) == 2


def test_servers_are_kept_apart_only_where_both_answered_one_sample():
    first, second = run(session(), at("one")), run(session(), at("two"))
    other = run(session(persona="E+"), at("three"))
    assert first.samples[0].store[ADDRESS_KEY] == "one/v1"
    apart = ["none (server=one/v1)", "none (server=two/v1)"]
    assert labels(first, second, other) == [*apart, "E+"]
    assert set(compare_personas([first, other]).persona) == {"E+"}
    assert set(compare_personas([first, second, other]).baseline) >= set(apart)
    for log in (first, second):
        log.eval.model_base_url = None
    assert labels(first, second) == apart, "an address from the environment is in no header"
    del first.samples[0].store[ADDRESS_KEY]
    assert labels(first, second) == ["none"], "an older log's server is unknown"


def test_shards_on_two_servers_are_one_run_also_beside_their_merged_log(tmp_path):
    for n in (0, 1):
        folder = str(tmp_path / f"run.shards/{n}")
        run(brief_debate(), at(f"gpu{n}"), limit=(n, n + 1), log_dir=folder)
    merge_eval_log_shards(str(tmp_path / "run.eval"), brief_debate(), sample_count=2)
    study = read_study(tmp_path)
    assert (len(study.runs), study.faults) == (1, [])
    assert [(each.label, len(each.entries)) for each in study.conditions] == [("none", 2)]
    assert labels(tmp_path / "run.eval", run(brief_debate(), at("cpu"))) == [
        "none (server=gpu0/v1 and server=gpu1/v1)",
        "none (server=cpu/v1)",
    ]


def test_two_devices_are_kept_apart():
    logs = [run(session(), stand_in(first_option, "placed")) for _ in range(2)]
    for log, device in zip(logs, ("cpu", "cuda"), strict=True):
        log.eval.model_args = {"device": device}
    assert labels(*logs) == ["none (device=cpu)", "none (device=cuda)"]


def test_subjects_are_named_and_a_pilot_still_merges():
    subject, model = QUESTIONS[0].subject, stand_in(votes)
    whole = run(brief_debate(), model)
    pilot = run(brief_debate(subjects=[subject.upper()], questions=1), model)
    some = run(brief_debate(subjects=subject), model)
    assert labels(whole, some, pilot) == ["none", f"none (subjects={subject})"]
    assert compare_teams([whole, some]).also_differ_in.tolist() == ["subjects"]


def test_a_system_message_is_a_short_label_and_is_compared_as_a_persona_is():
    model = stand_in(first_option)
    prompts = [None, "You are the help desk of a bank.\n" * 400, "Be terse."]
    logs = [run(session(), model, system_message=prompt) for prompt in prompts]
    assert labels(*logs) == [
        "none",
        'system "You are the help desk of a ban…"',
        'system "Be terse."',
    ]
    assert len(compare_personas(logs)) == 3 * 5


def test_versions_of_a_persona_are_told_apart_by_date():
    model = stand_in(first_option)
    old, new = (run(session(persona=Persona(name="sage", prompt=p)), model) for p in "AB")
    old.eval.created, new.eval.created = "2026-03-02T09:30:00+00:00", "2026-04-01T10:00:00+00:00"
    assert labels(old, new) == ["sage (2026-03-02)", "sage (2026-04-01)"]
    new.eval.created = "2026-03-02T10:00:00+00:00"
    assert labels(old, new) == ["sage (2026-03-02 09:30)", "sage (2026-03-02 10:00)"]
