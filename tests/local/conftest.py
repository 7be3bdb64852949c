import pytest
import torch
from inspect_ai.model import get_model
from local.tiny_models import Reference, save_tiny_model

import inspect_persona.local  # noqa: F401


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    """Threads that wait for each other crawl when tests run in parallel."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    return save_tiny_model(tmp_path_factory.mktemp("tiny"))


@pytest.fixture(scope="session")
def reference(tiny):
    return Reference(tiny)


@pytest.fixture
def load():
    """Opens models on the CPU, and closes them so that the next test meets an empty cache."""
    opened = []

    def load(name, **args):
        args = {"device": "cpu"} | args
        opened.append(get_model(f"persona-local/{name}", memoize=False, **args))
        return opened[-1]

    yield load
    for model in opened:
        model.api.close()


@pytest.fixture
def model(load, tiny, tmp_path):
    (tmp_path / "model").symlink_to(tiny)
    return load(tmp_path / "model")
