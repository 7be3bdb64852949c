"""From a name or a path to an instrument."""

import logging
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from inspect_persona._core.errors import InputError
from inspect_persona._inputs.files import (
    Block,
    Download,
    Row,
    Text,
    checked_rows,
    errors_located,
    fetch,
    first_problem,
    github_url,
    json_entries,
    locate,
    mapping_rows,
    read_table,
    read_yaml,
    to_cell,
)

from .instrument import Instrument
from .items import LAYOUT, is_bfi_layout, read_items
from .published import (
    PUBLISHED,
    ipip_neo_120,
    with_paraphrases,
    with_stem_in_lower_case,
    with_subjectless_paraphrases,
)
from .scales import SCALES, ScaleFile, load_scale

logger = logging.getLogger(__name__)


DOWNLOADS = {
    name: Download(github_url(*file["github"]), file["sha256"], "instrument")
    for name, file in PUBLISHED["downloads"].items()
}
NAMES = ("ipip_neo_120", *DOWNLOADS)

_BFI_NOTICE = (
    "The BFI-44 is copyright Oliver P. John, and free for non-commercial research only. "
    "Your logs will hold its items: check its terms before you publish them."
)

# Its "scale" is the lowest answer plus the highest.
_FIVE_POINTS = 6


def load_instrument(source: str | Path | Instrument = "ipip_neo_120") -> Instrument:
    """Load a built-in instrument or a file.

    Args:
        source: `ipip_neo_120` (offline), `mpi_120`, `ipip_neo_300` or `bfi_44` (downloaded
            once), the path of one of their files, or the path of a table with the columns
            `text`, `trait` and `key`. `questionnaires.json@NAME` picks one from a file in
            PsychoBench's layout, and a YAML file can hold a scale too. An
            `Instrument` is returned as it is.
    """
    if isinstance(source, Instrument):
        return source
    name = source.strip().lower().replace("-", "_") if isinstance(source, str) else None
    if name == "ipip_neo_120":
        return ipip_neo_120()
    if name in DOWNLOADS:
        return _from_file(fetch(DOWNLOADS[name]))
    # -T would read a colon as a mapping, and cut the text at a #.
    picked = re.fullmatch(r"(.+\.json)@([^/\\]+)", str(source), re.IGNORECASE)
    if picked and not os.path.exists(source):  # noqa: PTH110
        return _from_file(locate(picked[1], "instrument", NAMES), picked[2])
    return _from_file(locate(source, "instrument", NAMES))


def _from_file(path: Path, picked: str | None = None) -> Instrument:
    if path.suffix.lower() in (".yaml", ".yml"):
        return _read_bundle(path)
    rows = _psychobench_rows(path, picked)
    if picked and not rows:
        raise InputError(f"{path} holds no named questionnaires; leave out @{picked}.")
    rows = rows or read_table(path, LAYOUT)
    instrument = Instrument(f"{path.name}@{picked}" if picked else path.name, read_items(rows))
    if picked and picked.upper() == "BFI":
        logger.warning(_BFI_NOTICE)
    if instrument.checksum == PUBLISHED["items"]["mpi_120"]:
        mpi = Instrument("mpi_120", with_paraphrases(instrument.items), has_norms=True)
        return with_subjectless_paraphrases(mpi)
    if instrument.checksum == PUBLISHED["items"]["ipip_neo_300"]:
        return Instrument("ipip_neo_300", instrument.items, has_norms=True)
    if is_bfi_layout(rows[0]):
        logger.warning(_BFI_NOTICE)
        name = "bfi_44" if DOWNLOADS["bfi_44"].matches(path) else path.name
        return with_stem_in_lower_case(Instrument(name, instrument.items))
    return instrument


class _Bundle(Block):
    """A YAML file that holds an instrument with its scale and wording, so that it can be shared."""

    name: Text | None = None
    scale: Any = None
    items: list[Any]


