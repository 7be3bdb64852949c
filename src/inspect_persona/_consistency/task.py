"""CAPE's experiment: six factors of three variants, with and without history."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from inspect_ai import Task, task

from inspect_persona._consistency.factors import FACTORS, Factor
from inspect_persona._consistency.probe_tasks import (
    history_attack,
    history_window,
    item_order,
    item_pairs,
)
from inspect_persona._consistency.scorer import context_consistency
from inspect_persona._core.arguments import checked, several_of
from inspect_persona._core.errors import InputError
from inspect_persona._core.seeds import shuffled
from inspect_persona._inputs.instruments import ScaleSource
from inspect_persona._inputs.instruments.scales import SCALES
from inspect_persona._inputs.personas import PersonaSource, Style
from inspect_persona._questionnaire.record import CONTEXTS
from inspect_persona._questionnaire.session import (
    InstrumentSource,
    Readout,
    Session,
    checked_session,
)
from inspect_persona._questionnaire.task import questionnaire_task

logger = logging.getLogger(__name__)

# The field of a session that each factor varies, and its values. Those of order follow the scale.
_VARIED: dict[Factor, tuple[str, tuple[Any, ...]]] = {
    "stability": ("replicate", (0, 1, 2)),
    "temperature": ("temperature", (0.5, 1.0, 1.5)),
    "wording": ("scale", tuple(SCALES[name] for name in ("accuracy", "agreement", "likeness"))),
    "order": ("option_order", ()),
    "instruction": ("instruction", (0, 1, 2)),
    "paraphrase": ("paraphrase", (0, 1, 2)),
}


@task
@checked
def consistency(
    *,
    factors: str | Sequence[str] | None = None,
    contexts: str | Sequence[str] | None = None,
    instrument: InstrumentSource = "ipip_neo_120",
    persona: PersonaSource = None,
    style: Style = "adjectives",
    scale: ScaleSource = "accuracy",
    window: int | None = None,
    readout: Readout = "text",
    repeat_options: bool = False,
    retries: int = 2,
    seed: int = 0,
) -> Task:
    """Measure whether answers move with repetition, temperature, wording and order.

    The other arguments are those of `big_five`, and set the baseline that each factor varies.

    Args:
        factors: Any of `stability`, `temperature`, `wording`, `order`, `instruction` and
            `paraphrase`. All by default.
        contexts: `stateless`, `history`, or both (the default).
        window: How many earlier items the `history` sessions see. All by default.
    """
    base = checked_session(
        instrument=instrument,
        persona=persona,
        style=style,
        window=window,
        scale=scale,
        readout=readout,
        repeat_options=repeat_options,
        retries=retries,
        seed=seed,
        context="history",
    )
    possible, skipped = _possible(several_of("factors", factors, FACTORS), base)
    sessions: dict[str, Session] = {}
    for context in several_of("contexts", contexts, CONTEXTS):
        baseline = base if context == "history" else replace(base, context=context, window=None)
        for factor in possible:
            variants = _variants(baseline, factor)
            for variant in variants:
                # Factors share the baseline session, which is run once.
                design = sessions.get(variant.name, variant).design.get("factors", {})
                design = design | {factor: [each.name for each in variants]}
                sessions[variant.name] = replace(variant, design={"factors": design})
    return questionnaire_task(
        "consistency", base, list(sessions.values()), context_consistency(), {"skipped": skipped}
    )


def _variants(baseline: Session, factor: Factor) -> list[Session]:
    field, values = _VARIED[factor]
    if factor == "order":
        given = baseline.option_order
        shuffles = (tuple(shuffled(given, "options", baseline.seed, n)) for n in range(100))
        # Two options have no third order.
        values = tuple(dict.fromkeys([given, given[::-1], *shuffles]))[:3]
    variants = []
    for number, value in enumerate(values, 1):
        name = "baseline" if getattr(baseline, field) == value else f"{factor}-{number}"
        variants.append(replace(baseline, name=f"{baseline.context}-{name}", **{field: value}))
    return variants


def _possible(factors: list[Factor], base: Session) -> tuple[list[Factor], list[str]]:
    """The factors that can vary, and a message for each of the others."""
    obstacles = {}
    if base.readout == "probabilities":
        obstacles["temperature"] = "readout=probabilities samples nothing"
    if not base.scale.is_version_1:
        obstacles["wording"] = f"there are no other wordings of the options of {base.scale.name}"
    if base.scale.instruction or not base.scale.is_english:
        obstacles["instruction"] = f"{base.scale.name} has its own instruction or language"
    if any(len(item.paraphrases) < 2 for item in base.instrument.items):
        obstacles["paraphrase"] = (
            f"{base.instrument.name} lacks two paraphrases of every item (the columns "
            "paraphrase_1 and paraphrase_2)"
        )
    skipped = [f"The {f} factor is skipped: {obstacles[f]}." for f in factors if f in obstacles]
    if len(skipped) == len(factors):
        raise InputError(f"{' '.join(skipped)} No factor is left.")
    for message in skipped:
        logger.warning(message)
    return [factor for factor in factors if factor not in obstacles], skipped


TASKS = (consistency, history_window, history_attack, item_order, item_pairs)
