"""Questionnaires: their items, keys, human norms, paraphrases and item pairs."""

from .instrument import BIG_FIVE as BIG_FIVE
from .instrument import TRAIT_OF_INITIAL as TRAIT_OF_INITIAL
from .instrument import TRAIT_SPELLINGS as TRAIT_SPELLINGS
from .instrument import Instrument as Instrument
from .instrument import Item as Item
from .instrument import Option as Option
from .load import load_instrument as load_instrument
from .pairs import Pair as Pair
from .pairs import load_pairs as load_pairs
from .published import human_norm as human_norm
from .published import percentile as percentile
from .scales import Scale as Scale
from .scales import ScaleSource as ScaleSource
from .scales import load_scale as load_scale
