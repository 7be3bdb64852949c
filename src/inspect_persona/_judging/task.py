"""A judge's comparison of two teams' answers to open questions."""

import os
from collections.abc import Sequence
from pathlib import Path

from inspect_ai import Task, task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.log import EvalLog

from inspect_persona._core.arguments import checked, whole_number
from inspect_persona._core.cost import TURN_TOKENS, Cost, message_tokens
from inspect_persona._core.errors import InputError
from inspect_persona._core.seeds import MAX_SEED, fingerprint
from inspect_persona._core.task import PersonaTask
from inspect_persona._inputs.files import locate, read_text
from inspect_persona._judging import prompts
from inspect_persona._judging.scorer import judgement_scorer
from inspect_persona._judging.solver import ORDERS, Judging, judge_pairing
from inspect_persona._model.ask import MAX_RETRIES
from inspect_persona._model.outage import OutageGuard

LogSource = str | Path | EvalLog | Sequence[str | Path | EvalLog]


@task
@checked
def judge_debates(
    *,
    logs: LogSource | None = None,
    baseline: LogSource | None = None,
    rubric: str | Path | None = None,
    retries: int = 2,
    seed: int = 0,
) -> Task:
    """Have the task's model judge teams' answers to open questions against a baseline's.

    Each pair of answers is shown unnamed, in both orders. A verdict that flips is a tie.

    Args:
        logs: The logs of the open debates, or their folder.
        baseline: A team's name or label in the logs, or its own log. By default it is the lone
            agent, or else the team without personas.
        rubric: A text file that says what makes an answer better. From Python, also the text.
        retries: How often an unreadable verdict is answered with a format reminder.
        seed: The root of every call's seed.
    """
    # Reading logs needs numpy, which Inspect must not load for every eval on the machine.
    from inspect_persona._judging.pairing import pairings

    if logs is None:
        raise InputError("judge_debates needs debates to judge: pass -T logs=FOLDER.")
    judging = Judging(
        _rubric(rubric),
        whole_number("retries", retries, 0, MAX_RETRIES),
        whole_number("seed", seed, 0, MAX_SEED),
    )
    found, guard = pairings(logs, baseline), OutageGuard()
    messages = [
        prompts.comparison(question, each.team.answer, each.baseline.answer, judging.rubric)
        for _, question, each in found
        if each.team.answer and each.baseline.answer
    ]

    def cost(reply_tokens: int | None) -> tuple[Cost, Cost]:
        written = len(messages) * (reply_tokens or TURN_TOKENS)
        total = Cost(len(messages), sum(map(message_tokens, messages)), written) * len(ORDERS)
        return total, total

    samples = [
        Sample(question, id=id, metadata={"pairing": each.model_dump()})
        for id, question, each in found
    ]
    return PersonaTask(
        "judge_debates",
        judging,
        {"judging_checksum": judging.name, "seed": judging.seed, "retries": judging.retries},
        {"rubric": judging.rubric, "answers": fingerprint([s.metadata for s in samples])},
        cost=cost,
        dataset=MemoryDataset(samples, name="debates"),
        solver=judge_pairing(judging, guard),
        scorer=judgement_scorer(),
        continue_on_fail=True,
        early_stopping=guard,
    )


def _rubric(source: object) -> str:
    if source is None:
        return prompts.RUBRIC
    is_prose = (
        isinstance(source, str) and " " in source.strip() and not source.endswith((".txt", ".md"))
    )
    if is_prose and not os.path.exists(str(source)):  # noqa: PTH110
        return str(source).strip()
    if not (text := read_text(locate(source, "rubric")).strip()):
        raise InputError(f"{source}: the rubric is empty; say what makes an answer better.")
    return text


TASKS = (judge_debates,)
