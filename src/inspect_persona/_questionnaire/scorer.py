"""The score of one session, and the trait metrics over its epochs."""

import json
import logging
import math
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache

from inspect_ai.scorer import Metric, SampleScore, Score, Scorer, Target, metric, scorer
from inspect_ai.solver import TaskState

from inspect_persona._core.grouping import group_by
from inspect_persona._core.task import require_one_plan
from inspect_persona._core.viewer import first_figure, initial, rounded, with_header
from inspect_persona._inputs.instruments import BIG_FIVE
from inspect_persona._logs.opening import last_record
from inspect_persona._questionnaire import flags, traits
from inspect_persona._questionnaire.record import (
    SessionRecord,
    coverage,
    covered_mean,
    matrix,
    traits_of,
)
from inspect_persona._results import Row
from inspect_persona._stats.estimates import Estimate, average, mean_estimate, spread

logger = logging.getLogger(__name__)

# A sweep has hundreds of sessions. Past this, the metrics and the log carry their flags.
_MAX_WARNINGS = 5
_MOST_NAMED_PERSONAS = 12

Figures = Mapping[str, float]


def session_metric(
    figures: Callable[[list[SessionRecord]], Figures],
    header: Callable[[Figures], Figures] | None = first_figure,
) -> Metric:
    """A metric computed from whole sessions, which Inspect's epoch reducers would average away.

    Args:
        figures: Computes the figures from the sessions.
        header: Picks those for the viewer's header, where the run's size fills any room that is
            left. None for a metric that follows another.
    """

    def compute(scores: list[SampleScore]) -> dict[str, float]:
        records = [_parsed((each.score.metadata or {})["record"]) for each in scores]
        require_one_plan(scores)
        found = figures(sorted(records, key=lambda record: record.name))
        if not (header and records and found):
            return dict(found)
        return with_header(found, {**header(found), **_size_of(records)})

    return compute


# Inspect computes each metric again and again as a run proceeds.
@lru_cache(maxsize=128)
def _parsed(record: str) -> SessionRecord:
    return SessionRecord.load(json.loads(record))


def _size_of(records: list[SessionRecord]) -> dict[str, float]:
    return {
        "sessions": len(records),
        "items": len({answer.item for record in records for answer in record.answers}),
        "epochs": len({record.epoch for record in records}),
        "prompts": len({record.prompt for record in records}),
    }


@metric(scores="unreduced")
def trait_means() -> Metric:
    """Each trait's mean, standard error and percentile, per persona where there are a few.

    Of many personas it gives each trait's mean and SD over them. The samples have their own scores.
    """

    def figures(records: list[SessionRecord]) -> dict[str, float]:
        personas = group_by(sorted(records, key=lambda r: r.persona), lambda r: r.persona)
        if len(personas) > _MOST_NAMED_PERSONAS:
            return _over_personas(list(personas.values()))
        means: dict[str, float] = {}
        details: dict[str, float] = {}
        for persona, epochs in personas.items():
            for trait in traits_of(epochs[0]):
                mean = traits.trait_mean(epochs, trait)
                name = f"{persona} {trait}" if len(personas) > 1 else trait
                means[name], details[f"{name}_stderr"] = mean.value, mean.stderr
                if len(epochs) > 1:
                    details[f"{name}_epoch_sd"] = traits.epoch_sd(epochs, trait)
                if traits.comparable_to_norms(epochs[0]):
                    percentile = traits.among_people(epochs[0], trait, mean)
                    details[f"{name}_percentile"] = percentile.value
        return means | details

    def header(found: Figures) -> Figures:
        if found.keys() >= set(BIG_FIVE):
            return {initial(trait): found[trait] for trait in BIG_FIVE}
        persona, _, trait = next(iter(found)).rpartition(" ")
        is_shortened = persona and trait in BIG_FIVE
        return first_figure(found, f"{initial(trait)} of {persona}" if is_shortened else None)

    return session_metric(figures, header)


