"""The course of tuning: the guard, the race, the confirmation, and the files that it leaves."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from inspect_ai import Task
from inspect_ai.model import Model

from inspect_persona._core.console import say
from inspect_persona._core.errors import InputError
from inspect_persona._inputs.personas import PersonaSource, Style
from inspect_persona._inputs.personas.sources import existing
from inspect_persona._logs.runner import cause_of
from inspect_persona._rating.check import EXCUSED
from inspect_persona._search.ledger import Ledger
from inspect_persona._search.rungs import Rungs
from inspect_persona._tuning.algorithm import Rated, Request, choose_finalist
from inspect_persona._tuning.candidates import ORIGINAL, Candidate, diff, noted
from inspect_persona._tuning.plan import GUARD_SLACK, Tuning, checked_tuning
from inspect_persona._tuning.results import (
    finding_of,
    outcome_of,
    proof_of,
    remedy_of,
    tuning_candidates_df,
    tuning_df,
)
from inspect_persona._tuning.task import (
    BASELINE,
    FINALIST,
    KIND,
    Rung,
    TuningRecord,
    rung_task,
    under_prompt,
)
from inspect_persona._voice.run import RatedReply, VoiceRecord
from inspect_persona._voice.traits import Readout, TraitSource

# A few replies without a rating may be bad luck.
_MOST_UNRATED = 12


@dataclass(frozen=True)
class TuningResult:
    """What `tune_prompt` found. Printed, it is the verdict. Unconfirmed, it changes nothing.

    Attributes:
        confirmed: Whether the sealed conversations bore the gain out.
        prompt: The tuned prompt's text, or the original's.
        remedy: What was changed, how to apply it and what it costs in tokens. Otherwise None.
        remind: After how many turns your code must repeat the prompt, if it must.
        note: What your code must add after the user's latest message, if anything.
        diff: From the original to `prompt`.
        calls: The calls that were paid for, those before an interruption included.
        table: The sealed figures, as `tuning_df` gives them.
        candidates: The prompts that were tried, as `tuning_candidates_df` gives them.
        prompt_file: Holds `prompt`.
        logs: The paths of the logs.
        verdict: The result in words.
    """

    confirmed: bool
    prompt: str = field(repr=False)
    remedy: str | None = field(repr=False)
    remind: int | None
    note: str | None
    diff: str = field(repr=False)
    calls: int
    table: pd.DataFrame = field(repr=False)
    candidates: pd.DataFrame = field(repr=False)
    prompt_file: Path
    logs: list[str] = field(repr=False)
    verdict: str = field(repr=False)

    def __str__(self) -> str:
        return self.verdict


def tune_prompt(
    model: str | Model,
    *,
    prompt: PersonaSource,
    traits: TraitSource,
    budget: int,
    partner: str | Path = "scripted",
    judge: str | Model | None = None,
    confirm: str | Model | None = None,
    rewriter: str | Model | None = None,
    guard: Task | str | Path | None = None,
    guard_samples: int = 100,
    turns: int | None = None,
    style: Style = "adjectives",
    max_reply_tokens: int | None = None,
    readout: Readout = "text",
    retries: int = 2,
    seed: int = 0,
    log_dir: str | Path = "logs/tune",
    same_model: bool = False,
    **options: Any,
) -> TuningResult:
    """Tune a prompt until its traits show and last, and test it on sealed conversations.

    Called again with the same arguments, it pays only for what is unfinished.

    Args:
        model: The bot's.
        prompt: A prompt file, a card or a profile. Only what lies between <tune> and </tune> is
            changed. Without those marks, a part is added at the end.
        traits: A traits file, or built-in names that end in + or -.
        budget: The most calls to make, to all models together.
        partner: The user: a chat log, `scripted`, `pressure` or `simulated`.
        judge: The model that rates the replies.
        confirm: Another one, which rates the sealed conversations in its place.
        rewriter: The model that writes the candidates. By default the judge does.
        guard: An Inspect task, or its name, whose scores must not fall.
        guard_samples: The most of its samples to run.
        turns: The most turns of a conversation. By default a file's are played to their ends, and
            the built-in ones for six.
        style: How a profile is put into words.
        max_reply_tokens: A cap on each of the bot's replies. One that it cuts off is missing.
        readout: With `probabilities`, a judge is asked for each trait alone, and gives no quote.
        retries: How often an empty or unreadable reply is answered with a reminder.
        seed: Decides which conversations are sealed, and every call's seed.
        log_dir: A local folder for the logs, the search's own cache and the tuned prompt.
        same_model: Resume although a model is now served from another address.
        options: Those of Inspect's `eval`, such as `model_base_url`.
    """
    tuning = checked_tuning(
        prompt=prompt,
        traits=traits,
        partner=partner,
        budget=budget,
        guard=guard,
        guard_samples=guard_samples,
        turns=turns,
        style=style,
        max_reply_tokens=max_reply_tokens,
        readout=readout,
        retries=retries,
        seed=seed,
        roles={"judge": judge, "confirm": confirm, "rewriter": rewriter},
        options=options,
    )
    say(tuning.outline)
    return TuningRun(tuning, model, log_dir, prompt, same_model=same_model).finish()


class TuningRun:
    """Tuning on one model, taken up where its folder left it. It is the algorithm's `World`."""

    def __init__(
        self,
        tuning: Tuning,
        model: str | Model,
        log_dir: str | Path,
        source: PersonaSource,
        *,
        same_model: bool,
    ) -> None:
        self._tuning, self._design, self._rung = tuning, tuning.design, 0
        self._guard_logs: list[str] = []
        self._guard_calls = 0
        self._gaps: list[str | None] = []
        self.rungs = Rungs(
            TuningRecord,
            (tuning.checksum, tuning.settings(tuning.design)),
            model,
            log_dir,
            tuning.options,
            budget=tuning.budget,
            dearest=tuning.dearest,
            same_model=same_model,
        )
        self._files = {end: self.rungs.folder / f"tuned.{end}" for end in ("txt", "diff", "note")}
        original = existing(source) if isinstance(source, str | Path) else None
        if original and any(f.exists() and f.samefile(original) for f in self._files.values()):
            raise InputError(f"The result would overwrite {original}; use another --log-dir.")
        has_partner = "partner" in tuning.options["model_roles"]
        if tuning.made and str(model).startswith("persona-bot/") and not has_partner:
            raise InputError("Your bot cannot play its own user; pass --model-role partner=MODEL.")

    @property
    def spent(self) -> int:
        return self.rungs.spent(self._rung)

    def finish(self) -> TuningResult:
        tuning, rungs = self._tuning, self.rungs
        if tuning.guard:
            # What it costs is known only once it has run, and the finalist will cost as much.
            self._guard(BASELINE, ORIGINAL, tuning.guard_budget)
            rungs.budget -= math.ceil((1 + GUARD_SLACK) * self._guard_calls)
            self._design = replace(self._design, budget=rungs.budget - tuning.dearest)
        if finalist := choose_finalist(self._design, self):
            sides = {BASELINE: ORIGINAL, FINALIST: finalist}
            places = range(self._design.sealed)
            sealed = self._run(
                [self._trial(sides[part], n, part) for n in places for part in sides]
            )
            if tuning.guard and (proof := proof_of(sealed)) and proof.confirmed:
                self._guard(FINALIST, finalist, tuning.budget - self._guard_calls - rungs.spent())
        return self._result()

    def play(self, trials: Sequence[tuple[Candidate, int]], ceiling: int) -> list[Rated]:
        records = self._run([self._trial(*each) for each in trials], ceiling)
        names = self._tuning.brief.names
        replies = [each.played.replies for each in records if each.played]
        self._gaps += [reply.rating(n).missing for own in replies for reply in own for n in names]
        if len(self._gaps) >= _MOST_UNRATED and all(self._gaps):
            raise InputError(
                f"No reply so far has a rating ({', '.join(sorted(set(map(str, self._gaps))))}), "
                f"so there is nothing to tune by. Read them in {self.rungs.folder}, mend the "
                "cause, and use another --log-dir."
            )
        return [_rated(own, names) for own in replies]

    def write(self, requests: Sequence[Request], ceiling: int) -> list[str | None]:
        planned = [self._record(each.parent, n, asked=each.kind) for n, each in enumerate(requests)]
        texts = list(map(self._tuning.request, requests))
        return [each.written for each in self._run(planned, ceiling, texts)]

    def _record(
        self, change: Candidate, place: int, part: str | None = None, **more: Any
    ) -> TuningRecord:
        settings, rung = self._tuning.settings(self._design), self._rung + 1
        return TuningRecord(
            epoch=1, settings=settings, rung=rung, part=part, change=change, place=place, **more
        )

    def _trial(self, change: Candidate, place: int, part: str | None = None) -> TuningRecord:
        prompt, talk = (
            self._tuning.prompt,
            self._tuning.dialogue(place, change, is_sealed=bool(part)),
        )
        unplayed = [RatedReply(missing="not_asked") for _ in range(talk.turns)]
        played = VoiceRecord(epoch=1, conversation=talk.topics[0], persona="", replies=unplayed)
        tokens = prompt.tokens(change, round(self._design.turns))
        whole = prompt.under(change) if part else ""
        return self._record(change, place, part, played=played, tokens=tokens, prompt=whole)

    def _run(
        self, planned: list[TuningRecord], ceiling: int | None = None, requests: Sequence[str] = ()
    ) -> list[TuningRecord]:
        def task_of(left: list[TuningRecord], ledger: Ledger) -> Task:
            ended = (each for each in self.rungs.trials.values() if each.finished)
            paid, own = {key for each in ended for key in each.calls}, {t.id: t for t in left}
            return rung_task(Rung(self.rungs.name, self._tuning, own, requests, ledger, paid))

        self._rung += 1
        work = f"the rewriter writes {len(requests)} texts" if requests else ""
        return self.rungs.run(planned, task_of, ceiling, work)

    def _guard(self, part: str, change: Candidate, most: int) -> None:
        guard, rungs = self._tuning.guard, self.rungs
        assert guard
        say(f"Guard: {guard.task.name} under the {part}, {guard.samples:,} samples")
        note = change.note and noted("", change.note)
        marked = under_prompt(rungs.name, part, self._tuning.prompt.under(change), note)
        log, calls, was_cut = guard.run(rungs.runner, marked, f"guard-{rungs.name}/{part}", most)
        self._guard_logs.append(log.location)
        self._guard_calls += calls
        if part == BASELINE and was_cut:
            raise InputError(
                f"The guard needs more than its {most:,} calls of the budget; lower "
                "--guard-samples, or raise --budget."
            )
        if part == BASELINE and log.status != "success":
            raise InputError(f"The guard failed: {cause_of(log)}\nRun the same again to resume.")

    def _result(self) -> TuningResult:
        self.study = self.rungs.finish(self._guard_logs)
        prompt, study = self._tuning.prompt, self.study
        search = next(each for each in study.conditions if each.kind == KIND)
        found = outcome_of(search, study.conditions)
        winner = found.finalist if found and found.proof.confirmed else None
        change, finding = winner.change if winner else ORIGINAL, finding_of(search, found)
        text = prompt.under(change)
        changes = diff(prompt.under(ORIGINAL), text)
        self._files["txt"].write_bytes(text.encode(prompt.encoding))
        for end, content in {"diff": changes, "note": change.note}.items():
            self._files[end].unlink(missing_ok=True)
            if content:
                self._files[end].write_text(content, encoding="utf-8")
        said = [finding.text, finding.detail, *(each.text for each in finding.cautions)]
        return TuningResult(
            confirmed=bool(winner),
            prompt=text,
            remedy=remedy_of(winner) if winner else None,
            remind=change.remind,
            note=change.note or None,
            diff=changes,
            calls=self.rungs.spent() + self._guard_calls,
            table=tuning_df(study),
            candidates=tuning_candidates_df(study),
            prompt_file=self._files["txt"],
            logs=[*self.rungs.logs, *self._guard_logs],
            verdict="\n".join(filter(None, said)),
        )


def _rated(replies: Sequence[RatedReply], traits: Sequence[str]) -> Rated:
    given = [[reply.rating(trait) for trait in traits] for reply in replies]
    return Rated(
        np.array([[each.value for each in own] for own in given], dtype=float),
        np.array([[each.missing in EXCUSED for each in own] for own in given]),
        np.array([reply.words for reply in replies], dtype=float),
        replies,
    )
