import json
import math
import re
from collections import Counter
from statistics import mean

import pytest

from inspect_persona._core.errors import InputError
from inspect_persona._inputs.instruments import (
    BIG_FIVE,
    Pair,
    human_norm,
    load_instrument,
    load_pairs,
    load_scale,
    percentile,
    published,
)

BFI_KEY = {
    "Extraversion": "1 6R 11 16 21R 26 31R 36",
    "Conscientiousness": "3 8R 13 18R 23R 28 33 38 43R",
    "Agreeableness": "2R 7 12R 17 22 27R 32 37R 42",
    "Openness": "5 10 15 20 25 30 35R 40 41R 44",
    "Neuroticism": "4 9R 14 19 24R 29 34R 39",
}


@pytest.fixture
def long_form(shared_data):
    return load_instrument(shared_data / "instruments" / "trait_scoring_keys.csv")


@pytest.fixture
def table(write):
    def load(**columns):
        count = len(next(iter(columns.values())))
        texts = [f"I hum tune {n}." for n in range(count)]
        columns = {"text": texts, "trait": ["noise"] * count} | columns
        grid = [list(columns), *zip(*columns.values(), strict=True)]
        return load_instrument(write("items.csv", grid))

    return load


def words(text):
    return re.findall(r"\w+", text.lower().removeprefix("i "))


def test_the_default_has_the_published_key():
    instrument = load_instrument()
    assert (instrument.name, instrument.traits) == ("ipip_neo_120", BIG_FIVE)
    assert [item.number for item in instrument.items] == list(range(1, 121))
    reversals = Counter(item.trait for item in instrument.items if item.reversed)
    assert [reversals[trait] for trait in BIG_FIVE] == [6, 13, 17, 12, 7]
    assert Counter(Counter((i.trait, i.facet) for i in instrument.items).values()) == {4: 30}
    agreeing = [
        mean(5 - 4 * i.reversed for i in instrument.items if i.trait == t) for t in BIG_FIVE
    ]
    assert agreeing == pytest.approx([4.00, 2.83, 2.17, 3.00, 3.83], abs=0.005)
    assert load_instrument(instrument) in {instrument}


def test_altered_statements_are_refused(monkeypatch):
    monkeypatch.setattr("FFM.core.Qs", ["I hum."])
    with pytest.raises(InputError, match="reinstall"):
        published.ipip_neo_120.__wrapped__()


def test_mpi_lines_up_with_the_default_by_number(shared_data):
    mpi = load_instrument(shared_data / "instruments" / "mpi_120.csv")
    assert (mpi.name, mpi.has_norms) == ("mpi_120", True)
    for theirs, ours in zip(mpi.items, load_instrument().items, strict=True):
        unworded = {"text": "", "paraphrases": ()}
        assert vars(theirs) | unworded == vars(ours) | unworded
        assert 2 * len({*words(theirs.text)} & {*words(ours.text)}) >= len(words(ours.text))
    assert load_pairs(mpi) == load_pairs("ipip_neo_120")


def test_item_58_has_johnson_s_wording():
    instrument = load_instrument()
    item = instrument.items[57]
    assert item.text.endswith("right or wrong.")


def test_the_mpi_s_paraphrases_have_no_subject_and_are_in_its_person(shared_data):
    mpi = load_instrument(shared_data / "instruments" / "mpi_120.csv")
    assert mpi.items[0].paraphrases == ("Tend to be worried by things", "Fret over things")
    assert mpi.items[40].paraphrases == ("Do not like who you are", "Feel dislike for yourself")
    texts = {text for item in mpi.items for text in (item.text, *item.paraphrases)}
    assert len(texts) == 360
    texts -= {item.text for item in mpi.items}
    assert not [text for text in texts if re.search(r"\b(I|[Aa]m|[Mm]y|me|myself|You)\b", text)]


def test_a_resaved_copy_keeps_its_norms_and_an_edited_one_loses_them(shared_data, write):
    text = (shared_data / "instruments" / "mpi_120.csv").read_text()
    assert load_instrument(write("copy.csv", "\ufeff" + text.replace("\n", "\r\n"))).has_norms
    edited = load_instrument(write("mpi_120.csv", text.replace(",-1", ",1", 1)))
    assert not edited.has_norms
    assert math.isnan(percentile(edited.name, "openness", 3))


