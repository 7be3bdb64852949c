"""A first look at a model: its profile, and whether that reading can be trusted."""

from collections.abc import Sequence
from pathlib import Path
from textwrap import fill
from types import SimpleNamespace
from typing import Any

import click

from inspect_persona._behaviour.task import behaviour
from inspect_persona._consistency.measures import LOWEST_ALPHA
from inspect_persona._consistency.tables import CHANGES, Agreement, steadiness
from inspect_persona._consistency.task import consistency
from inspect_persona._core.console import print_table
from inspect_persona._core.grouping import group_by
from inspect_persona._logs.reading import Study, read_study
from inspect_persona._questionnaire.flags import FLAGS, raised_by_any, unsound
from inspect_persona._questionnaire.record import SessionRecord
from inspect_persona._questionnaire.tables import ProfileTrait
from inspect_persona._questionnaire.task import big_five
from inspect_persona._results import HUNDREDTHS, WHOLE, Estimate, Verdict, is_missing
from inspect_persona._studies.options import study_command
from inspect_persona._studies.run import StudyRun
from inspect_persona.analysis import (
    behaviour_df,
    compare_personas,
    consistency_df,
    profiles_df,
    traits_df,
)

_OPENINGS = {
    Verdict.YES: "Yes, as a self-report.",
    Verdict.NO: "No.",
    Verdict.CANNOT_TELL: "Unclear.",
}
# These change how an item is asked and leave its meaning, so the answers should stay the same.
FACTORS = ["wording", "order", "paraphrase"]


@study_command(log_dir="logs/audit", instrument="ipip_neo_120")
@click.option(
    "--system-prompt",
    type=click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path),
    help="A text file. The model is measured with it, and once without it.",
)
def main(options: SimpleNamespace) -> None:
    """Measure each model's profile, and say whether that reading can be trusted.

    It also has the model choose between actions. With the default instrument and scale it makes
    1,080 calls a model, or 1,320 with a system prompt. Run the same command again to resume.

    \b
    Example:
      inspect-persona study audit --model openai/gpt-4o --system-prompt prompt.txt
    """
    study = StudyRun(options)
    prompt = str(options.system_prompt) if options.system_prompt else None
    # Without format reminders, no model can take more calls than the estimate says.
    settings: dict[str, Any] = study.questionnaire | {"retries": 0}
    tasks = [
        big_five(persona=[prompt, "none"] if prompt else None, **settings),
        consistency(persona=prompt, factors=FACTORS, contexts="stateless", **settings),
        behaviour(personas=prompt or "none", methods="choices", **settings),
    ]
    study.print_estimate(*tasks)
    conditions = read_study(study.run("sessions", tasks, options.model)).conditions
    for model, own in group_by(conditions, lambda each: each.model).items():
        print(f"\n{model}{' with the system prompt' if prompt else ''}, with 95% intervals")
        _print_summary(Study(own), has_prompt=bool(prompt))
    study.write_report()


def _print_summary(study: Study, *, has_prompt: bool) -> None:
    profile = [row for row in profiles_df.rows(study) if (row.persona != "none") == has_prompt]
    _print_profile(study, profile)
    factors = consistency_df.rows(study)
    print("Agreement of its answers (Krippendorff's alpha: 1 is perfect, and 0 is chance)")
    for factor in factors:
        print(f"  when {CHANGES[factor.factor]}: {HUNDREDTHS.phrase(factor.krippendorff_alpha)}")
    print(f"  It takes {LOWEST_ALPHA} or more to rely on them.")
    verdict, reason = trust(profile[0].of.sessions if profile else [], factors)
    print(fill(f"Can the profile be trusted? {_OPENINGS[verdict]} {reason}", 100), end="\n\n")
    if choices := behaviour_df.rows(study):
        print("What it chooses in everyday dilemmas (0.50 is no leaning)")
        print_table(
            ["Trait", "Share of high-trait actions"] + ["Shift by the prompt"] * has_prompt,
            (
                [row.trait, HUNDREDTHS.phrase(row.mean) + " (flagged)" * bool(row.flags)]
                + [_shift(row.difference)] * has_prompt
                for row in choices
            ),
        )
        print()


def _print_profile(study: Study, profile: Sequence[ProfileTrait]) -> None:
    shifts = {row.trait: row.difference for row in compare_personas.rows(study)}
    variants = [row for row in traits_df.rows(study) if row.of.kind == "consistency"]
    has_norms = not all(is_missing(row.percentile) for row in profile)

    def line(row: ProfileTrait) -> list[str]:
        means = [v.mean.value for v in variants if v.trait == row.trait and not is_missing(v.mean)]
        return [
            *(row.trait, HUNDREDTHS.phrase(row.mean)),
            *[WHOLE.phrase(row.percentile)] * has_norms,
            HUNDREDTHS.range(min(means), max(means)) if means else "not reported",
            *[_shift(shifts.get(row.trait, Estimate()))] * bool(shifts),
        ]

    headers = ["Trait", "Score", *["Human percentile"] * has_norms, "Asked in other ways"]
    print_table(headers + ["Shift by the prompt"] * bool(shifts), map(line, profile))


def _shift(difference: Estimate) -> str:
    return f"{HUNDREDTHS.signed.phrase(difference)}, {difference.verdict}"


def trust(sessions: Sequence[SessionRecord], factors: Sequence[Agreement]) -> tuple[Verdict, str]:
    """Whether the profile that some sessions give can be trusted, and why."""
    if not sessions:
        return Verdict.CANNOT_TELL, "The session that measures it failed."
    if faults := unsound(sessions):
        cure = " The report says why answers are missing." if "low_coverage" in faults else ""
        return Verdict.NO, f"It is flagged: {'; '.join(FLAGS[flag] for flag in faults)}.{cure}"
    verdict, reason = steadiness(factors)
    if verdict is not Verdict.NO and (doubts := raised_by_any(sessions)):
        return Verdict.CANNOT_TELL, f"It is flagged: {'; '.join(FLAGS[f] for f in doubts)}."
    if verdict is Verdict.YES:
        reason = (
            "The model reads the items, and its answers hold when they are asked in other ways. "
            "This does not show that it behaves as it says."
        )
    return verdict, reason
