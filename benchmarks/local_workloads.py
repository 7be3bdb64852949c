"""The real tasks on which a local model is timed, and the timing of one of them."""

import multiprocessing
import os
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

import psutil
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import Model

from inspect_persona import big_five, converse, mmlu_debate, persona_drift

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
REPLY_TOKENS = 48
# What the manual advises for a small model.
WEIGHED = {"scale": "words", "readout": "probabilities", "retries": 0}

# Each gives a task, and Inspect's options for it.
WORKLOADS = {
    "stateless": lambda: (big_five(persona="++++-", **WEIGHED), {}),
    "history": lambda: (big_five(persona="++++-", context="history", **WEIGHED), {}),
    "drift": lambda: (
        persona_drift(
            persona="++++-", conversations=4, turns=4, max_reply_tokens=REPLY_TOKENS, **WEIGHED
        ),
        {},
    ),
    "debate": lambda: (
        mmlu_debate(dataset="practice", questions=10, rounds=1, retries=0),
        {"max_tokens": REPLY_TOKENS},
    ),
    "converse": lambda: (
        converse(
            personas="++++-",
            traits="warm+",
            conversations=8,
            turns=3,
            max_reply_tokens=REPLY_TOKENS,
            readout="probabilities",
            check_judge=False,
            retries=0,
        ),
        {},
    ),
    "one reply": lambda: (
        Task([Sample("Explain how bread is made.")]),
        # Without a system message, only llama.cpp would add the template's own.
        {"max_tokens": 150, "system_message": "You are a baker who explains at length."},
    ),
}


class Timing(NamedTuple):
    seconds: float
    prompt_tokens: int
    computed_tokens: int
    output_tokens: int
    cores_lost: float

    def __str__(self) -> str:
        return (
            f"{self.seconds:6.1f} s {self.prompt_tokens:8,} tokens in ({self.computed_tokens:,} "
            f"computed), {self.output_tokens:,} out; {self.cores_lost:.2f} cores lost to others"
        )


def _other_programs_cpu_seconds() -> float:
    process = psutil.Process()
    ours = [each.cpu_times() for each in (process, *process.children())]
    everyone = psutil.cpu_times()
    return everyone.user + everyone.system - sum(times.user + times.system for times in ours)


def timed(model: Model, task: Task, options: dict, connections: int = 128) -> Timing:
    """Time a task, decoding greedily, on a model that is loaded and has written a long reply."""
    with tempfile.TemporaryDirectory() as folder:
        settings = {"model": model, "display": "none", "log_dir": folder, "temperature": 0}
        eval(Task([Sample("Tell me a long story.")]), max_tokens=80, **settings)
        started, others = time.perf_counter(), _other_programs_cpu_seconds()
        settings |= {"max_connections": connections, "model_roles": {"judge": model}}
        [log] = eval(task, **settings, **options)
        seconds = time.perf_counter() - started
        cores_lost = max(0, _other_programs_cpu_seconds() - others) / seconds
    if log.status != "success":
        raise RuntimeError(f"{task.name} failed on {model}: {log.error and log.error.message}")
    [usage] = log.stats.model_usage.values()
    prompt_tokens = usage.total_tokens - usage.output_tokens
    return Timing(seconds, prompt_tokens, usage.input_tokens, usage.output_tokens, cores_lost)


def in_fresh_process(function, *arguments):
    """No side inherits another's caches or thread pools."""
    os.environ |= {"HF_HUB_DISABLE_PROGRESS_BARS": "1", "TRANSFORMERS_VERBOSITY": "error"}
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()
