"""Measuring personas by what they do, and rating anyone's texts."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import get_args

from inspect_ai import Task, task
from inspect_ai.dataset import MemoryDataset, Sample

from inspect_persona._behaviour import prompts as wording
from inspect_persona._behaviour.cost import battery_cost, observing_cost
from inspect_persona._behaviour.inputs import half_factorial, load_dilemmas, load_prompts
from inspect_persona._behaviour.masking import masked
from inspect_persona._behaviour.record import METHODS, Method
from inspect_persona._behaviour.scorer import behaviour_scorer, observation_scorer
from inspect_persona._behaviour.solver import Battery, Corpus, behaviour_battery, observe_texts
from inspect_persona._behaviour.texts import load_texts
from inspect_persona._core.arguments import (
    checked,
    comma_list,
    one_of,
    several_of,
    true_or_false,
)
from inspect_persona._core.errors import InputError
from inspect_persona._core.seeds import fingerprint
from inspect_persona._core.task import PersonaTask
from inspect_persona._core.viewer import initial, scores_view
from inspect_persona._inputs.instruments import BIG_FIVE, Instrument, ScaleSource, load_scale
from inspect_persona._inputs.personas import NO_PERSONA, Persona, PersonaSource, Style
from inspect_persona._questionnaire.session import (
    InstrumentSource,
    Readout,
    Session,
    check_persona,
    checked_session,
)
from inspect_persona._questionnaire.task import require_big_five, session_settings


def _observers_form(scale: ScaleSource, readout: str, retries: int, seed: int) -> Session:
    """The session in which a judge rates a text."""
    options = load_scale(scale)
    cue = options.cue and wording.OBSERVER_CUE
    return checked_session(
        instrument=wording.OBSERVER_FORM,
        scale=replace(options, instruction=wording.OBSERVER_INSTRUCTION, cue=cue),
        readout=readout,
        repeat_options=False,
        retries=retries,
        seed=seed,
    )


def _form_checksum(form: Session) -> str:
    return fingerprint(form.checksum, [message.text for message in wording.shown_to_judge("")])


@task
@checked
def behaviour(
    *,
    personas: PersonaSource | Sequence[PersonaSource] = None,
    methods: str | Sequence[str] | None = None,
    traits: str | Sequence[str] | None = None,
    style: Style = "adjectives",
    prompts: str | Path | None = None,
    dilemmas: str | Path | None = None,
    instrument: InstrumentSource = "ipip_neo_120",
    scale: ScaleSource = "accuracy",
    readout: Readout = "text",
    judge_readout: Readout | None = None,
    retries: int = 2,
    seed: int = 0,
) -> Task:
    """Measure personas by what they report, choose and write. Texts need the role `judge`.

    The other arguments are those of `big_five`.

    Args:
        personas: By default 16 balanced profiles. The control, without a persona, is always added.
        methods: Any of `questionnaire`, `choices`, `writing` and `interview`. All by default.
        traits: The traits whose items and dilemmas are asked. All five by default. A judge always
            rates all five.
        prompts: A table of writing tasks or interview questions, with `text` and `method`.
        dilemmas: A table with `text`, `trait`, and the `high` and the `low` action.
        judge_readout: The judge's `readout`, if it is not the same.
    """
    base = checked_session(
        instrument=instrument,
        style=style,
        scale=scale,
        readout=readout,
        repeat_options=False,
        retries=retries,
        seed=seed,
    )
    chosen = several_of("methods", methods, METHODS)
    cast = _cast(personas)
    asked = None if traits is None else several_of("traits", traits, BIG_FIVE)
    sessions: dict[Method, Session] = {}
    if "questionnaire" in chosen:
        if asked is None:
            require_big_five(base, "behaviour")
        for persona in cast.values():
            check_persona(replace(base, persona=persona))
        sessions["questionnaire"] = replace(base, instrument=_only(asked, base.instrument))
    settings = session_settings(base) | {"methods": ",".join(chosen)}
    if asked is not None:
        settings["traits"] = ",".join(asked)
    if "choices" in chosen:
        actions = _only(asked, load_dilemmas(dilemmas))
        letters = replace(load_scale("accuracy"), instruction=wording.CHOICE_INSTRUCTION)
        sessions["choices"] = replace(base, instrument=actions, scale=letters)
        settings |= {"dilemmas": actions.name, "dilemmas_checksum": actions.checksum}
    elif dilemmas is not None:
        raise InputError("dilemmas serves the method choices; add it to methods.")
    judged_by = one_of("judge_readout", judge_readout or base.readout, get_args(Readout))
    form = _observers_form(scale, judged_by, retries, seed)
    battery = Battery(cast, base.style, sessions, load_prompts(prompts, chosen), form)
    settings["battery_checksum"] = fingerprint(battery.name, _form_checksum(form))
    if battery.prompts:
        settings["judge_readout"] = judged_by
    samples = [Sample(f"{', '.join(chosen)}, persona {name}", id=name) for name in cast]
    return PersonaTask(
        "behaviour",
        battery,
        settings,
        cost=partial(battery_cost, battery),
        dataset=MemoryDataset(samples, name="personas"),
        solver=behaviour_battery(battery),
        scorer=behaviour_scorer(),
        viewer=scores_view(
            labels={f"{m}_{t}": f"{initial(t)} {m}" for m in chosen for t in BIG_FIVE}
        ),
    )


def _only(traits: Sequence[str] | None, instrument: Instrument) -> Instrument:
    """The items of these traits. None stands for all of them."""
    if traits is None:
        return instrument
    if absent := [trait for trait in traits if trait not in instrument.traits]:
        raise InputError(f"{instrument.name} has nothing on {', '.join(absent)}; change traits.")
    items = tuple(item for item in instrument.items if item.trait in traits)
    return replace(instrument, items=items, has_norms=False)


def _cast(personas: object) -> dict[str, Persona]:
    """The personas by name, with the control last."""
    given = half_factorial() if personas is None else comma_list("personas", personas)
    parsed = [Persona.parse(each) for each in given]
    listed = [*(each for each in parsed if each != NO_PERSONA), NO_PERSONA]
    if len(cast := {each.name: each for each in listed}) < len(listed):
        raise InputError("Two personas have the same name; rename one, or repeat with --epochs.")
    return cast


@task
@checked
def observe(
    *,
    texts: str | Path | None = None,
    mask: bool = True,
    scale: ScaleSource = "accuracy",
    readout: Readout = "text",
    retries: int = 2,
    seed: int = 0,
) -> Task:
    """Have the model, as a judge, rate the personality of whoever wrote each text.

    The other arguments are those of `big_five`.

    Args:
        texts: A table with `text` and optionally `persona`, JSON Lines of `messages`, or an
            Inspect log. Of a conversation, the assistant's turns are rated.
        mask: Whether to blank marker adjectives and the names of traits.
    """
    if texts is None:
        raise InputError("observe needs texts to rate: pass -T texts=FILE.")
    form = _observers_form(scale, readout, retries, seed)
    sources = load_texts(texts)
    if true_or_false("mask", mask):
        sources = [each._replace(text=masked(each.text)) for each in sources]
    corpus = Corpus(sources, form)
    settings = session_settings(form) | {
        "texts": Path(texts).name,
        "texts_checksum": fingerprint(sources),
        "form_checksum": _form_checksum(form),
        "mask": mask,
    }
    samples = [Sample(each.text[:200] or "(no text)", id=n) for n, each in enumerate(sources, 1)]
    return PersonaTask(
        "observe",
        corpus,
        settings,
        cost=partial(observing_cost, corpus),
        dataset=MemoryDataset(samples, name=Path(texts).name),
        solver=observe_texts(corpus),
        scorer=observation_scorer(),
        viewer=scores_view("input", "answer"),
    )


TASKS = (behaviour, observe)
