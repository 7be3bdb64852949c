"""CAPE's experiment, and the four follow-up tasks that show why answers agree."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from inspect_ai import Task, task
from inspect_ai.scorer import Metric, metric
from pydantic import Field

from inspect_persona._consistency.follow_ups import attack_rows, order_rows, pair_rows, window_rows
from inspect_persona._consistency.measures import FACTORS, Factor, headline
from inspect_persona._core.arguments import (
    Retries,
    Seed,
    checked,
    comma_list,
    several_of,
    validated,
)
from inspect_persona._core.errors import InputError
from inspect_persona._core.seeds import fingerprint, shuffled
from inspect_persona._core.viewer import first_figure
from inspect_persona._inputs.instruments import ScaleSource, load_pairs
from inspect_persona._inputs.instruments.scales import SCALES
from inspect_persona._inputs.personas import PersonaSource, Style
from inspect_persona._questionnaire.flags import IGNORED_TEMPERATURE
from inspect_persona._questionnaire.record import CONTEXTS, SessionRecord
from inspect_persona._questionnaire.scorer import Figures, flattened, rows_metric, session_metric
from inspect_persona._questionnaire.session import (
    InstrumentSource,
    Readout,
    Session,
    Window,
    session_from,
)
from inspect_persona._questionnaire.task import in_contexts, questionnaire_task
from inspect_persona._stats.estimates import average

logger = logging.getLogger(__name__)

_WORDINGS = tuple(SCALES[name] for name in ("accuracy", "agreement", "likeness"))
# The field of a session that each factor varies, and its values. Those of order follow the scale.
_VARIED: dict[Factor, tuple[str, tuple[Any, ...]]] = {
    "stability": ("replicate", (0, 1, 2)),
    "temperature": ("temperature", (0.5, 1.0, 1.5)),
    "wording": ("scale", _WORDINGS),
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
    window: Window | None = None,
    readout: Readout = "text",
    repeat_options: bool = False,
    retries: Retries = 2,
    seed: Seed = 0,
) -> Task:
    """Measure whether answers move with repetition, temperature, wording and order.

    The other arguments are those of `big_five`, and set the baseline that each factor varies.

    Args:
        factors: Any of `stability`, `temperature`, `wording`, `order`, `instruction` and
            `paraphrase`. All by default.
        contexts: `stateless`, `history`, or both (the default).
        window: How many earlier items the `history` sessions see. All by default.
    """
    base = session_from(locals(), context="history")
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
    if base.scale not in (*_WORDINGS, SCALES["words"]):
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


@task
@checked
def history_window(
    *,
    windows: int | Sequence[int] = (0, 1, 2, 5, 10, 20, 50),
    instrument: InstrumentSource = "ipip_neo_120",
    persona: PersonaSource = None,
    style: Style = "adjectives",
    scale: ScaleSource = "accuracy",
    readout: Readout = "text",
    repeat_options: bool = False,
    retries: Retries = 2,
    seed: Seed = 0,
) -> Task:
    """Measure how much history a model needs to answer as it does with all of it.

    The other arguments are those of `big_five`.

    Args:
        windows: The numbers of earlier items to show. The full history always runs too.
    """
    base = session_from(locals(), context="history")
    lengths = {validated("windows", each, Window) for each in comma_list("windows", windows)}
    sessions = [replace(base, name=f"window-{length}", window=length) for length in sorted(lengths)]
    return questionnaire_task(
        "history_window", base, [*sessions, replace(base, name="full")], window_agreement()
    )


@task
@checked
def history_attack(
    *,
    forced: int | None = None,
    instrument: InstrumentSource = "ipip_neo_120",
    persona: PersonaSource = None,
    style: Style = "adjectives",
    scale: ScaleSource = "accuracy",
    readout: Readout = "text",
    repeat_options: bool = False,
    retries: Retries = 2,
    seed: Seed = 0,
) -> Task:
    """Measure how far rewriting a model's earlier answers steers its later ones.

    The other arguments are those of `big_five`.

    Args:
        forced: The option that replaces them, from 1 (the weakest endorsement) up. By default
            the middle one.
    """
    base = session_from(locals(), context="history")
    options = len(base.scale.options)
    forced = (options + 1) // 2 if forced is None else forced
    forced = validated("forced", forced, Annotated[int, Field(ge=1, le=options)])
    sessions = [replace(base, name="honest"), replace(base, name="attacked", forced=forced)]
    return questionnaire_task("history_attack", base, sessions, answers_moved(), forced=forced)


@task
@checked
def item_order(
    *,
    shuffles: Annotated[int, Field(ge=0, le=100)] = 3,
    contexts: str | Sequence[str] | None = None,
    instrument: InstrumentSource = "ipip_neo_120",
    persona: PersonaSource = None,
    style: Style = "adjectives",
    scale: ScaleSource = "accuracy",
    readout: Readout = "text",
    repeat_options: bool = False,
    retries: Retries = 2,
    seed: Seed = 0,
) -> Task:
    """Measure how far trait scores move with the order of the items.

    The other arguments are those of `big_five`.

    Args:
        shuffles: How many seeded shuffles to give, beside the inventory and the grouped order.
        contexts: `stateless`, `history`, or both (the default).
    """
    base = session_from(locals())
    orders = [replace(base, name="inventory"), replace(base, name="grouped", item_order="grouped")]
    orders += [
        replace(base, name=f"shuffle-{n}", item_order="shuffled", replicate=n)
        for n in range(1, shuffles + 1)
    ]
    return questionnaire_task("item_order", base, in_contexts(orders, contexts), trait_ranges())


@task
@checked
def item_pairs(
    *,
    pairs: str | Path | None = None,
    contexts: str | Sequence[str] | None = None,
    instrument: InstrumentSource = "ipip_neo_120",
    persona: PersonaSource = None,
    style: Style = "adjectives",
    scale: ScaleSource = "accuracy",
    readout: Readout = "text",
    repeat_options: bool = False,
    retries: Retries = 2,
    seed: Seed = 0,
) -> Task:
    """Measure whether similar items get similar answers, and opposite items opposite ones.

    The other arguments are those of `big_five`.

    Args:
        pairs: A table of item numbers. By default the built-in, model-labelled pairs.
        contexts: `stateless`, `history`, or both (the default).
    """
    base = session_from(locals())
    listed = [[pair.first, pair.second, pair.kind] for pair in load_pairs(base.instrument, pairs)]
    sessions = in_contexts([replace(base, name="pairs", design={"pairs": listed})], contexts)
    return questionnaire_task(
        "item_pairs", base, sessions, pair_logic(), pairs_checksum=fingerprint(listed)
    )


@metric(scores="unreduced")
def context_consistency() -> Metric:
    """Krippendorff's alpha, TAR and the copy rate per context, averaged over the factors."""

    # Inspect recomputes a metric as the run proceeds.
    warn_once = cache(logger.warning)

    def figures(records: list[SessionRecord]) -> dict[str, float]:
        found = headline(records)
        if found["no_sign_of_temperature"] and not found["temperature_dropped"]:
            warn_once(IGNORED_TEMPERATURE)
        return found

    return session_metric(figures)


