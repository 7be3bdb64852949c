"""Personas, the prompts that describe them, and teams of them."""

from ._leaks import quoted_item as quoted_item
from ._persona import NO_PERSONA as NO_PERSONA
from ._persona import Persona as Persona
from ._persona import PersonaSource as PersonaSource
from ._profiles import UNSPECIFIED as UNSPECIFIED
from ._prompts import STYLES as STYLES
from ._prompts import Style as Style
from ._prompts import join_parts as join_parts
from ._prompts import trait_part as trait_part
from ._team import MAX_AGENTS as MAX_AGENTS
from ._team import Agent as Agent
from ._team import Team as Team
from ._team_sources import TeamSource as TeamSource
from ._team_sources import calibrated_team as calibrated_team
from ._team_sources import load_team as load_team

# For the rest of the package, and no promise to users.
__all__: list[str] = []
