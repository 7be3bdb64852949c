import hashlib
import socket
from dataclasses import replace

import pytest

from inspect_persona._core.errors import InputError
from inspect_persona._inputs import characters
from inspect_persona._inputs.files import Download, fetch, sources
from inspect_persona._inputs.instruments import load as instruments
from inspect_persona._inputs.questions import _load as questions


def served(server, name, data):
    server.files[f"/{name}"] = data
    return Download(f"{server.url}/{name}", hashlib.sha256(data).hexdigest(), "instrument")


def test_a_file_is_fetched_once_and_again_if_the_cache_is_damaged(server, tmp_path):
    file = served(server, "items.csv", b"content")
    path = fetch(file)
    assert path.is_relative_to(tmp_path / "downloads")
    assert fetch(file) == path
    assert server.fetched == ["/items.csv"]
    path.write_bytes(b"cont")
    assert fetch(file).read_bytes() == b"content"


def test_a_changed_or_missing_file_is_refused_and_not_kept(server):
    file = served(server, "items.csv", b"content")
    server.files["/items.csv"] = b"something else"
    with pytest.raises(InputError, match="does not have the checksum"):
        fetch(file)
    assert not list(file.cached.parent.iterdir())
    server.files.clear()
    with pytest.raises(InputError, match="answered 404"):
        fetch(file)


@pytest.mark.parametrize("listening", [False, True], ids=["refused", "silent"])
def test_without_a_network_the_error_gives_the_cure(listening, no_proxy, monkeypatch):
    monkeypatch.setattr(sources, "PROBE_SECONDS", 0.1)
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        if listening:
            dead.listen()
        url = f"http://127.0.0.1:{dead.getsockname()[1]}/items.csv"
        with pytest.raises(InputError) as error:
            fetch(Download(url, "0" * 64, "instrument"))
    assert url in str(error.value)
    assert "-T instrument=path/to/items.csv" in str(error.value)


def test_an_unusable_cache_names_the_variable(server, write, monkeypatch):
    monkeypatch.setenv("INSPECT_PERSONA_CACHE", str(write("file", "")))
    with pytest.raises(InputError, match="INSPECT_PERSONA_CACHE"):
        fetch(served(server, "items.csv", b"content"))


@pytest.mark.parametrize(
    ("name", "file"), [("mpi_120", "mpi_120.csv"), ("ipip_neo_300", "trait_scoring_keys.csv")]
)
def test_an_instrument_by_name_is_its_file_by_path(name, file, server, shared_data, monkeypatch):
    path = shared_data / "instruments" / file
    pinned = replace(instruments.DOWNLOADS[name], url=served(server, file, path.read_bytes()).url)
    monkeypatch.setitem(instruments.DOWNLOADS, name, pinned)
    assert instruments.load_instrument(name) == instruments.load_instrument(path)


def test_the_bfi_by_name_is_its_file_by_path(server, write, monkeypatch):
    path = write("bfi.json", '[{"input": "hums", "metadata": {"trait": "A", "reverse": false}}]')
    file = served(server, "bfi.json", path.read_bytes())
    monkeypatch.setitem(instruments.DOWNLOADS, "bfi_44", file)
    assert instruments.load_instrument("bfi_44").name == "bfi_44"
    assert instruments.load_instrument("bfi_44") == instruments.load_instrument(path)


def test_characters_by_name(server, shared_data, monkeypatch):
    path = shared_data / "characters" / "characters_labels.json"
    url = served(server, path.name, path.read_bytes()).url
    monkeypatch.setattr(characters, "LABELS", replace(characters.LABELS, url=url))
    assert characters.load_characters() == characters.load_characters(path)


def test_mmlu_by_name_is_its_file_by_path(server, write, monkeypatch):
    grid = [["question", "subject", "choices", "answer"], ["Up?", "x", ["Yes", "None"], 0]]
    path = write("test.parquet", grid)
    monkeypatch.setattr(questions, "MMLU", served(server, path.name, path.read_bytes()))
    assert questions.load_questions().name == "mmlu"
    assert questions.load_questions() == questions.load_questions(path)
