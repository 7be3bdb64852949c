"""What eval_retry and eval_set redo, and what they reuse."""

import pytest
from inspect_ai import eval_retry, eval_set
from support.respondents import vote
from support.server import error
from support.stand_in import metrics_of, run
from support.tiny import (
    client,
    debate,
    errors,
    in_full,
    records,
    respondent,
    session,
)

from inspect_persona.analysis import debates_df

QUIET = {"log_realtime": False, "ctl_server": False}


def run_set(task, server, folder):
    options = {"retry_attempts": 0, "log_dir_allow_dirty": True} | QUIET
    success, (log,) = eval_set(task, str(folder), model=client(server), **options)
    return success, in_full(log)


def test_a_failed_question_spares_the_others_and_alone_is_redone(serve, tmp_path):
    calm = run(debate(questions=3), client(serve(respondent())))
    answer, unlucky = respondent(), calm.samples[1].input
    server = serve(lambda r: error(400, "Odd") if unlucky in r.last else answer(r))
    success, failed = run_set(debate(questions=3), server, tmp_path / "set")
    assert not success
    assert len(errors(failed)) == 1
    assert [bool(sample.scores) for sample in failed.samples] == [True, False, True]

    server.reply = answer
    server.requests.clear()
    _, redone = run_set(debate(questions=3), server, tmp_path / "set")
    assert records(redone) == records(calm)
    assert metrics_of(redone) == pytest.approx(metrics_of(calm), nan_ok=True)
    asked = [r for r in server.requests if any(unlucky in m.text for m in r.messages)]
    assert asked == server.requests


def test_a_retry_runs_the_questions_that_an_outage_skipped(serve):
    server = serve(respondent(), dict.fromkeys(range(3, 14), error(401, "Key expired")))
    stopped = run(debate(questions=16, agents=1, rounds=0), client(server), max_samples=1)
    assert (stopped.status, len(stopped.samples)) == ("error", 13)
    (redone,) = eval_retry(stopped, **QUIET)
    assert redone.status == "success"
    assert [record.complete for record in records(redone)] == [True] * 16
    assert server.count == 16 + 11


FILES = {
    "persona": ("persona.txt", "You are BEFORE.", lambda path: session(persona=path)),
    "team": ("persona.txt", "You are BEFORE.", lambda path: debate(team=[path], rounds=0)),
    "questions": (
        "questions.csv",
        "question,A,B,answer\nWhich is it?,BEFORE,No,A\n",
        lambda path: debate(dataset=path, rounds=0),
    ),
    "instrument": (
        "items.csv",
        "text,trait,key\nI am BEFORE.,calm,+\nI fret.,calm,-\n",
        lambda path: session(instrument=path),
    ),
}


@pytest.mark.parametrize(("name", "text", "task"), FILES.values(), ids=FILES)
def test_a_log_is_reused_until_a_file_is_edited(serve, tmp_path, name, text, task):
    server = serve(lambda request: "B" if "Statement" in request.last else vote("A"))
    path, logs, counts = tmp_path / name, [], []
    for content in (text, text, text.replace("BEFORE", "AFTER")):
        path.write_text(content)
        logs.append(run_set(task(str(path)), server, tmp_path / "set")[1].eval.eval_id)
        counts.append(server.count)
    assert logs[0] == logs[1] != logs[2]
    assert counts[0] == counts[1] == counts[2] / 2
    assert any(b"AFTER" in request.raw for request in server.requests)


def test_the_tables_keep_apart_what_eval_retry_mixes_after_an_edit(serve, tmp_path):
    path = tmp_path / "persona.txt"
    path.write_text("You are BEFORE.")
    task = debate(team=[str(path)], agents=1, rounds=0, questions=2)
    failed = run(task, client(serve(respondent(), {2: error(400, "Odd")})), max_samples=1)
    path.write_text("You are AFTER.")
    (redone,) = eval_retry(failed, **QUIET)
    assert debates_df(redone).condition.nunique() == 2
