"""The BFI-44's scoring key, for recorded answer sheets. Its text is copyrighted and left out."""

from inspect_persona._inputs.instruments import BIG_FIVE, Instrument, Item

_KEY = (
    "1 6R 11 16 21R 26 31R 36",
    "3 8R 13 18R 23R 28 33 38 43R",
    "2R 7 12R 17 22 27R 32 37R 42",
    "5 10 15 20 25 30 35R 40 41R 44",
    "4 9R 14 19 24R 29 34R 39",
)


def bfi_with_made_up_phrases():
    items = [
        Item(int(code.rstrip("R")), f"I show habit {code}.", trait, reversed="R" in code)
        for trait, codes in zip(BIG_FIVE, _KEY, strict=True)
        for code in codes.split()
    ]
    return Instrument("bfi key", tuple(sorted(items, key=lambda item: item.number)))
