"""What the package adds to Inspect's own cost. Each figure is a ratio measured side by side.

    PYTHONPATH=tests python benchmarks/overhead.py [stateless history debate tokens entry_point]

Without arguments it measures all five.
"""

import gc
import json
import logging
import random
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from functools import partial
from statistics import median

import anyio
import numpy as np
from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.model import get_model
from inspect_ai.solver import solver
from support.respondents import first_option, vote
from support.stand_in import run, stand_in
from tokenizers import Tokenizer

from inspect_persona import big_five, mmlu_debate

REPEATS = 12


def replay_task(samples):
    """A minimal solver that makes recorded calls. `samples` holds steps of concurrent calls."""

    @solver
    def replay():
        async def solve(state, generate):
            for step in samples[state.sample_id - 1]:
                async with anyio.create_task_group() as group:
                    for call in step:
                        group.start_soon(get_model().generate, call.messages, [], None, call.config)
            return state

        return solve

    return Task([Sample("replay") for _ in samples], solver=replay())


def cpu_seconds(task, model, folder, epochs=1):
    model.api.calls.clear()
    # Inspect's own defaults for logging and live scores.
    options = {"display": "none", "log_realtime": True, "score_display": True}
    # Otherwise one side, by chance, pays for a collection of everything that was ever imported.
    gc.collect()
    gc.freeze()
    gc.collect()
    start = time.process_time()
    run(task, model, log_dir=folder, epochs=epochs, **options)
    return time.process_time() - start


def cpu_ratio(name, task, behaviour, sample_of, folder):
    model = stand_in(behaviour)
    cpu_seconds(task, model, folder)
    calls, samples = list(model.api.calls), defaultdict(lambda: defaultdict(list))
    for call in calls:
        samples[sample_of(call)][len(call.messages)].append(call)
    minimal = replay_task([list(steps.values()) for steps in samples.values()])

    # Like the task, it runs once unmeasured, so that neither side pays for its first imports.
    cpu_seconds(minimal, model, folder)

    runs = [(each, epochs) for epochs in (1, 5) for each in (task, minimal)]
    repeats = [[cpu_seconds(each, model, folder, n) for each, n in runs] for _ in range(REPEATS)]
    # A shared machine only ever adds time, so the shortest of each is the nearest to the truth.
    few, many = np.min(repeats, axis=0).reshape(2, 2)
    # The difference leaves out what an eval costs once, such as drawing its results.
    ours, theirs = 1000 * (many - few) / (4 * len(calls))
    print(
        f"CPU per call, {name}: {ours:.2f} ms against {theirs:.2f} = {ours / theirs:.2f} "
        "(at most 1.2)",
        flush=True,
    )


def history_tokens(folder):
    tokenizer = Tokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")

    def total(repeat_options):
        model = stand_in(first_option)
        task = big_five(context="history", repeat_options=repeat_options)
        run(task, model, log_dir=folder, display="none")
        chats = [
            "".join(f"<|im_start|>{m.role}\n{m.text}<|im_end|>\n" for m in call.messages)
            for call in model.api.calls
        ]
        return sum(map(len, tokenizer.encode_batch(chats)))

    once, repeated = total(False), total(True)
    print(
        f"History input tokens: {once:,} against {repeated:,} = {once / repeated:.0%} (at most 40%)"
    )


def entry_point():
    script = (
        "import time; t = time.process_time; a = t(); import inspect_ai; b = t(); "
        "import inspect_persona._registry; print([b - a, t() - b])"
    )
    runs = [
        json.loads(subprocess.check_output([sys.executable, "-c", script])) for _ in range(REPEATS)
    ]
    inspect, ours = map(median, zip(*runs, strict=True))
    print(
        f"Entry point: {ours:.3f} s on top of {inspect:.2f} s = +{ours / inspect:.0%} (at most 10%)"
    )


def questionnaire_ratio(context, folder):
    task = big_five(persona="++++-", context=context)
    # Equal answers would let every session reuse the first one's test of coherence.
    draws = random.Random(0)
    cpu_ratio(context, task, lambda _: draws.choice("ABCDE"), lambda _: 0, folder)


def debate_ratio(folder):
    reply = vote("A", "The first choice follows from the premises. " * 12)
    task = mmlu_debate(dataset="practice", questions=10)
    cpu_ratio("debate", task, lambda _: reply, lambda call: call.messages[1].text, folder)


def main():
    logging.getLogger("inspect_persona").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as folder:
        parts = {
            "stateless": partial(questionnaire_ratio, "stateless", folder),
            "history": partial(questionnaire_ratio, "history", folder),
            "debate": partial(debate_ratio, folder),
            "tokens": partial(history_tokens, folder),
            "entry_point": entry_point,
        }
        for name in sys.argv[1:] or parts:
            parts[name]()


if __name__ == "__main__":
    main()
