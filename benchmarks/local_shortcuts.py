"""Time persona-local with and without each of its shortcuts, on work that it is meant for.

A shortcut that makes no such work 20% faster is not worth its code. Run it on an idle machine.
"""

import subprocess
import sys
import tempfile
from contextlib import ExitStack
from contextvars import ContextVar
from pathlib import Path
from unittest.mock import patch

import click
from inspect_ai.model import get_model
from local_workloads import MODEL, REPLY_TOKENS, WEIGHED, WORKLOADS, Timing, in_fresh_process, timed

import inspect_persona
from inspect_persona import mmlu_debate, role_play

CHARACTERS = Path(inspect_persona.__file__).parent / "_inputs" / "examples" / "characters.csv"
# SmolLM2-135M's keys and values for about two of role play's conversations.
TIGHT_CACHE_GB = 0.4


def small_debate():
    task = mmlu_debate(dataset="practice", questions=2, rounds=1, retries=0)
    return task, {"max_tokens": REPLY_TOKENS}


def playing(characters=CHARACTERS, **arguments):
    return role_play(characters=characters, **WEIGHED, **arguments), {}


def playing_a_crowd():
    """Four conversations for each that fits, about as with InCharacter's 32 on SmolLM2-1.7B."""
    header, *rows = CHARACTERS.read_text(encoding="utf-8").splitlines()
    with tempfile.TemporaryDirectory() as folder:
        cast = Path(folder) / "cast.csv"
        cast.write_text("\n".join([header, *rows, *(f"Young {row}" for row in rows)]), "utf-8")
        return playing(cast, contexts="history", runs=1)


WORK = {
    "a small debate": small_debate,
    "a small debate, beside a busy program": small_debate,
    "120 stateless items": WORKLOADS["stateless"],
    "120 stateless items, unpacked": WORKLOADS["stateless"],
    "role play, three runs": lambda: playing(contexts="stateless"),
    "role play with history, in a tight cache": playing_a_crowd,
}
# For each shortcut: its work, the part of inspect_persona.local to replace, and what replaces it.
SHORTCUTS = {
    "batching": ("a small debate", None, None),
    "packing": ("a small debate", "_runners.pack_linear_layers", lambda model: None),
    "threads": ("a small debate, beside a busy program", "_engine.CoreShare.adapt", lambda _: None),
    "prefixes": ("120 stateless items", "_prefix_cache.Entry.shared_length", lambda *_: 0),
    "onednn": ("120 stateless items, unpacked", "_runners.use_onednn_on_amd", lambda model: None),
    "repeats": ("role play, three runs", "_provider.Repeats.answer", lambda *given: given[-1]()),
    "reserving": (
        "role play with history, in a tight cache",
        "_provider.current_reservation",
        ContextVar("unset", default=None),
    ),
}


def time_work(work: str, without: str | None) -> Timing:
    arguments = {"cache_gb": TIGHT_CACHE_GB} if "tight" in work else {}
    with ExitStack() as stack:
        if without == "batching":
            arguments["batch_size"] = 1
        elif without:
            _, part, replacement = SHORTCUTS[without]
            stack.enter_context(patch(f"inspect_persona.local.{part}", replacement))
        if "unpacked" in work:
            # The reply that warms the model up would pack it, which a questionnaire alone does not.
            stack.enter_context(patch("inspect_persona.local._runners.pack_linear_layers"))
        if "busy" in work:
            busy = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
            stack.callback(busy.kill)
        return timed(get_model(f"persona-local/{MODEL}", device="cpu", **arguments), *WORK[work]())


@click.command(help=__doc__)
@click.option("--only", multiple=True, type=click.Choice(list(SHORTCUTS)), default=list(SHORTCUTS))
def main(only) -> None:
    with_all = {}
    for shortcut in only:
        work = SHORTCUTS[shortcut][0]
        if work not in with_all:
            with_all[work] = in_fresh_process(time_work, work, None)
            print(f"\n{work}\n  {'as it is':<20}{with_all[work]}", flush=True)
        timing = in_fresh_process(time_work, work, shortcut)
        ratio = timing.seconds / with_all[work].seconds
        print(f"  {f'without {shortcut}':<20}{timing}; {ratio:.2f} times as long", flush=True)


if __name__ == "__main__":
    main()
