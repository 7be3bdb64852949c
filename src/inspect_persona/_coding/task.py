"""A model's coding of debates' turns by their kinds of argument."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

from inspect_ai import Task, task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.log import EvalLog
from inspect_ai.scorer import NOANSWER, Metric, SampleScore, Score, Scorer, Target, metric, scorer
from inspect_ai.solver import TaskState
from pydantic import Field

from inspect_persona._coding.run import PROMPTS, Codebook, Coder, CodingRecord, code_turn
from inspect_persona._coding.sampling import sampled_turns
from inspect_persona._core.arguments import Retries, Seed, checked
from inspect_persona._core.cost import TURN_TOKENS, Cost, message_tokens
from inspect_persona._core.errors import InputError
from inspect_persona._core.seeds import fingerprint
from inspect_persona._core.task import PersonaTask, require_one_plan
from inspect_persona._inputs.files import errors_located, locate, read_yaml, text_field
from inspect_persona._inputs.files.blocks import known_fields
from inspect_persona._inputs.files.rows import column_name
from inspect_persona._logs.opening import last_record
from inspect_persona._model.guards import OutageGuard

CodebookSource = str | Path | Mapping[str, Any] | None

MAX_CODES = 50
# A person's sheet has these columns, and then one for each code.
SHEET_COLUMNS = ("turn_id", "question_text", "shown_to_agent", "reply_to_code")
_FORM = "write one line for each code, as name: definition."


@task
@checked
def code_debates(
    *,
    logs: str | Path | EvalLog | Sequence[str | Path | EvalLog] | None = None,
    codebook: CodebookSource = None,
    turns: Annotated[int, Field(ge=1, le=100_000)] = 300,
    retries: Retries = 2,
    seed: Seed = 0,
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
    if logs is None:
        raise InputError("code_debates needs debates to code: pass -T logs=FOLDER.")
    coder = Coder(load_codebook(codebook), retries, seed)
    drawn = sampled_turns(logs, turns, seed)

    def cost(reply_tokens: int | None) -> tuple[Cost, Cost]:
        read = sum(message_tokens(coder.request(each.passage)) for each in drawn)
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


def load_codebook(source: object) -> Codebook:
    """The codes of a YAML file or a mapping. `Ad hominem` is given the name `ad_hominem`."""
    if source is None:
        return dict(line.split(": ", 1) for line in PROMPTS("codebook").splitlines())
    is_file = not isinstance(source, Mapping)
    data = read_yaml(locate(source, "codebook")) if is_file else source
    codebook: Codebook = {}
    with errors_located(source if is_file else "codebook"):
        for typed, definition in _entries(data):
            name = column_name(str(typed or ""))
            if not name or name in (*SHEET_COLUMNS, "code", "codes"):
                raise InputError(f'a code cannot be named "{typed or ""}"; choose another name.')
            if name in codebook:
                raise InputError(f"the code {name} is given twice; keep one.")
            if not isinstance(definition, str) or not definition.strip():
                raise InputError(f"the code {name} has no definition; {_FORM}")
            codebook[name] = " ".join(definition.split())
        if not 1 <= len(codebook) <= MAX_CODES:
            raise InputError(f"there are {len(codebook)} codes; give 1 to {MAX_CODES}.")
    return codebook


def _entries(data: object) -> list[tuple[object, object]]:
    """Names with their definitions, from a mapping or a list, which may stand under `codes`."""
    if isinstance(data, Mapping):
        if any(str(key).strip().lower() == "codes" for key in data):
            return _entries(known_fields(data, ("codes", "name")).get("codes"))
        return [
            (name, known_fields(v, ("definition",)).get("definition") if isinstance(v, dict) else v)
            for name, v in data.items()
            if str(name).lower() != "version"
        ]
    if not isinstance(data, list):
        raise InputError(f"this holds no codes; {_FORM}")
    listed = [known_fields(entry, ("name", "definition")) for entry in data]
    return [(text_field(entry, "name"), entry.get("definition")) for entry in listed]


@metric(scores="unreduced")
def coding_measures() -> Metric:
    """How many turns were coded or unreadable, and how many quotes were found or not."""

    def compute(scores: list[SampleScore]) -> dict[str, float]:
        require_one_plan(scores)
        counts = [each.score.metadata or {} for each in scores]
        names = ("coded", "unreadable", "verified", "unverified")
        return {name: sum(own.get(name, 0) for own in counts) for name in names}

    return compute


@scorer(metrics=[coding_measures()])
def coding_scorer() -> Scorer:
    """Score a turn by its number of verified codes."""

    async def score(state: TaskState, target: Target) -> Score:
        if not CodingRecord.keys_in(state.store.keys()):
            return Score.unscored(explanation="It was cut short before the coder replied.")
        coding = last_record(state, CodingRecord, "code_turn").coding
        names = [each.code for each in coding.codes if each.verified]
        counts = {"coded": int(not coding.missing), "unreadable": int(bool(coding.missing))}
        counts |= {"verified": len(names), "unverified": len(coding.codes) - len(names)}
        value = NOANSWER if coding.missing else len(names)
        return Score(value=value, answer=", ".join(names), metadata=counts)

    return score


TASKS = (code_debates,)