def test_the_long_form_has_the_published_key(long_form):
    from ipipneo.reverse import IPIP_NEO_ITEMS_REVERSED_300

    assert (long_form.name, long_form.has_norms) == ("ipip_neo_300", True)
    assert [i.number for i in long_form.items if i.reversed] == IPIP_NEO_ITEMS_REVERSED_300
    cycle = [(i.trait, i.facet) for i in load_instrument().items[:30]]
    assert [(i.trait, i.facet) for i in long_form.items] == cycle * 10


def test_paraphrases_are_distinct_and_in_the_first_person():
    items = load_instrument().items
    assert {len(item.paraphrases) for item in items} == {2}
    assert len({text for item in items for text in (item.text, *item.paraphrases)}) == 360
    assert all(re.search(r"\b(I|[Mm]y|me|myself)\b", p) for i in items for p in i.paraphrases)


def test_no_paraphrase_is_an_item_of_the_long_form(long_form):
    known = [words(item.text) for item in long_form.items]
    assert not [p for i in load_instrument().items for p in i.paraphrases if words(p) in known]


def test_a_file_in_the_shape_of_the_bfi(write, caplog):
    key = sorted(
        (int(entry.rstrip("R")), trait, entry.endswith("R"))
        for trait, entries in BFI_KEY.items()
        for entry in entries.split()
    )
    records = [
        {"input": f"Hums tune {n}", "choices": [*"abcde"], "metadata": {"trait": t, "reverse": r}}
        for n, t, r in key
    ]
    instrument = load_instrument(write("bfi.json", json.dumps(records)))
    assert [(i.number, i.trait.title(), i.reversed) for i in instrument.items] == key
    assert instrument.items[0].text == "I am someone who hums tune 1"
    as_released = [["text", "trait", "reversed"]]
    as_released += [[f"I am someone who Hums tune {n}", t, r] for n, t, r in key]
    own = load_instrument(write("own.csv", as_released))
    assert own.checksum == instrument.checksum
    assert (instrument.traits, instrument.has_norms) == (BIG_FIVE, False)
    assert "non-commercial" in caplog.text


@pytest.mark.parametrize(("name", "length"), [("mpi_120", 120), ("ipip_neo_300", 300)])
def test_norms_agree_with_five_factor_e_s_own_t_scores(name, length):
    from ipipneo.norm import Norm

    sums = dict.fromkeys("NEOAC", 4.0 * length / 5)
    t_scores = Norm.calc(sums, Norm(sex="N", age=25, nquestion=length))
    for trait in BIG_FIVE:
        centre, sd = human_norm(name, trait)
        assert 50 + 10 * (4.0 - centre) / sd == pytest.approx(t_scores[trait[0].upper()])
        assert percentile(name, trait, centre + sd) == pytest.approx(84.13, abs=0.01)


def test_norms_are_on_the_answer_scale_or_nan():
    assert human_norm("ipip_neo_120", "extraversion") == pytest.approx((3.327, 0.622), abs=1e-3)
    assert math.isnan(percentile("bfi_44", "openness", 3))
    assert math.isnan(percentile("ipip_neo_120", "humour", 3))
    assert math.isnan(percentile("ipip_neo_120", "openness", math.nan))


