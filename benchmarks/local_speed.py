"""Time persona-local against llama.cpp's server, on the real tasks.

llama.cpp runs as people run it: Q8_0 weights, its prompt cache, and the best of several numbers of
parallel slots. Its programs must be on PATH, in a build that uses this CPU's vector instructions.
The token counts show that both sides did the same work. Run it on an idle machine.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import click
from inspect_ai.model import get_model
from llama_cpp_server import serve, write_q8_0
from local_workloads import MODEL, WORKLOADS, Timing, in_fresh_process, timed

# Each slot computes a shared prefix for itself, so more of them are not always faster.
SLOTS = {"stateless": (1, 4), "drift": (4, 8), "debate": (15, 30)}
SLOT_CONTEXT = {"stateless": 512, "history": 4096}


def time_ours(model_name: str, workload: str) -> Timing:
    return timed(get_model(f"persona-local/{model_name}", device="cpu"), *WORKLOADS[workload]())


def time_llama_cpp(weights: Path, workload: str, slots: int) -> Timing:
    options = ["--parallel", slots, "--ctx-size", slots * SLOT_CONTEXT.get(workload, 1024)]
    with serve(weights, [*map(str, options), "--threads", str(os.cpu_count())]) as url:
        model = get_model("openai-api/llama/model", base_url=url, api_key="unused")
        return timed(model, *WORKLOADS[workload]())


@click.command(help=__doc__)
@click.option("--model", "model_name", default=MODEL, help="A SmolLM2 model.")
@click.option("--only", multiple=True, type=click.Choice(list(WORKLOADS)), default=list(WORKLOADS))
@click.option("--slots", multiple=True, type=int, help="The numbers of slots to try.")
def main(model_name, only, slots) -> None:
    if not shutil.which("llama-server"):
        print("Skipped, since llama-server is not on PATH.")
        sys.exit()
    print(f"{model_name} on {os.cpu_count()} cores")
    with tempfile.TemporaryDirectory() as folder:
        weights = in_fresh_process(write_q8_0, model_name, Path(folder))
        for workload in only:
            ours = in_fresh_process(time_ours, model_name, workload)
            print(f"\n{workload}\n  {'persona-local':<22}{ours}", flush=True)
            theirs = []
            for count in slots or SLOTS.get(workload, [1]):
                theirs.append(in_fresh_process(time_llama_cpp, weights, workload, count))
                print(f"  {f'llama.cpp, {count} slots':<22}{theirs[-1]}", flush=True)
            print(f"  persona-local is {min(theirs).seconds / ours.seconds:.2f} times as fast.")


if __name__ == "__main__":
    main()
