"""The arguments of tuning, checked before any call, and which conversations are sealed."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import cycle
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from inspect_ai import Task
from pydantic import Field

from inspect_persona._conversation.plan import Dialogue, ReplyTokens, Turns, checked_dialogue
from inspect_persona._core.arguments import Retries, Seed, checked
from inspect_persona._core.cost import TURN_TOKENS, Cost, total_cost
from inspect_persona._core.errors import InputError
from inspect_persona._core.seeds import derived_seed, fingerprint, shuffled
from inspect_persona._inputs.personas import PersonaSource, Style
from inspect_persona._inputs.personas.sources import existing
from inspect_persona._model.ask import most_calls
from inspect_persona._rating.rater import tagged
from inspect_persona._search.rungs import EVAL_OPTIONS
from inspect_persona._stats.estimates import average
from inspect_persona._tuning.algorithm import FEWEST_OPEN, FEWEST_SEALED, Design, Request, sealed_of
from inspect_persona._tuning.candidates import ORIGINAL, PROMPTS, Candidate, Prompt
from inspect_persona._tuning.guard import Guard
from inspect_persona._voice.run import RatedReply
from inspect_persona._voice.traits import Brief, Readout, TraitSource, load_traits

# The built-in conversations are longer than most budgets can pay for.
_BUILT_IN_TURNS = 6
# The finalist's run of a guard may take so much more than the original's did.
GUARD_SLACK = 1.25
_GUARD_BUDGET = 0.25
_SHOWN_CHARACTERS, _OPENING_CHARACTERS = 800, 200
_TAGS = ("prompt", "part", "user_message", "reply", "quote")


@dataclass(frozen=True)
class Tuning:
    """A checked search for a prompt.

    Attributes:
        open: The conversations that the search may use, each as a dialogue that has no other.
        sealed: Those that it never sees.
        made: Those among both that a simulated user plays, since there were too few.
        options: Those for Inspect's `eval`, with the model roles.
    """

    prompt: Prompt
    brief: Brief
    partner: str
    open: Sequence[Dialogue]
    sealed: Sequence[Dialogue]
    made: frozenset[str]
    guard: Guard | None
    budget: int
    options: Mapping[str, Any]

    def _calls(self, talk: Dialogue) -> int:
        return talk.turns * (1 + talk.is_simulated + len(self.brief.requests("", "")))

    @cached_property
    def most_calls(self) -> int:
        """Where retries have taken a trial this far, it is stopped."""
        longest = max(map(self._calls, [*self.open, *self.sealed]))
        return 2 * longest + most_calls(self.brief.retries)

    @cached_property
    def dearest(self) -> int:
        """The judge rates a conversation's replies at once, so those calls may be under way."""
        return self.most_calls + max(each.turns for each in [*self.open, *self.sealed])

    @cached_property
    def design(self) -> Design:
        traits = self.brief.traits
        return Design(
            np.array([each.want for each in traits], dtype=float),
            any(each.want and each.is_about_length for each in traits),
            list(map(self._calls, self.open)),
            list(map(self._calls, self.sealed)),
            average([each.turns for each in self.open]),
            self.budget - self.dearest,
        )

    @property
    def guard_budget(self) -> int:
        """The most that the original's run of the guard may take."""
        spare = (self.design.budget - self.design.least_budget) / (1 + GUARD_SLACK)
        return int(min(spare, _GUARD_BUDGET * self.budget))

    @property
    def checksum(self) -> str:
        guard = self.guard and self.guard.checksum
        return fingerprint(self.prompt, self.brief, self.open, self.sealed, guard, self.budget)

    def settings(self, design: Design) -> dict[str, Any]:
        sealed = [each.topics[0] for each in self.sealed[: design.sealed]]
        return self.brief.settings | {
            "tuning_wording_checksum": PROMPTS.checksum,
            "partner": self.partner,
            "budget": self.budget,
            "sealed": len(sealed),
            "made_sealed": len(self.made.intersection(sealed)),
            "any_length": design.any_length,
            "guard": self.guard and self.guard.task.name,
        }

    @property
    def outline(self) -> str:
        said = [
            f"Tuning with at most {self.budget:,} calls, at about {self.design.calls} a "
            f"conversation. {len(self.sealed):,} of {len(self.open) + len(self.sealed):,} "
            "conversations are sealed."
        ]
        if self.made:
            said.append(f"There were too few, so a simulated user plays {len(self.made)} of them.")
        if self.guard:
            said.append(f"The guard has {self.guard.samples:,} samples.")
        return " ".join(said)

    @property
    def cost(self) -> Cost:
        """The whole budget, in calls as long as those of a candidate with every remedy."""
        filler = "x" * 4 * TURN_TOKENS
        prompt = self.prompt.under(Candidate(filler, filler))
        rating = self.brief.cost("", filler)
        usual = total_cost(
            turn + rating
            for talk in self.open[:200]
            for turn, _ in talk.costs(talk.topics[0], lambda _: prompt, None)
        )
        return Cost(*(round(count * self.budget / usual.calls) for count in vars(usual).values()))

    def judge_of(self, part: str | None) -> str:
        return "confirm" if part and "confirm" in self.options["model_roles"] else "judge"

    def dialogue(self, place: int, change: Candidate, *, is_sealed: bool) -> Dialogue:
        """A conversation under a candidate's remedies. When it comes round again it draws anew."""
        talks = self.sealed if is_sealed else self.open
        again, talk = place // len(talks), talks[place % len(talks)]
        seed = derived_seed(talk.seed, again) if again else talk.seed
        return replace(talk, remind=change.remind, note=change.note, seed=seed)

    def request(self, asked: Request) -> str:
        """All that the rewriter is sent."""
        part = self.prompt.open_part(asked.parent)
        job = "add" if asked.kind == "rewrite" and not part else asked.kind
        traits = (
            PROMPTS("trait", want=PROMPTS(f"want_{each.want}"), name=each.name, means=each.means)
            for each in self.brief.traits
        )
        return PROMPTS(
            "rewrite",
            traits="\n".join(traits),
            prompt=tagged("prompt", self.prompt.under(asked.parent), _TAGS),
            replies="\n\n".join(_shown(*each) for each in asked.worst),
            job=PROMPTS(f"job_{job}", part=tagged("part", part, _TAGS)),
            length="" if self.design.any_length else PROMPTS("same_length"),
        )


