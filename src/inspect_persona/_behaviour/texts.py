"""The texts that `observe` rates: a chat log in any layout, or a log of `behaviour`."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from inspect_ai.log import read_eval_log, read_eval_log_samples

from inspect_persona._behaviour.masking import without_quotes
from inspect_persona._behaviour.run import BehaviourRecord, Source
from inspect_persona._core.errors import InputError
from inspect_persona._core.records import DESIGN_KEY
from inspect_persona._inputs.conversations import Conversation, read_conversations
from inspect_persona._inputs.files import locate, shown
from inspect_persona._inputs.instruments import BIG_FIVE
from inspect_persona._inputs.personas import NO_PERSONA, Persona
from inspect_persona._rating.check import read_labels

MAX_TEXTS = 100_000
MAX_TEXT_LENGTH = 1_000_000


def load_texts(source: object) -> list[Source]:
    """Every text of a file, less any quotation of its prompt or of its persona's name."""
    path = locate(source, "texts")
    logs = sorted(path.glob("*.eval")) if path.is_dir() else [path]
    texts = [each for log in logs if _is_of_behaviour(log) for each in _written(log)]
    texts = texts or _said(list(islice(read_conversations(path), MAX_TEXTS + 1)))
    if not any(each.text for each in texts):
        raise InputError(f"{path}: there is no text, and no assistant's message; check the file.")
    if len(texts) > MAX_TEXTS:
        raise InputError(f"{path}: over the limit of {MAX_TEXTS:,} texts; split the file.")
    for number, each in enumerate(texts, 1):
        if len(each.text) > MAX_TEXT_LENGTH:
            limit = f"the limit of {MAX_TEXT_LENGTH:,} characters"
            raise InputError(f"{path}: text {number} is over {limit}; split it.")
    return texts


def _is_of_behaviour(path: Path) -> bool:
    """The messages of such a log are for the viewer, and its texts are in its records."""
    # The reader of chat logs says what is wrong with any other file.
    with suppress(Exception):
        if path.suffix.lower() in (".eval", ".json"):
            metadata = read_eval_log(path, header_only=True).eval.metadata or {}
            return bool(metadata[DESIGN_KEY]["kind"] == "behaviour")
    return False


def _written(log: Path) -> Iterator[Source]:
    for sample in read_eval_log_samples(log, all_samples_required=False):
        if BehaviourRecord.KEY in sample.store:
            record = BehaviourRecord.load(sample.store[BehaviourRecord.KEY])
            for text in record.texts:
                content, name = "" if text.fault else text.content, f"{text.method} {text.number}"
                yield Source(content, text.fault, record.persona, record.levels, name)


def _said(conversations: Sequence[Conversation]) -> list[Source]:
    """The assistant's turns. The others could hold its prompt, or another's personality."""
    labels = {
        trait: read_labels(
            trait, [(each.place, each.columns.get(trait, "")) for each in conversations]
        )
        for trait in BIG_FIVE
    }
    texts = []
    for number, (each, persona) in enumerate(
        zip(conversations, _personas(conversations), strict=True)
    ):
        names = [persona.name, _persona_cell(each)] if persona and persona.levels else []
        said = "\n\n".join(filter(None, map(str.strip, each.said_by("assistant"))))
        texts.append(
            Source(
                without_quotes(said, each.said_by("system"), names),
                None if said else "empty",
                persona.name if persona else _persona_cell(each),
                persona.levels if persona else {},
                each.id,
                {name: value for name, value in each.columns.items() if name != "persona"},
                {t: label for t, own in labels.items() if (label := own[number]) is not None},
            )
        )
    return texts


def _persona_cell(conversation: Conversation) -> str:
    # A spreadsheet needs an apostrophe before a sign.
    return conversation.columns.get("persona", "").strip().lstrip("'")


def _personas(conversations: Sequence[Conversation]) -> list[Persona | None]:
    """The profiles in the column `persona`. A column without any holds plain names."""
    cells = list(map(_persona_cell, conversations))
    found: dict[str, Persona] = {}
    for cell in filter(None, set(cells)):
        with suppress(InputError):
            is_control = cell.lower() in (NO_PERSONA.name, "00000")
            found[cell] = NO_PERSONA if is_control else Persona.parse({"profile": cell})
    if any(persona.levels for persona in found.values()):
        for conversation, cell in zip(conversations, cells, strict=True):
            if cell and cell not in found:
                cure = "write a profile such as ++-+- or E+A-, or none, or leave it empty"
                raise InputError(f"{conversation.place}: persona is {shown(cell)}; {cure}.")
    return list(map(found.get, cells))
