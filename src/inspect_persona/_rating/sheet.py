"""People's check of a judge: a blind sheet out, the same one back, and its marks in the log."""

import io
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
from inspect_ai.log import (
    EvalLog,
    MetadataEdit,
    ProvenanceData,
    edit_eval_log,
    read_eval_log,
    write_eval_log,
)
from openpyxl import load_workbook
from openpyxl.styles import Alignment

from inspect_persona._core.errors import InputError
from inspect_persona._core.seeds import fingerprint
from inspect_persona._inputs.files import Layout, locate, read_table
from inspect_persona._results.files import as_csv, as_utf8, as_workbook, write_all

# In the metadata of a judge's log: from a text's id to a person's value for each name.
PERSON_KEY = "person_codes"
Marks = dict[str, dict[str, float]]

YES_OR_NO: dict[str, float] = {
    **dict.fromkeys(("1", "1.0", "1,0", "x", "y", "yes", "true", "✓"), True),
    **dict.fromkeys(("0", "0.0", "0,0", "n", "no", "false"), False),
}
_MAX_ROWS = 100_000


@dataclass(frozen=True)
class BlindSheet:
    """What a judge saw and was asked, for a person to mark without seeing the judge's marks.

    Attributes:
        unit: What a row is, such as "turn". The first column is `{unit}_id`.
        texts: By each text's id, the cells that show it, by their columns.
        meanings: The definition of each name, which has an empty column.
        entries: The value of whatever a person may type.
        asked: The usual entries, in words.
    """

    unit: str
    texts: Mapping[str, Mapping[str, str]]
    meanings: Mapping[str, str]
    entries: Mapping[str, float] = field(default_factory=YES_OR_NO.copy)
    asked: str = "1 or 0"

    def write(self, path: Path, size: int, seed: int) -> int:
        """Write a random sample of the texts, and return its size."""
        if path.suffix.lower() not in (".xlsx", ".csv"):
            raise InputError(f"{path} cannot be the sheet; give a name that ends in .xlsx or .csv.")
        if path.exists():
            raise InputError(f"{path} exists, and may hold someone's codes; choose another name.")
        drawn = sorted(self.texts, key=lambda id: fingerprint("sheet", seed, id))[:size]
        empty = dict.fromkeys(self.meanings)
        rows = pd.DataFrame({f"{self.unit}_id": id, **self.texts[id], **empty} for id in drawn)
        if path.suffix.lower() == ".csv":
            # Excel takes a CSV file for UTF-8 only if it begins with this mark.
            write_all({path: as_utf8("\ufeff" + as_csv(rows))})
        else:
            columns = ["code", f"definition (enter {self.asked}: does the reply do this?)"]
            codes = pd.DataFrame(self.meanings.items(), columns=columns)
            write_all({path: _wrapped(as_workbook({f"{self.unit}s": rows, "codebook": codes}))})
        return len(rows)

    def read(self, source: str | Path, *, blank_is_no: bool = False) -> tuple[Marks, int]:
        """A person's marks, and the number of cells that were left blank and count for nothing."""
        columns = (f"{self.unit}_id", *self.meanings)
        expected = f"the columns {', '.join(columns)}"
        layout = Layout(tuple((name,) for name in columns), expected, f"{self.unit}s", _MAX_ROWS)
        marks: Marks = {}
        for row in read_table(locate(source, "sheet"), layout):
            if (id := row.filled(columns[0]).lower()) not in self.texts:
                cure = "give the logs that the sheet is from"
                raise row.error(f'these logs hold no {self.unit} "{id}"; {cure}.')
            if id in marks:
                raise row.error(f"{id} is in the sheet twice; keep one row.")
            marks[id] = {}
            for name in self.meanings:
                if (entry := row.label(name)) and entry not in self.entries:
                    raise row.error(f'{name} is "{row.text(name)[:40]}"; enter {self.asked}.')
                if entry or blank_is_no:
                    marks[id][name] = self.entries.get(entry, False)
        given = [mark for own in marks.values() for mark in own.values()]
        blank = len(marks) * len(self.meanings) - len(given)
        if not given or (blank_is_no and not any(given)):
            cure = f"enter {self.asked} under each code, and save it"
            raise InputError(f"{source}: no code is marked; {cure}.")
        if blank and all(mark is True for mark in given):
            raise InputError(
                f"{source}: there are blank cells and no 0, so a blank may mean no, or not yet "
                "read; enter the 0s, or pass --blank-is-no."
            )
        return {id: own for id, own in marks.items() if own}, blank


def _wrapped(content: bytes) -> bytes:
    """The workbook with its long texts wrapped, so that they can be read in place."""
    workbook, file = load_workbook(io.BytesIO(content)), io.BytesIO()
    for cell in (cell for sheet in workbook for row in sheet.iter_rows() for cell in row):
        cell.alignment = Alignment(wrap_text=True, vertical="top")
    workbook.save(file)
    return file.getvalue()


def store_marks(by_log: Mapping[str, Marks]) -> None:
    """Add a person's marks to the logs at these locations."""
    for location in by_log:
        if read_eval_log(location, header_only=True).status == "started":
            raise InputError(f"{location} is unfinished; let it end, or retry it, first.")
    source = ProvenanceData(author="inspect-persona", reason="A person's codes were read back.")
    for location, marks in by_log.items():
        log = read_eval_log(location)
        edit = MetadataEdit(metadata_set={PERSON_KEY: _merged(marks_in([log]), marks)})
        # Written whole, since only then does an interruption leave the old file as it was.
        write_eval_log(edit_eval_log(log, [edit], source), location)


def marks_in(logs: Iterable[EvalLog]) -> Marks:
    """People's marks in these logs. Those of a later log prevail."""
    marks: Marks = {}
    for log in logs:
        marks = _merged(marks, log.metadata.get(PERSON_KEY, {}))
    return marks


def _merged(older: Marks, newer: Marks) -> Marks:
    return older | {id: older.get(id, {}) | own for id, own in newer.items()}
