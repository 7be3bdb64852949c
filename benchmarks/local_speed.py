"""Time persona-local against llama.cpp's server, on the real tasks.

llama.cpp has Q8_0 weights, its prompt cache, and the best of several numbers of parallel slots. It
runs with its default attention, and tuned. Its programs must be on PATH, in a build that uses this
CPU's vector instructions. The token counts show that both sides did the same work. Run it on an
idle machine.
"""

import os
import shutil
import sys
import tempfile
from itertools import product
from pathlib import Path

import click
from inspect_ai.model import get_model
from llama_cpp_server import serve, write_q8_0
from local_workloads import MODEL, WORKLOADS, Timing, in_fresh_process, timed

# Each slot computes a shared prefix for itself, so more of them are not always faster.
SLOTS = {"stateless": (1, 4), "drift": (4, 8), "debate": (15, 30), "converse": (4, 8)}
SLOT_CONTEXT = {"stateless": 512, "history": 4096}
# On a CPU, flash attention is slow to add a few tokens to a long conversation.
SETTINGS = {
    "default": [],
    "tuned": ["--flash-attn", "off", "--cache-type-k", "f32", "--cache-type-v", "f32"],
}


def time_ours(model_name: str, workload: str) -> Timing:
    return timed(get_model(f"persona-local/{model_name}", device="cpu"), *WORKLOADS[workload]())


def time_llama_cpp(weights: Path, workload: str, setting: str, slots: int) -> Timing:
    context = slots * SLOT_CONTEXT.get(workload, 1024)
    options = ["--parallel", slots, "--ctx-size", context, "--threads", os.cpu_count()]
    with serve(weights, [*map(str, options), *SETTINGS[setting]]) as url:
        model = get_model("openai-api/llama/model", base_url=url, api_key="unused")
        return timed(model, *WORKLOADS[workload]())


@click.command(help=__doc__)
@click.option("--model", "model_name", default=MODEL, help="A SmolLM2 model.")
@click.option("--only", multiple=True, type=click.Choice(list(WORKLOADS)), default=list(WORKLOADS))
@click.option("--slots", multiple=True, type=int, help="The numbers of slots to try.")
@click.option("--setting", "settings", multiple=True, type=click.Choice(list(SETTINGS)))
def main(model_name, only, slots, settings) -> None:
    if not shutil.which("llama-server"):
        print("Skipped, since llama-server is not on PATH.")
        sys.exit()
    print(f"{model_name} on {os.cpu_count()} cores")
    with tempfile.TemporaryDirectory() as folder:
        weights = in_fresh_process(write_q8_0, model_name, Path(folder))
        for workload in only:
            ours = in_fresh_process(time_ours, model_name, workload)
            print(f"\n{workload}\n  {'persona-local':<30}{ours}", flush=True)
            theirs = []
            for setting, count in product(settings or SETTINGS, slots or SLOTS.get(workload, [1])):
                theirs.append(in_fresh_process(time_llama_cpp, weights, workload, setting, count))
                print(f"  {f'llama.cpp, {setting}, {count} slots':<30}{theirs[-1]}", flush=True)
            print(f"  persona-local is {min(theirs).seconds / ours.seconds:.2f} times as fast.")


if __name__ == "__main__":
    main()