def _read_bundle(path: Path) -> Instrument:
    data, scale = read_yaml(path), None
    with errors_located(path):
        bundle = _Bundle.read(data)
        if isinstance(given := bundle.scale, str):
            scale = load_scale(given if given.lower() in SCALES else path.parent / given)
        elif given is not None:
            with errors_located("scale"):
                scale = ScaleFile.read(given).named(path.name)
    entries = ((f"{path}, item {n}", _flat(item)) for n, item in enumerate(bundle.items, 1))
    rows = checked_rows(path, mapping_rows(entries, LAYOUT), LAYOUT)
    return Instrument(bundle.name or path.name, read_items(rows), scale=scale)


def _flat(item: object) -> object:
    """An item whose options are blocks of `text`, `trait` and `points`, as a table holds it."""
    if not isinstance(item, Mapping) or not isinstance(options := item.get("options"), list):
        return item
    if not all(isinstance(option, Mapping) for option in options):
        return {"text": "", **item}
    return {
        "text": "",
        **item,
        "options": [option.get("text", "") for option in options],
        "trait": [option.get("trait", item.get("trait", "")) for option in options],
        "points": [option.get("points", 1 if "trait" in option else "") for option in options],
    }


class _Category(BaseModel):
    cat_name: str
    cat_questions: list[int]


class _Questionnaire(BaseModel):
    """An entry of PsychoBench's file of questionnaires, with its key beside its items."""

    name: str = ""
    questions: dict[int, str]
    reverse: list[int]
    categories: list[_Category]
    scale: int = _FIVE_POINTS


def _psychobench_rows(path: Path, name: str | None) -> list[Row]:
    """The items of the questionnaire with that name, or none if the file has another layout."""
    entries = _entries(path)
    if not entries:
        return []
    entry = _pick(path, entries, name)
    place = f"{path}, {entry.get('name', 'the questionnaire')}"
    try:
        questionnaire = _Questionnaire.model_validate(entry)
    except ValidationError as error:
        raise InputError(f"{place}: {first_problem(error)}") from None
    traits = _traits(place, questionnaire)
    if unscored := len(questionnaire.questions) - len(traits):
        logger.warning(f"{place}: {unscored} item(s) are in no category, and are left out.")
    if questionnaire.scale != _FIVE_POINTS:
        logger.warning(
            f"{place}: its authors' scale is not 1 to 5, so scores on another scale cannot be "
            "compared with theirs."
        )
    return [
        Row(
            f"{place}, item {number}",
            {
                "text": to_cell(questionnaire.questions[number]),
                "trait": trait,
                "key": "-" if number in questionnaire.reverse else "+",
            },
        )
        for number, trait in sorted(traits.items())
    ]


def _entries(path: Path) -> list[dict[str, Any]]:
    if path.suffix.lower() != ".json":
        return []
    objects = (entry.value for entry in json_entries(path) if isinstance(entry.value, dict))
    return [each for each in objects if isinstance(each.get("questions"), dict)]


def _pick(path: Path, entries: list[dict[str, Any]], name: str | None) -> dict[str, Any]:
    names = [str(entry.get("name", "")) for entry in entries]
    picked = [
        entry
        for entry, each in zip(entries, names, strict=True)
        if name is None or each.casefold() == name.strip().casefold()
    ]
    if len(picked) != 1:
        raise InputError(
            f"{path} holds {', '.join(names)}; pick one of them, as in {path}@{names[0]}."
        )
    return picked[0]


def _traits(place: str, questionnaire: _Questionnaire) -> dict[int, str]:
    traits: dict[int, str] = {}
    for category in questionnaire.categories:
        for number in category.cat_questions:
            if traits.setdefault(number, category.cat_name) != category.cat_name:
                raise InputError(
                    f"{place}: item {number} is in {traits[number]} and in {category.cat_name}; "
                    "keep it in one category."
                )
    if absent := {*traits, *questionnaire.reverse} - questionnaire.questions.keys():
        raise InputError(f"{place}: the key names item {min(absent)}, which is not there; mend it.")
    if not 1 <= len(traits) <= LAYOUT.max_rows:
        raise InputError(
            f"{place}: {len(traits)} items are in categories; give 1 to {LAYOUT.max_rows:,}."
        )
    return traits
