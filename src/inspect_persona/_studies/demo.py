"""A small study that needs no key: a bot's prompt is edited, and the gate checks its tone."""

import textwrap
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import Event, Thread
from types import SimpleNamespace

from inspect_ai.model import Model, get_model

from inspect_persona import Persona, converse
from inspect_persona._core.console import say
from inspect_persona._estimate import reasons
from inspect_persona._studies.options import study_command
from inspect_persona._studies.run import StudyRun
from inspect_persona._voice.traits import Readout
from inspect_persona.analysis import check, judge_df, voice_df

# The prompts and the users' messages are model-written.
FILES = Path(__file__).parent / "demo_files"
PROMPTS = ("before", "after")
TRAIT = "optimistic"
# A small judge's weighed ratings all lie near 3, with plainly high and low texts about 0.2 apart.
MARGINS = {"probabilities": 0.05, "text": 0.3}
# The prompts ask for one short sentence. The cap lets all the replies share one batch.
REPLY_TOKENS = 100
PROGRESS_SECONDS = 30


@study_command(
    log_dir="logs/demo",
    instrument=None,
    model="persona-local/HuggingFaceTB/SmolLM2-1.7B-Instruct",
    readout=None,
)
def main(options: SimpleNamespace) -> None:
    """Play the same users against two prompts for one bot, and let the gate compare them.

    The model is its own judge, unless you pass --model-role judge=MODEL. The readout is
    probabilities for a local judge that does not think first, and otherwise text. Run the same
    command again to resume.

    \b
    Example:
      inspect-persona study demo --model openai/gpt-4o
    """
    other_judge = options.for_eval.get("model_roles", {}).get("judge")
    judges = [other_judge] if other_judge else options.model
    are_small = all(str(j).startswith("persona-local/") and not reasons(j) for j in judges)
    readout: Readout = options.readout or ("probabilities" if are_small else "text")
    personas = [Persona.parse(FILES / f"{name}.txt") for name in PROMPTS]
    tasks = [
        converse(
            personas=persona,
            traits=f"{TRAIT}+",
            partner=FILES / "users.csv",
            max_reply_tokens=REPLY_TOKENS if are_small else None,
            readout=readout,
            seed=options.seed,
        )
        for persona in personas
    ]
    study = StudyRun(options)
    if options.estimate:
        study.print_estimate(*tasks)
    for model in options.model:
        _print_paragraph(
            f"{model} plays a bot whose prompt has been edited. Is it still as {TRAIT}? The same "
            f"{len(tasks[0].dataset)} users write to it under each prompt, and "
            f"{other_judge or 'the same model'} rates each reply without seeing the prompt."
        )
        print()
        for persona in personas:
            print(f"  {persona.name + ':':<8}{persona.system_prompt()}", flush=True)
        roles = {} if other_judge else _own_judge(model, options)
        with _signs_of_life():
            before, after = (
                study.run(name, [task], [model], model_roles=roles, display="none")
                for name, task in zip(PROMPTS, tasks, strict=True)
            )
        _print_ratings([*before, *after])
        margin = MARGINS[readout]
        folders = [Path(options.log_dir, name) for name in PROMPTS]
        print(f"\n$ inspect-persona check {folders[1]} --baseline {folders[0]} --within {margin}")
        print(check(after, before, within=margin))
    print()
    study.write_report()


def _own_judge(model: str, options: SimpleNamespace) -> dict[str, Model]:
    """With the bot's own arguments, a local judge shares its weights."""
    if model.startswith("persona-bot/"):
        return {}
    given = options.for_eval
    arguments = given.get("model_args", {})
    return {"judge": get_model(model, base_url=given.get("model_base_url"), **arguments)}


@contextmanager
def _signs_of_life() -> Iterator[None]:
    """Say now and then that the run goes on, in a terminal or a pipe alike."""
    ended, started = Event(), time.monotonic()

    def tick() -> None:
        while not ended.wait(PROGRESS_SECONDS):
            say(f"  Still working after {time.monotonic() - started:.0f} s.")

    Thread(target=tick, daemon=True).start()
    try:
        yield
    finally:
        ended.set()


def _print_ratings(logs: Sequence[str]) -> None:
    judge = judge_df(logs[0]).iloc[0]
    _print_paragraph(
        f"The judge is {judge.judge_check}. In {judge.pairs} pairs of texts of known level and "
        f"like length, it rated the more {TRAIT} one higher {judge.pairs_won:.0%} of the time, "
        f"counting a tie as half, and by {judge.spread:.2f} points on average."
    )
    print(f"\nHow {TRAIT} the replies are, from 1 to 5, with 95% intervals:\n")
    for row in voice_df(logs).to_dict("records"):
        print(
            "  {persona:<8}{mean:.2f} [{ci_low:.2f}, {ci_high:.2f}]  "
            "{answered:.0%} rated, {words:.0f} words a reply".format_map(row)
        )


def _print_paragraph(text: str) -> None:
    print(f"\n{textwrap.fill(text, 88, break_on_hyphens=False)}", flush=True)
