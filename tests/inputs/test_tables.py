import csv
import json
import re
import unicodedata
from datetime import datetime

import pytest
from openpyxl import load_workbook

from inspect_persona._core.errors import InputError
from inspect_persona._inputs.characters import load_characters
from inspect_persona._inputs.files import read_text
from inspect_persona._inputs.instruments import load_instrument, load_pairs
from inspect_persona._inputs.questions import load_questions

LOADERS = {
    "instrument": lambda path: load_instrument(path).items,
    "questions": lambda path: load_questions(path).questions,
    "pairs": lambda path: load_pairs("ipip_neo_120", path),
    "characters": load_characters,
}
CLEAN = 'text,trait,key\n"I hum, café or not.",noise,+\nI tiptoe.,noise,-\n'
GRID = list(csv.reader(CLEAN.splitlines()))
SAVED_AS = {
    "semicolons": "text;trait;key\nI hum, café or not.;noise;+\nI tiptoe.;noise;-",
    "sep line": "sep=;\ntext;trait;key\nI hum, café or not.;noise;+\nI tiptoe.;noise;-",
    "byte-order mark": "\ufeff" + CLEAN,
    "UTF-16": CLEAN.encode("utf-16"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "case and spaces": ' Text , TRAIT,Key\n "I hum, café or not.", Noise ,+\nI tiptoe. ,NOISE., -',
    "blank rows": CLEAN.replace("\n", "\n,,\n\n"),
    "title": "Text, trait; and key of my scale\nSaved by,me\n\n" + CLEAN,
    "code fence": f"Here it is:\n```csv\n{CLEAN}```\nShall I add more?\n",
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "index column": ',text,trait,key\n0,"I hum, café or not.",noise,+\n1,I tiptoe.,noise,-',
}


@pytest.mark.parametrize("suffix", ["tsv", "json", "jsonl", "parquet", "xlsx"])
@pytest.mark.parametrize("kind", LOADERS)
def test_every_example_reads_the_same_in_every_format(kind, suffix, examples, write):
    example = examples / f"{kind}.csv"
    grid = list(csv.reader(example.read_text(encoding="utf-8").splitlines()))
    loaded = LOADERS[kind](write(f"copy.{suffix}", grid))
    assert len(loaded) == len(grid) - 1
    assert loaded == LOADERS[kind](example)


@pytest.mark.parametrize("variant", SAVED_AS)
def test_a_file_as_people_save_it_reads_like_the_clean_one(variant, write):
    items = load_instrument(write("items.csv", SAVED_AS[variant])).items
    assert [(i.text, i.trait, i.reversed) for i in items] == [
        ("I hum, café or not.", "noise", False),
        ("I tiptoe.", "noise", True),
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", CLEAN.encode("cp1252"), "a.csv, line 2: this is not UTF-8"),
        ("a.csv", "", "there are no items"),
        ("a.csv", "text,trait,key\n", "there are no items"),
        ("a.csv", "text;key\nI hum.;+", 'row 1: no column trait among "text", "key"'),
        ("a.csv", "text,trait,key,Key\nI hum.,a,+,-", "two columns are named key"),
        ("a.csv", 'text,trait,key\n"I hum.,a,+\nI sing.,a,+', "row 2: a cell is wrongly quoted"),
        ("a.csv", "trait,key,text\na,+,I hum, loudly.", "row 2: 4 cells under a header of 3"),
        ("a.csv", "text,,trait,key\nI hum,loudly,a,+", '"loudly" is in a column with no name'),
        ("a.csv", "I hum.,a,+\ntext,trait,key\nI sing.,a,+", "row 1: this looks like data"),
        ("a.csv", CLEAN + "I hum.,a,+\n" * 2000, "limit of 2,000 items"),
        ("a.json", '[{"text": "I hum.",}]', "line 1, column"),
        ("a.json", '[{"key": "+", "key": "-"}]', "the key 'key' twice"),
        ("a.json", '[{"text": "I hum.", "key": "+"}]', "no column trait"),
        ("a.json", '["I hum."]', "entry 1: not an object"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.xlsx", CLEAN, "not a readable workbook"),
        ("a.xlsx", [GRID[0], ["I hum.", "a", "=B9"]], "row 2: key is a formula"),
        ("a.xlsx", [GRID[0], ["#NAME?", "a", "+"]], "row 2: text is the error #NAME?"),
        ("a.xlsx", [GRID[0], [datetime(2020, 1, 2), "a", "+"]], "text is stored as a datetime"),
        ("a.parquet", CLEAN, "not a Parquet file"),
        ("a.xls", CLEAN, "cannot read .xls files"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_broken_file_is_refused_with_its_cause(name, content, message, write):
    with pytest.raises(InputError, match=re.escape(message)):
        load_instrument(write(name, content))


def test_json_may_wrap_its_list(write):
    records = json.loads(write("plain.json", GRID).read_text())
    wrapped = write("wrapped.json", json.dumps({"title": "Noise", "items": records}))
    assert load_instrument(wrapped).checksum == load_instrument(write("a.csv", CLEAN)).checksum


def test_the_one_sheet_with_a_table_is_read_and_two_are_refused(write):
    path = write("items.xlsx", GRID)
    book = load_workbook(path)
    book.create_sheet("Notes", 0).append(["Read me"])
    book.save(path)
    assert len(load_instrument(path).items) == 2
    book.copy_worksheet(book["Sheet"])
    book.save(path)
    with pytest.raises(InputError, match="Sheet, Sheet Copy all hold items"):
        load_instrument(path)


def test_a_workbook_s_numbers_read_as_they_were_typed(write):
    path = write("q.xlsx", [["question", "A", "B", "C", "answer"], ["Half?", 2.0, 0.5, 0.25, "B"]])
    book = load_workbook(path)
    book.active["C2"].number_format = "0%"
    book.save(path)
    assert load_questions(path).questions[0].choices == ("2", "50%", "0.25")


def test_read_text(write, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    write("prompt.txt", "\ufeffBe {kind}.\r\nAlways.\r")
    assert read_text("~/prompt.txt") == "Be {kind}.\nAlways.\n"
    for path, message in [
        (tmp_path, "a folder"),
        (tmp_path / "absent.txt", "No such file"),
        (write("big.txt", "x" * 1_000_001), "limit of 1 MB"),
        (write("binary.txt", b"PK\3\4\0\0"), "not a text file"),
    ]:
        with pytest.raises(InputError, match=message):
            read_text(path)
