"""Two workers write Inspect's shards to a real S3 server."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import boto3
import pytest
from botocore.config import Config
from inspect_ai.log import merge_eval_log_shards, read_eval_log
from support.processes import free_ports, running
from support.stand_in import metrics_of, run
from support.tiny import client, debate, records, respondent

from inspect_persona.analysis import AnalysisWarning, debates_df, teams_df

FOLDER = "s3://studies/debate"
SIZE = {"dataset": "practice", "questions": 3, "runs": 2, "rounds": 1}
PARTS = ("s3", "master", "volume", "filer")
CREDENTIALS = {"accessKey": "dummy-access", "secretKey": "dummy-secret"}


@pytest.fixture
def s3(tmp_path, monkeypatch):
    if not (weed := shutil.which("weed")):
        pytest.skip("SeaweedFS's weed is not on the PATH")
    names = [f"{part}.port{kind}" for part in PARTS for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    environment = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{ports['s3.port']}",
        "AWS_ENDPOINT_URL_S3": f"http://127.0.0.1:{ports['s3.port']}",
        "AWS_ACCESS_KEY_ID": CREDENTIALS["accessKey"],
        "AWS_SECRET_ACCESS_KEY": CREDENTIALS["secretKey"],
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": str(tmp_path / "none"),
        "AWS_SHARED_CREDENTIALS_FILE": str(tmp_path / "none"),
    }
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    for name in ("AWS_PROFILE", "AWS_SESSION_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    identity = {"name": "test", "credentials": [CREDENTIALS], "actions": ["Admin"]}
    (tmp_path / "s3.json").write_text(json.dumps({"identities": [identity]}))
    command = [
        *(weed, "server", "-s3", "-s3.config=s3.json", "-dir=.", "-master.telemetry=false"),
        *("-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3.ip.bind=127.0.0.1", "-s3.port.iceberg=0"),
        *("-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock", "-master.peers=none"),
        *("-master.volumeSizeLimitMB=16", "-volume.max=32", "-volume.minFreeSpace=0"),
        *(f"-{name}={port}" for name, port in ports.items()),
    ]
    store = boto3.Session().client("s3", config=Config(retries={"total_max_attempts": 1}))

    def ready():
        if not store.list_buckets()["Buckets"]:
            store.create_bucket(Bucket="studies")
        store.put_object(Bucket="studies", Key="ready", Body=b"1")

    with running(command, ready, tmp_path / "weed.txt", cwd=tmp_path):
        yield
    # It has no option to put these elsewhere.
    for part in PARTS:
        Path(f"/tmp/seaweedfs-{part}-grpc-{ports[f'{part}.port.grpc']}.sock").unlink(
            missing_ok=True
        )


def worker(server, number, samples):
    return subprocess.Popen(
        [
            *(sys.executable, "-m", "inspect_ai", "eval", "inspect_persona/mmlu_debate"),
            *(f"-T{name}={value}" for name, value in SIZE.items()),
            *("--model", "openai/gpt-4o", "--model-base-url", f"{server.url}/v1"),
            *("--limit", samples, "--log-dir", f"{FOLDER}/run.shards/{number}"),
        ]
    )


def test_merged_shards_equal_one_process_and_are_read_from_s3(s3, serve, tmp_path):
    from inspect_persona.report import write_report

    server = serve(respondent())
    with worker(server, 0, "1-3") as first, worker(server, 1, "4-6") as second:
        assert (first.wait(), second.wait()) == (0, 0)
    calls = server.count
    single = run(debate(**SIZE), client(server))
    assert server.count == 2 * calls

    def table(make, logs):
        return make(logs).drop(columns="log")

    assert table(debates_df, FOLDER).equals(table(debates_df, single))
    merge_eval_log_shards(f"{FOLDER}/run.eval", debate(**SIZE))
    merged = read_eval_log(f"{FOLDER}/run.eval")
    assert merged.status == "success"
    assert records(merged) == records(single)
    assert metrics_of(merged) == pytest.approx(metrics_of(single), nan_ok=True)

    with pytest.warns(AnalysisWarning, match="another log of the same run holds"):
        for make in (debates_df, teams_df):
            assert table(make, FOLDER).equals(table(make, single))
        write_report(FOLDER, tmp_path / "report.html")
    assert "gpt-4o" in (tmp_path / "report.html").read_text()
