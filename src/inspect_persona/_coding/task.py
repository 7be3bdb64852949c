"""A model's coding of debates' turns by their kinds of argument."""

from collections.abc import Sequence
from pathlib import Path

from inspect_ai import Task, task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.log import EvalLog

from inspect_persona._coding import prompts
from inspect_persona._coding.codebook import CodebookSource, load_codebook
from inspect_persona._coding.scorer import coding_scorer
from inspect_persona._coding.solver import Coder, code_turn
from inspect_persona._core.arguments import checked, whole_number
from inspect_persona._core.cost import TURN_TOKENS, Cost, message_tokens
from inspect_persona._core.errors import InputError
from inspect_persona._core.seeds import MAX_SEED, fingerprint
from inspect_persona._core.task import PersonaTask
from inspect_persona._model.ask import MAX_RETRIES
from inspect_persona._model.outage import OutageGuard

MAX_TURNS = 100_000


@task
@checked
def code_debates(
    *,
    logs: str | Path | EvalLog | Sequence[str | Path | EvalLog] | None = None,
    codebook: CodebookSource = None,
    turns: int = 300,
    retries: int = 2,
    seed: int = 0,
) -> Task:
    """Have the task's model label a sample of debates' turns with kinds of argument.

    It sees no persona and no right answer, and must back each code with a quote from the turn.

    Args:
        logs: The logs of the debates, or their folder.
        codebook: A YAML file or a mapping, from each code's name to its definition.
        turns: How many turns to code, balanced over teams, personas and rounds.
        retries: How often an unreadable reply is answered with a format reminder.
        seed: Chooses the turns, and is the root of every call's seed.
    """
    # Reading logs needs numpy, which Inspect must not load for every eval on the machine.
    from inspect_persona._coding.sampling import sampled_turns

    if logs is None:
        raise InputError("code_debates needs debates to code: pass -T logs=FOLDER.")
    coder = Coder(
        load_codebook(codebook),
        whole_number("retries", retries, 0, MAX_RETRIES),
        whole_number("seed", seed, 0, MAX_SEED),
    )
    drawn = sampled_turns(logs, whole_number("turns", turns, 1, MAX_TURNS), coder.seed)

    def cost(reply_tokens: int | None) -> tuple[Cost, Cost]:
        read = sum(message_tokens(prompts.request(each.passage, coder.codebook)) for each in drawn)
        total = Cost(len(drawn), read, len(drawn) * (reply_tokens or TURN_TOKENS))
        return total, total

    samples = [Sample(t.passage.reply, id=t.id, metadata={"turn": t.model_dump()}) for t in drawn]
    settings = {"coder_checksum": coder.name, "seed": coder.seed, "retries": coder.retries}
    guard = OutageGuard()
    return PersonaTask(
        "code_debates",
        coder,
        settings | {"codebook_checksum": fingerprint(coder.codebook)},
        {"codebook": coder.codebook, "turns": fingerprint([each.metadata for each in samples])},
        cost=cost,
        dataset=MemoryDataset(samples, name="turns"),
        solver=code_turn(coder, guard),
        scorer=coding_scorer(),
        continue_on_fail=True,
        early_stopping=guard,
    )


TASKS = (code_debates,)
