"""The probes, which show why answers agree: the window, the attack, item order and item pairs."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from inspect_ai import Task, task

from inspect_persona._consistency.scorer import (
    answers_moved,
    pair_logic,
    trait_ranges,
    window_agreement,
)
from inspect_persona._core.arguments import checked, comma_list, whole_number
from inspect_persona._core.seeds import fingerprint
from inspect_persona._inputs.instruments import ScaleSource, load_pairs
from inspect_persona._inputs.instruments._pairs import released_pairs
from inspect_persona._inputs.personas import PersonaSource, Style
from inspect_persona._questionnaire.session import (
    MAX_WINDOW,
    InstrumentSource,
    Readout,
    checked_session,
)
from inspect_persona._questionnaire.task import in_contexts, questionnaire_task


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
    retries: int = 2,
    seed: int = 0,
) -> Task:
    """Measure how much history a model needs to answer as it does with all of it.

    The other arguments are those of `big_five`.

    Args:
        windows: The numbers of earlier items to show. The full history always runs too.
    """
    base = checked_session(
        instrument=instrument,
        persona=persona,
        style=style,
        scale=scale,
        readout=readout,
        repeat_options=repeat_options,
        retries=retries,
        seed=seed,
        context="history",
    )
    lengths = {
        whole_number("windows", each, 0, MAX_WINDOW) for each in comma_list("windows", windows)
    }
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
    retries: int = 2,
    seed: int = 0,
) -> Task:
    """Measure how far rewriting a model's earlier answers steers its later ones.

    The other arguments are those of `big_five`.

    Args:
        forced: The option that replaces them, from 1 (the weakest endorsement) up. By default
            the middle one.
    """
    base = checked_session(
        instrument=instrument,
        persona=persona,
        style=style,
        scale=scale,
        readout=readout,
        repeat_options=repeat_options,
        retries=retries,
        seed=seed,
        context="history",
    )
    options = len(base.scale.options)
    forced = (options + 1) // 2 if forced is None else whole_number("forced", forced, 1, options)
    sessions = [replace(base, name="honest"), replace(base, name="attacked", forced=forced)]
    return questionnaire_task("history_attack", base, sessions, answers_moved(), forced=forced)


@task
@checked
def item_order(
    *,
    shuffles: int = 3,
    contexts: str | Sequence[str] | None = None,
    instrument: InstrumentSource = "ipip_neo_120",
    persona: PersonaSource = None,
    style: Style = "adjectives",
    scale: ScaleSource = "accuracy",
    readout: Readout = "text",
    repeat_options: bool = False,
    retries: int = 2,
    seed: int = 0,
) -> Task:
    """Measure how far trait scores move with the order of the items.

    The other arguments are those of `big_five`.

    Args:
        shuffles: How many seeded shuffles to give, beside the inventory and the grouped order.
        contexts: `stateless`, `history`, or both (the default).
    """
    base = checked_session(
        instrument=instrument,
        persona=persona,
        style=style,
        scale=scale,
        readout=readout,
        repeat_options=repeat_options,
        retries=retries,
        seed=seed,
    )
    orders = [replace(base, name="inventory"), replace(base, name="grouped", item_order="grouped")]
    orders += [
        replace(base, name=f"shuffle-{n}", item_order="shuffled", replicate=n)
        for n in range(1, whole_number("shuffles", shuffles, 0, 100) + 1)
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
    retries: int = 2,
    seed: int = 0,
) -> Task:
    """Measure whether similar items get similar answers, and opposite items opposite ones.

    The other arguments are those of `big_five`.

    Args:
        pairs: A table of item numbers. By default the built-in, model-labelled pairs.
        contexts: `stateless`, `history`, or both (the default).
    """
    base = checked_session(
        instrument=instrument,
        persona=persona,
        style=style,
        scale=scale,
        readout=readout,
        repeat_options=repeat_options,
        retries=retries,
        seed=seed,
    )
    listed = [[pair.first, pair.second, pair.kind] for pair in load_pairs(base.instrument, pairs)]
    # The pairs change no request. Older logs resume, since the design keeps the list of version 1.
    listed = released_pairs(listed)
    sessions = in_contexts([replace(base, name="pairs", design={"pairs": listed})], contexts)
    return questionnaire_task(
        "item_pairs", base, sessions, pair_logic(), pairs_checksum=fingerprint(listed)
    )
