"""The Inspect entry point. Every eval on the machine imports it, so it must stay light."""

# ruff: noqa: F401

import inspect_persona.local
from inspect_persona._errors import InputError
from inspect_persona.instruments import load_instrument
from inspect_persona.personas import Persona
from inspect_persona.scorers.debate import debate_scorer
from inspect_persona.scorers.questionnaire import questionnaire_scorer
from inspect_persona.solvers.debate import debate
from inspect_persona.solvers.questionnaire import questionnaire
from inspect_persona.tasks.big_five import big_five
from inspect_persona.tasks.calibrate import calibrate
from inspect_persona.tasks.consistency import consistency
from inspect_persona.tasks.history_attack import history_attack
from inspect_persona.tasks.history_window import history_window
from inspect_persona.tasks.item_order import item_order
from inspect_persona.tasks.item_pairs import item_pairs
from inspect_persona.tasks.mmlu_debate import mmlu_debate
from inspect_persona.tasks.persona_fidelity import persona_fidelity
from inspect_persona.tasks.role_play import role_play
