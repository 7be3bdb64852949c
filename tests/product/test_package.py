import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from inspect_ai.log import list_eval_logs, read_eval_log
from support.server import Server

ROOT = Path(__file__).parents[2]


def modules_after(statement):
    script = f"{statement}; import sys; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_the_entry_point_imports_no_heavy_library():
    added = modules_after("import inspect_persona._registry") - modules_after("import inspect_ai")
    heavy = {"numpy", "pandas", "scipy", "sklearn", "matplotlib", "torch", "transformers", "openai"}
    assert not added & heavy


def test_the_metrics_import_without_inspect():
    assert "inspect_ai" not in modules_after("from inspect_persona.metrics import tc")


def test_help_imports_neither_inspect_nor_a_study():
    asks = "[main(each, standalone_mode=False) for each in (['--help'], ['study', '--help'])]"
    assert "inspect_ai" not in modules_after(f"from inspect_persona.cli import main; {asks}")


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_installed_from_a_git_url_it_runs_outside_the_checkout(tmp_path):
    """pip builds a wheel from what git tracks, so this also finds data left out of either."""
    repository, site = tmp_path / "repository", tmp_path / "site-packages"
    shutil.copytree(ROOT / "src", repository / "src")
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, repository)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "."], [*author, "commit", "-m", "Test"]):
        subprocess.run(["git", *command], cwd=repository, check=True, capture_output=True)
    pip = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-build-isolation",
        "--no-index",
    ]
    subprocess.run([*pip, "--target", site, f"git+{repository.as_uri()}"], check=True)
    assert (site / "inspect_persona" / "py.typed").exists()
    assert (site / "inspect_persona" / "_inputs" / "examples" / "team.yaml").exists()

    script = (
        "import inspect_persona as p; assert 'site-packages' in p.__file__;"
        "from inspect_ai._cli.main import main; main()"
    )
    arguments = [
        "eval",
        "inspect_persona/big_five",
        "--model",
        "openai/gpt-4o",
        "-T",
        "persona=-----",
    ]
    with Server(lambda _: "A") as server:
        environment = os.environ | server.environment | {"PYTHONPATH": str(site)}
        subprocess.run(
            [sys.executable, "-c", script, *arguments], cwd=tmp_path, env=environment, check=True
        )
    log = read_eval_log(list_eval_logs(str(tmp_path / "logs"))[0])
    assert (server.count, log.samples[0].id) == (120, "E-C-A-O-N-")
    assert log.results.scores[0].metrics["extraversion"].value == 4
