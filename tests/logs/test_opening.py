"""The quick way of opening a log finds what Inspect's own reader finds."""

import gc
import json
import zipfile
from pathlib import Path

import fsspec
import pytest
from inspect_ai.log import ProvenanceData, invalidate_samples, read_eval_log, write_eval_log

from inspect_persona import InputError
from inspect_persona._logs import opening
from inspect_persona.analysis import AnalysisWarning, read_study

STORED = Path(__file__).parents[1] / "stored"
DEBATE = STORED / "v2" / "team_debate.eval"


def as_inspect_reads(location):
    return opening.from_memory(read_eval_log(location)).samples


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return [(name, archive.read(name)) for name in archive.namelist()]


def archive_of(members, path):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members:
            archive.writestr(name, content)
    return str(path)


def first_sample():
    name, content = next(each for each in members_of(DEBATE) if each[0].startswith("samples/"))
    return name, json.loads(content)


@pytest.fixture
def no_slow_reading(monkeypatch):
    def header(location, header_only=False, **_):
        assert header_only, "The samples were left to Inspect's reader."
        return read_eval_log(location, header_only=True)

    monkeypatch.setattr(opening, "read_eval_log", header)


@pytest.mark.parametrize("path", [DEBATE, STORED / "v1" / "consistency.eval"], ids=lambda p: p.stem)
def test_stored_logs_give_the_same_samples_in_the_same_order(path, no_slow_reading):
    assert opening.from_file(str(path)).samples == as_inspect_reads(path) != []


def test_a_remote_log_and_a_json_log_give_the_same_samples(tmp_path):
    with fsspec.open("memory://opening/debate.eval", "wb") as remote:
        remote.write(DEBATE.read_bytes())
    write_eval_log(read_eval_log(DEBATE), tmp_path / "debate.json")
    for location in ("memory://opening/debate.eval", str(tmp_path / "debate.json")):
        assert opening.from_file(location).samples == as_inspect_reads(DEBATE)


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_an_unfinished_log_gives_the_last_copy_of_a_sample(tmp_path, no_slow_reading):
    name, sample = first_sample()
    again = json.dumps(sample | {"store": {"score": float("inf")}})
    kept = [each for each in members_of(DEBATE) if each[0].startswith(("samples/", "_journal/"))]
    location = archive_of([*kept, (name, again)], tmp_path / "running.eval")
    header, samples = opening.from_file(location)
    assert header.status == "started" and samples == as_inspect_reads(location)
    assert [each.store for each in samples if each.id == sample["id"]] == [{"score": float("inf")}]


def test_json_that_only_inspect_can_parse_is_left_to_it(tmp_path):
    name, sample = first_sample()
    deep = json.loads("[" * 220 + "]" * 220)
    changed = json.dumps(sample | {"metadata": sample["metadata"] | {"deep": deep}})
    members = (dict(members_of(DEBATE)) | {name: changed}).items()
    samples = opening.from_file(archive_of(members, tmp_path / "deep.eval")).samples
    assert [each.store for each in samples] == [each.store for each in as_inspect_reads(DEBATE)]


def test_an_invalidated_sample_is_left_out(tmp_path):
    log = read_eval_log(DEBATE)
    log = invalidate_samples(log, [log.samples[0].uuid], ProvenanceData(author="test"))
    write_eval_log(log, tmp_path / "edited.eval")
    with pytest.warns(AnalysisWarning, match=f"1 of the {len(log.samples)} samples"):
        (team,) = read_study(tmp_path / "edited.eval").conditions
    assert len(team.entries) == len(log.samples) - 1


def test_the_garbage_collector_runs_again_after_a_failed_reading(tmp_path):
    with pytest.raises(InputError):
        read_study([DEBATE, tmp_path / "absent.eval"])
    assert gc.isenabled()
