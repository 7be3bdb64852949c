"""Measuring personas by what they do, and rating anyone's texts."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from inspect_ai import Task, task
from inspect_ai.dataset import MemoryDataset, Sample

from inspect_persona._behaviour.inputs import (
    METHODS,
    PROMPTS,
    Method,
    half_factorial,
    load_dilemmas,
    load_prompts,
)
from inspect_persona._behaviour.masking import masked
from inspect_persona._behaviour.run import Battery, Corpus, Source, behaviour_battery, observe_texts
from inspect_persona._behaviour.scorer import behaviour_scorer, observation_scorer, score_name
from inspect_persona._behaviour.texts import load_texts
from inspect_persona._conversation.plan import Conversations
from inspect_persona._core.arguments import Retries, Seed, checked, several_of
from inspect_persona._core.cost import TURN_TOKENS, Cost, message_tokens, total_cost
from inspect_persona._core.errors import InputError
from inspect_persona._core.seeds import fingerprint
from inspect_persona._core.task import PersonaTask
from inspect_persona._core.viewer import initial, scores_view
from inspect_persona._inputs.instruments import BIG_FIVE, Instrument, ScaleSource, load_scale
from inspect_persona._inputs.personas import (
    NO_PERSONA,
    Persona,
    PersonaSource,
    Style,
    load_personas,
)
from inspect_persona._questionnaire.messages import sessions_cost
from inspect_persona._questionnaire.session import (
    InstrumentSource,
    Readout,
    Session,
    check_persona,
    checked_session,
)
from inspect_persona._questionnaire.task import require_big_five, session_settings
from inspect_persona._rating import form as forms
from inspect_persona._rating.check import MIN_PAIRS, matched_pairs
from inspect_persona._rating.rater import length_of
from inspect_persona._voice.task import observe_traits
from inspect_persona._voice.traits import Brief, TraitSource, load_traits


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
    check_judge: bool = True,
    retries: Retries = 2,
    seed: Seed = 0,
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
        check_judge: Whether the judge also rates bundled texts of known level, in 400 calls.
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
        letters = replace(load_scale("accuracy"), instruction=PROMPTS("choice_instruction"))
        sessions["choices"] = replace(base, instrument=actions, scale=letters)
        settings |= {"dilemmas": actions.name, "dilemmas_checksum": actions.checksum}
    elif dilemmas is not None:
        raise InputError("dilemmas serves the method choices; add it to methods.")
    judged_by = judge_readout or readout
    form = forms.observers_form(scale, judged_by, retries, seed)
    battery = Battery(cast, base.style, sessions, load_prompts(prompts, chosen), form, check_judge)
    settings["battery_checksum"] = battery.name
    settings["behaviour_wording_checksum"] = fingerprint(PROMPTS.checksum, forms.wording_checksum())
    if battery.prompts:
        settings["judge_readout"] = judged_by
    samples = [
        Sample(f"Persona {name}, measured by: {', '.join(chosen)}", id=name) for name in cast
    ]
    return PersonaTask(
        "behaviour",
        battery,
        settings,
        cost=partial(_battery_cost, battery),
        dataset=MemoryDataset(samples, name="personas"),
        solver=behaviour_battery(battery),
        scorer=behaviour_scorer(),
        viewer=scores_view(
            labels={
                score_name(m, t): f"{initial(t)} {m}{' %' * (m == 'choices')}"
                for m in chosen
                for t in BIG_FIVE
            }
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


def _cast(personas: PersonaSource | Sequence[PersonaSource]) -> dict[str, Persona]:
    """The personas by name, with the control last."""
    parsed = half_factorial() if personas is None else load_personas(personas)
    if any(each.name == NO_PERSONA.name and each != NO_PERSONA for each in parsed):
        raise InputError(
            f'A persona has the same name as the control, "{NO_PERSONA.name}"; rename it.'
        )
    return {each.name: each for each in (*(p for p in parsed if p != NO_PERSONA), NO_PERSONA)}


def _battery_cost(battery: Battery, reply_tokens: int | None) -> tuple[Cost, Cost]:
    """The cost without a judge, and with one."""
    length, form = reply_tokens or TURN_TOKENS, sessions_cost([battery.form], None)
    rating = forms.reading_cost(form, "") + Cost(input_tokens=form.calls * length)
    sessions = (
        replace(session, persona=persona)
        for persona in battery.personas.values()
        for session in battery.sessions.values()
    )
    answering = sessions_cost(sessions, None)

    def writing(*, has_judge: bool) -> Cost:
        return total_cost(
            Cost(1, message_tokens(battery.prompt_of(persona)) + message_tokens(prompt), length)
            + rating * has_judge
            for persona in battery.personas
            for _, _, prompt in battery.written(has_judge=has_judge)
        )

    check = forms.bundled_cost(battery.bundled, battery.form, None)
    return answering + writing(has_judge=False), answering + writing(has_judge=True) + check


@task
@checked
def observe(
    *,
    texts: str | Path | None = None,
    traits: TraitSource | None = None,
    by: str | None = None,
    sample: Conversations | None = None,
    mask: bool = True,
    scale: ScaleSource = "accuracy",
    readout: Readout = "text",
    check_judge: bool = True,
    retries: Retries = 2,
    seed: Seed = 0,
) -> Task:
    """Have the model, as a judge, rate a chat log on your traits, or each text's writer.

    With `traits` it rates every reply in one call. Without, it gives each conversation's Big Five.
    The other arguments are those of `big_five`.

    Args:
        texts: A chat log, a table with the column `text`, or an Inspect log. Of a conversation,
            the assistant's turns are rated. A column named like a trait holds people's labels.
        traits: A traits file, or built-in names. A name ends in + or - if more or less is wanted.
        by: With `traits`, a column whose groups are compared, such as a version or a date.
        sample: With `traits`, rate only so many conversations, drawn by `seed`.
        mask: Without `traits`, whether to blank marker adjectives and the names of traits.
        check_judge: Whether the judge also rates bundled texts of known level, for each built-in
            trait that the file has too few labels for. Each takes 80 calls, or 24 with `traits`.
    """
    if texts is None:
        raise InputError("observe needs texts to rate: pass -T texts=FILE.")
    if traits is not None:
        if readout == "schema" or scale != "accuracy":
            raise InputError("traits are rated from 1 to 5; drop scale and readout=schema.")
        brief = Brief(load_traits(traits), readout, retries, seed)
        return observe_traits(texts, brief, None if by is None else str(by), sample, check_judge)
    if by is not None or sample is not None:
        raise InputError("by and sample serve the rating of replies; add -T traits=FILE.")
    form = forms.observers_form(scale, readout, retries, seed)
    sources = load_texts(texts)
    if mask:
        sources = [each._replace(text=masked(each.text)) for each in sources]
    corpus = Corpus(sources, form, _unlabelled(sources) if check_judge else ())
    settings = session_settings(form) | {
        "texts": Path(texts).name,
        "texts_checksum": fingerprint(sources),
        "form_checksum": form.checksum,
        "rating_wording_checksum": forms.wording_checksum(),
        "mask": mask,
    }
    samples = [Sample(each.text[:200] or "(no text)", id=n) for n, each in enumerate(sources, 1)]
    return PersonaTask(
        "observe",
        corpus,
        settings,
        cost=partial(_observing_cost, corpus),
        dataset=MemoryDataset(samples, name=Path(texts).name),
        solver=observe_texts(corpus),
        scorer=observation_scorer(),
        viewer=scores_view("input", "answer"),
    )


def _unlabelled(sources: Sequence[Source]) -> list[str]:
    """The traits on which people's labels are too few to check a judge with."""

    def pairs(trait: str) -> int:
        own = [each for each in sources if each.text and trait in each.labels]
        words = [length_of(each.text) for each in own]
        return len(matched_pairs(words, [each.labels[trait] for each in own]))

    return [trait for trait in BIG_FIVE if pairs(trait) < MIN_PAIRS]


def _observing_cost(corpus: Corpus, reply_tokens: int | None) -> tuple[Cost, Cost]:
    form = sessions_cost([corpus.form], reply_tokens)
    parts = (part for each in corpus.texts if each.text for part in forms.parts_of(each.text))
    cost = total_cost(forms.reading_cost(form, part) for part in parts)
    return (cost := cost + forms.bundled_cost(corpus.bundled, corpus.form, reply_tokens)), cost


TASKS = (behaviour, observe)