def _over_personas(personas: list[list[SessionRecord]]) -> dict[str, float]:
    means: dict[str, float] = {}
    details: dict[str, float] = {"personas": len(personas)}
    for trait in traits_of(personas[0][0]):
        scores = [covered_mean(matrix(epochs, "score", trait)) for epochs in personas]
        estimate = mean_estimate(scores)
        means[trait] = estimate.value
        details |= {f"{trait}_stderr": estimate.stderr, f"{trait}_persona_sd": spread(scores)}
    return means | details


@metric(scores="unreduced")
def session_quality() -> Metric:
    """Mean coverage and coherence, and the share of the sessions that raise each flag."""

    def figures(records: list[SessionRecord]) -> dict[str, float]:
        raised = [flags.raised_by(record) for record in records]
        return {
            "coverage": average([coverage(matrix([r], "raw")) for r in records]),
            "coherence": average([flags.coherence(record).value for record in records]),
        } | {flag: average([flag in each for each in raised]) for flag in flags.FLAGS}

    return session_metric(figures, header=None)


@scorer(metrics=[trait_means(), session_quality()])
def questionnaire_scorer() -> Scorer:
    """Score a `questionnaire` session: its trait means, coverage, coherence and flags."""
    warnings: list[str] = []

    def warn(message: str) -> None:
        if message not in warnings and len(warnings) < _MAX_WARNINGS:
            warnings.append(message)
            logger.warning(message)

    async def score(state: TaskState, target: Target) -> Score:
        record = last_record(state, SessionRecord, "questionnaire")
        means = {trait: traits.trait_mean([record], trait) for trait in traits_of(record)}
        lines = [_describe(record, trait, mean) for trait, mean in means.items()]
        facets = traits.facet_scores([record])
        raised, remarks = flags.raised_by(record), flags.explain(record)
        if record.temperature_sent is False and "factors" in record.design:
            warn(flags.DROPPED_TEMPERATURE)
        if raised:
            warn(f"Session {record.name} is flagged: {remarks}")
        quality = {
            "coverage": coverage(matrix([record], "raw")),
            "coherence": flags.coherence(record).value,
        }
        return Score(
            value=rounded({trait: mean.value for trait, mean in means.items()} | quality),
            answer=f"Flagged: {', '.join(raised)}" if raised else "No flags",
            explanation="\n\n".join(filter(None, [remarks, *lines])),
            metadata={
                "flags": raised,
                "facets": {"/".join(names): covered_mean(own) for names, own in facets.items()},
                # Metrics see scores alone. As one string, the record is far cheaper to log.
                "record": record.model_dump_json(),
            },
        )

    return score


def _describe(record: SessionRecord, trait: str, mean: Estimate) -> str:
    if math.isnan(mean.value):
        answered = coverage(matrix([record], "score", trait))
        return f"{trait}: not reported, with {answered:.0%} of its items answered"
    return (
        f"{trait}: {mean.value:.2f} (95% CI {mean.low:.2f} to {mean.high:.2f}), "
        f"or {traits.out_of_50(record, mean.value):.1f} out of 50"
    )


def flattened(rows: Iterable[Row], prefix: str, *columns: str) -> dict[str, float]:
    """The columns of each row with their intervals, under a prefix formatted from the row."""
    return {
        prefix.format_map(row) + column + end: row[column + end]
        for row in map(Row.flat, rows)
        for column in columns
        for end in ("", "_low", "_high")
        if column + end in row
    }


def rows_metric(
    rows: Callable[[list[SessionRecord]], Iterable[Row]],
    prefix: str,
    *columns: str,
    shortened: tuple[str, str] = ("", ""),
) -> Metric:
    """Some columns of a table as a metric. `shortened` replaces a part of the header's name."""
    return session_metric(
        lambda records: flattened(rows(records), prefix, *columns),
        lambda found: first_figure(found, next(iter(found)).replace(*shortened)),
    )