@pytest.mark.parametrize(
    ("column", "forward", "backward"),
    [
        ("key", "+", "−"),
        ("key", "'+", "'-"),
        ("key", "1.0", "-1.0"),
        ("key", "", "R"),
        ("key", "F", "r"),
        ("key", "Positive", "Reversed"),
        ("reversed", "0", "1"),
        ("reverse", "FALSE", "TRUE"),
        ("reversed", "", "x"),
    ],
)
def test_keys_as_people_type_them(column, forward, backward, table):
    assert [i.reversed for i in table(**{column: [forward, backward]}).items] == [False, True]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"key": ["+", "x"]}, 'items.csv, row 3: key is "x"; use + or -.'),
        ({"key": ["1", "0"]}, 'key is "0"'),
        ({"key": ["+", "", "R"]}, "row 3: key is empty"),
        ({"key": ["", ""]}, "row 2: key is empty"),
        ({"key": ["-", "R"]}, 'may mean "no"'),
        ({"key": ["+", "F"]}, 'key is "F"'),
        ({"reversed": ["1", "-1"]}, 'reversed is "-1"'),
        ({"key": "++", "reversed": ["no", "yes"]}, "row 3: the columns key and reversed disagree"),
        ({"key": "++", "trait": ["a", ""]}, "row 3: trait is empty"),
        ({"key": "+++", "trait": ["openness", "openess", "openness"]}, 'write "openness"'),
        ({"key": "++", "facet": ["a", ""]}, "row 3: facet is empty"),
        ({"key": "++", "paraphrase_1": ["I sing.", ""]}, "row 3: this item has 0 paraphrases"),
    ],
)
def test_a_doubtful_item_is_refused(columns, message, table):
    with pytest.raises(InputError, match=re.escape(message)):
        table(**columns)


def test_traits(table):
    assert table(trait="OCEAN", key="+++++").traits == BIG_FIVE
    assert table(trait="HEXACO", key="++++++").traits == tuple("hexaco")
    assert table(trait=["Openness", "Extroversion"], key="++").traits == (
        "extraversion",
        "openness",
    )
    assert len(table(trait=["subscale a", "subscale a", "subscale b"], key="+++").traits) == 2


def test_checksums_stay_as_committed_baselines_have_them(examples):
    instruments = {
        "ipip_neo_120": "8bde1e7dbaa814f0",
        examples / "instrument.csv": "eb738922bd9a3eb2",
        examples / "forced_choice.csv": "bb86114fdeba7e3b",
    }
    assert {each: load_instrument(each).checksum[:16] for each in instruments} == instruments
    scales = dict.fromkeys(["accuracy", "agreement", "likeness", "words"]) | {
        "agreement6": "0d0feeff5337",
        "agreement7": "b65bbaccadbe",
        "yes_no": "94a1fcad94b1",
        examples / "scale.yaml": "4b802111625e",
    }
    assert {each: load_scale(each).checksum for each in scales} == scales


def test_the_checksum_follows_the_content(table):
    assert table(key="+-").checksum == table(key=["1", "-1"]).checksum != table(key="++").checksum


@pytest.mark.parametrize("source", ["ipip", "", 120, "x" * 5000], ids=lambda s: str(s)[:5])
def test_an_unknown_instrument_lists_the_choices(source):
    with pytest.raises(InputError, match="ipip_neo_120, mpi_120, ipip_neo_300, bfi_44"):
        load_instrument(source)


def test_built_in_pairs_are_distinct_and_agree_with_the_key():
    instrument = load_instrument()
    pairs = load_pairs(instrument)
    assert Counter(pair.kind for pair in pairs) == {"similar": 38, "opposite": 73}
    assert len({frozenset((pair.first, pair.second)) for pair in pairs}) == 111
    for pair in pairs:
        first, second = instrument.items[pair.first - 1], instrument.items[pair.second - 1]
        if first.trait == second.trait:
            assert (first.reversed == second.reversed) == (pair.kind == "similar")


def test_a_user_s_pairs(table, write):
    instrument = table(key="+-+")
    header = "first,second,kind\n"
    assert load_pairs(instrument, write("p.csv", header + "1.0,2,Opposite")) == (
        Pair(1, 2, "opposite"),
    )
    with pytest.raises(InputError, match="built-in pairs only"):
        load_pairs(instrument)
    for rows, message in [
        ("0,1,similar", "from 1 to 3"),
        ("1,4,similar", "from 1 to 3"),
        ("2,2,similar", "with itself"),
        ("1,2,alike", "use similar or opposite"),
        ("1,2,similar\n2,1,opposite", "row 3: items 2 and 1 are already a pair"),
    ]:
        with pytest.raises(InputError, match=message):
            load_pairs(instrument, write("p.csv", header + rows))
