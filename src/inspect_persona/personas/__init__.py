"""Personas, the prompts that describe them, and teams of them."""

from inspect_persona.personas._leaks import quoted_item
from inspect_persona.personas._persona import NO_PERSONA, Persona, PersonaSource
from inspect_persona.personas._profiles import UNSPECIFIED
from inspect_persona.personas._prompts import STYLES, Style, join_parts, trait_part
from inspect_persona.personas._team import MAX_AGENTS, Agent, Team
from inspect_persona.personas._team_sources import TeamSource, calibrated_team, load_team

__all__ = [
    "MAX_AGENTS",
    "NO_PERSONA",
    "STYLES",
    "UNSPECIFIED",
    "Agent",
    "Persona",
    "PersonaSource",
    "Style",
    "Team",
    "TeamSource",
    "calibrated_team",
    "join_parts",
    "load_team",
    "quoted_item",
    "trait_part",
]
