"""Personas, the prompts that describe them, and teams of them."""

from .persona import NO_PERSONA as NO_PERSONA
from .persona import Persona as Persona
from .persona import PersonaSource as PersonaSource
from .teams import MAX_AGENTS as MAX_AGENTS
from .teams import Agent as Agent
from .teams import Team as Team
from .teams import TeamSource as TeamSource
from .teams import calibrated_team as calibrated_team
from .teams import load_personas as load_personas
from .teams import load_team as load_team
from .wording import STYLES as STYLES
from .wording import UNSPECIFIED as UNSPECIFIED
from .wording import Style as Style
from .wording import join_parts as join_parts
from .wording import quoted_item as quoted_item
from .wording import trait_part as trait_part
