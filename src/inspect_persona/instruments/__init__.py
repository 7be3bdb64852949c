"""Questionnaires: their items, keys, human norms, paraphrases and item pairs."""

from ._instrument import BIG_FIVE, Instrument, Item
from ._load import load_instrument
from ._norms import human_norm, percentile
from ._pairs import Pair, load_pairs

__all__ = [
    "BIG_FIVE",
    "Instrument",
    "Item",
    "Pair",
    "human_norm",
    "load_instrument",
    "load_pairs",
    "percentile",
]