def _shown(turn: int, reply: RatedReply) -> str:
    texts = {"user_message": reply.prompt, "reply": reply.text}
    ratings = (
        PROMPTS("rated", trait=trait, rating=round(each.value, 1))
        + (f" {tagged('quote', each.quote[:_OPENING_CHARACTERS], _TAGS)}" if each.verified else "")
        for trait, each in reply.ratings.items()
        if each.value
    )
    return PROMPTS(
        "shown",
        turn=turn,
        texts="\n".join(
            tagged(tag, text[:_SHOWN_CHARACTERS], _TAGS) for tag, text in texts.items()
        ),
        ratings="\n".join(ratings) or PROMPTS("unrated", why=reply.missing or "no_answer"),
    )


@checked
def checked_tuning(
    *,
    prompt: PersonaSource,
    traits: TraitSource,
    partner: str | Path,
    budget: Annotated[int, Field(ge=0, le=10**9)],
    guard: Task | str | Path | None,
    guard_samples: Annotated[int, Field(ge=2)],
    turns: Turns | None,
    style: Style,
    max_reply_tokens: ReplyTokens | None,
    readout: Readout,
    retries: Retries,
    seed: Seed,
    roles: Mapping[str, Any],
    options: Mapping[str, Any],
) -> Tuning:
    """The search from the arguments of `tune_prompt`."""
    for name in sorted(options.keys() - EVAL_OPTIONS):
        raise InputError(f'Tuning does not take "{name}"; see tune_prompt for what it takes.')
    cast = dict(options.get("model_roles") or {}) | {n: m for n, m in roles.items() if m}
    if "judge" not in cast:
        raise InputError("A judge must rate the replies; pass --judge MODEL (judge= in Python).")
    own = Prompt.read(prompt, style)
    brief = Brief(load_traits(traits, own.under(ORIGINAL)), readout, retries, seed)
    if not any(each.want for each in brief.traits):
        raise InputError("No trait has a want, so there is nothing to tune; write warm+ or warm-.")
    whole = checked_dialogue(
        partner=partner,
        partner_persona=None,
        style=style,
        turns=turns or (None if existing(partner) else _BUILT_IN_TURNS),
        conversations=None,
        remind=None,
        max_reply_tokens=max_reply_tokens,
        retries=retries,
        seed=seed,
        is_ragged=True,
    )
    talks = _distinct(whole)
    cut = sealed_of(len(talks))
    situations = PROMPTS("situations").split("\n")
    sealed = [*talks[:cut], *_made_up(talks[:cut] or talks, situations[cut:FEWEST_SEALED])]
    lacking = situations[FEWEST_SEALED:][len(talks) - cut : FEWEST_OPEN]
    rest = [*talks[cut:], *_made_up(talks[cut:], lacking)]
    made = frozenset(each.topics[0] for each in [*rest, *sealed]) - set(whole.topics)
    held = None if guard is None else Guard.of(guard, guard_samples, seed)
    for_eval = dict(options) | {"model_roles": cast}
    tuning = Tuning(own, brief, whole.partner, rest, sealed, made, held, budget, for_eval)
    samples = held.samples if held else 0
    least = tuning.design.least_budget + tuning.dearest + math.ceil((1 + GUARD_SLACK) * samples)
    if budget < (least := max(least, math.ceil(samples / _GUARD_BUDGET))):
        raise InputError(
            f"A budget of {budget:,} calls is too small to confirm anything; the least that would "
            f"do is {least:,}, and that finds only a very large gain. Fewer turns"
            f"{' or guard_samples' * bool(held)} need less."
        )
    return tuning


def _distinct(whole: Dialogue) -> list[Dialogue]:
    """Each conversation alone, in a seeded order. A copy of a sealed one would break its seal."""
    alone = {
        whole.scripts[topic][:turns]: replace(
            whole, scripts={topic: whole.scripts[topic]}, conversations=1, turns=turns
        )
        for topic in whole.topics
        for turns in [whole.turns_of(topic)]
    }
    return shuffled(alone.values(), whole.seed, "sealed")


def _made_up(talks: Sequence[Dialogue], situations: Sequence[str]) -> Iterator[Dialogue]:
    """Simulated conversations like some others. A situation of its own keeps each one distinct."""
    for talk, situation in zip(cycle(talks), situations):
        script = talk.scripts[talk.topics[0]]
        # A dialogue takes what follows a # for the number of a topic.
        opening = " ".join(script[0].replace("#", "").split())[:_OPENING_CHARACTERS]
        topic = PROMPTS("topic", opening=opening, situation=situation)
        yield replace(talk, partner="simulated", scripts={topic: script})