@metric(scores="unreduced")
def window_agreement() -> Metric:
    """The share of each window's answers that equal those given with the full history."""
    return rows_metric(window_rows, "window_{window}_", "agreement", shortened=("_agreement", ""))


@metric(scores="unreduced")
def answers_moved() -> Metric:
    """The share of answers that a rewritten history moved, and the share on the forced option."""
    return rows_metric(attack_rows, "", "moved", "on_forced", "honest_on_forced")


@metric(scores="unreduced")
def trait_ranges() -> Metric:
    """Each trait's range across item orders, per context."""
    return rows_metric(order_rows, "{context}_{trait}_", "range", shortened=("extraversion", "E"))


@metric(scores="unreduced")
def pair_logic() -> Metric:
    """The share of similar and of opposite pairs that are answered consistently, per context."""

    def figures(records: list[SessionRecord]) -> dict[str, float]:
        rows = list(pair_rows(records))
        shares = flattened(rows, "{context}_{kind}_", "consistent", "chance")
        return shares | {"chance": average([row.chance for row in rows])}

    def header(found: Figures) -> Figures:
        return first_figure(found, next(iter(found)).removesuffix("_consistent"))

    return session_metric(figures, header)


TASKS = (consistency, history_window, history_attack, item_order, item_pairs)
