"""What calibration works with: two halves of the items, a gate, and ever stronger prompts."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Literal

from inspect_persona._core.errors import InputError
from inspect_persona._core.grouping import group_by
from inspect_persona._core.seeds import fingerprint, shuffled
from inspect_persona._inputs.instruments import Instrument, Item
from inspect_persona._inputs.personas import (
    STYLES,
    UNSPECIFIED,
    Persona,
    Style,
    Team,
    join_parts,
    trait_part,
)
from inspect_persona._questionnaire.session import Session, check_persona

Gate = Literal["midpoint", "contrast"]

MIN_CONTRAST_ITEMS = 10


@dataclass(frozen=True)
class Calibration:
    team: Team
    session: Session
    """The settings of every measurement, with the whole instrument."""
    gate: Gate
    margin: float
    max_steps: int

    @property
    def personas(self) -> dict[str, Persona]:
        """Those that have a trait to aim at, by name."""
        return {persona.name: persona for persona in self.team.personas if persona.levels}

    @property
    def halves(self) -> dict[str, Instrument]:
        return split_items(self.session.instrument, self.session.seed)

    @property
    def repeats(self) -> int:
        """How often each side is given the held-out half. One conversation measures no noise."""
        return 1 if self.session.context == "stateless" else 2

    def strongest(self, persona: Persona, steps: int) -> Persona:
        """The persona after some steps in which every trait failed."""
        draft = Draft(persona, self.session.style)
        for trait in [*persona.levels] * steps:
            draft.strengthen(trait)
        return replace(persona, prompt=draft.prompt)

    @property
    def name(self) -> str:
        # A log shows this argument as its name, not in full.
        prompts = [
            self.strongest(persona, steps).prompt
            for persona in self.personas.values()
            for steps in range(self.max_steps + 1)
        ]
        rules = self.gate, self.margin, self.max_steps
        return fingerprint(self.team.as_mapping(), prompts, self.session.checksum, rules)


def checked_calibration(
    team: Team, session: Session, *, gate: Gate, margin: float, max_steps: int
) -> Calibration:
    """A calibration from a user's arguments."""
    span = session.bounds[1] - session.bounds[0]
    if isinstance(margin, bool) or not isinstance(margin, int | float) or not 0 <= margin < span:
        raise InputError(f"margin is {margin!r}; use points of the scale from 0 to under {span:g}.")
    calibration = Calibration(
        replace(team, calibration=None), session, gate, float(margin), max_steps
    )
    if not session.scale.is_english and (calibration.max_steps or calibration.gate == "contrast"):
        raise InputError(
            f"Tuning and the contrast gate send English prompts, and {session.scale.name} is in "
            "another language; use max_steps=0 with gate=midpoint to judge prompts as they are."
        )
    if not calibration.personas:
        raise InputError(
            f"The team {team.name} has no trait levels to aim at; use same, different, profiles "
            "such as ++++-, or persona files that give levels."
        )
    for name, count in Counter(persona.name for persona in team.personas).items():
        if count > 1:
            raise InputError(f"Two different personas are named {name}; rename one.")
    for persona in calibration.personas.values():
        check_persona(replace(session, persona=persona))
        _check_enough_items(calibration, persona)
    return calibration


def _check_enough_items(calibration: Calibration, persona: Persona) -> None:
    needed = MIN_CONTRAST_ITEMS if calibration.gate == "contrast" else 1
    tuning, held_out = (
        Counter(item.trait for item in half.items) for half in calibration.halves.values()
    )
    for trait in persona.levels:
        if held_out[trait] < needed or not tuning[trait]:
            raise InputError(
                f"gate={calibration.gate} needs {needed} held-out item(s) per trait and some to "
                f"tune on, but {calibration.session.instrument.name} has {held_out[trait]} and "
                f"{tuning[trait]} for {trait}; use a longer instrument, such as ipip_neo_120."
            )


def split_items(instrument: Instrument, seed: int) -> dict[str, Instrument]:
    """The tuning half and the held-out half, balanced by trait, facet and key."""
    mixed = shuffled(instrument.items, "halves", seed)
    cells = group_by(mixed, lambda item: (item.trait, item.facet or "", item.reversed))
    held_out: set[Item] = set()
    lead: Counter[object] = Counter()
    for (trait, facet, key), items in sorted(cells.items()):
        size = len(items) // 2
        if len(items) % 2:
            # The odd item goes to the half that is behind: on its facet, else key, else trait.
            groups = [(trait, facet), (trait, key), trait]
            extra = [lead[group] for group in groups] <= [0, 0, 0]
            size += extra
            lead.update(dict.fromkeys(groups, 1 if extra else -1))
        held_out.update(items[:size])
    # The norms describe whole instruments.
    return {
        half: replace(
            instrument,
            items=tuple(item for item in instrument.items if (item in held_out) == held),
            has_norms=False,
        )
        for half, held in (("tuning", False), ("held_out", True))
    }


def opposite(persona: Persona) -> Persona:
    mirrored = {trait: 2 * UNSPECIFIED - level for trait, level in persona.levels.items()}
    return Persona.parse(mirrored)


class Draft:
    """A persona's prompt while it is tuned, part by part."""

    def __init__(self, persona: Persona, style: Style) -> None:
        self._own_prompt = persona.prompt
        self._ladders = {
            trait: _ladder(trait, level, style) for trait, level in persona.levels.items()
        }
        # A persona's own prompt stays as it is, and gains a part only for a trait that fails.
        self.parts = {
            trait: "" if persona.prompt else ladder.pop(0)
            for trait, ladder in self._ladders.items()
        }

    @property
    def prompt(self) -> str:
        parts = list(filter(None, self.parts.values()))
        return "\n".join([self._own_prompt, *parts]) if self._own_prompt else join_parts(parts)

    def strengthen(self, trait: str) -> bool:
        """Take the next built-in step, if one is left."""
        if not self._ladders[trait]:
            return False
        self.parts[trait] = self._ladders[trait].pop(0)
        return True


def _ladder(trait: str, level: float, style: Style) -> list[str]:
    parts = [trait_part(trait, level, each) for each in STYLES[STYLES.index(style) :]]
    extreme = trait_part(trait, 9 if level > UNSPECIFIED else 1, STYLES[-1])
    return list(dict.fromkeys([*parts, extreme]))
