"""The rows of the tables, from the records of one condition."""

from collections.abc import Sequence

import numpy as np

from inspect_persona._behaviour import measures, scores
from inspect_persona._behaviour.inputs import TEXT_METHODS
from inspect_persona._behaviour.masking import masked
from inspect_persona._behaviour.run import BehaviourRecord, Text, TextsRecord
from inspect_persona._behaviour.scores import Sheet, Subject
from inspect_persona._behaviour.statistics import words_aucs
from inspect_persona._inputs.instruments import BIG_FIVE
from inspect_persona._stats.estimates import NAN, Estimate, Row, average, by_cluster, known

_EXCERPT = 60


def subjects(records: Sequence[BehaviourRecord]) -> list[Subject]:
    return [scores.subject(epochs) for epochs in scores.by_persona(records).values()]


def _texts(records: Sequence[TextsRecord], method: str | None = None) -> list[Text]:
    return [text for each in records for text in each.texts if method in (None, text.method)]


def _rated(records: Sequence[TextsRecord]) -> list[Subject]:
    """Each persona with the ratings of all its texts, a text's epochs averaged."""
    found = []
    for name, own in scores.by_persona(records).items():
        texts, sheets = _texts(own), {}
        keys = [f"{text.method} {text.number}" for text in texts]
        for trait in BIG_FIVE:
            sheet = scores.rating_sheet([texts], trait)
            ratings = sheet.scores[0]
            sums, counts = by_cluster(keys, np.nan_to_num(ratings), ~np.isnan(ratings))
            means = sums / np.where(counts > 0, counts, NAN)
            sheets[measures.ALL_TEXTS, trait] = sheet._replace(scores=np.array([means]))
        found.append(Subject(name, own[0].levels, sheets))
    return found


def words(records: Sequence[TextsRecord], method: str | None = None) -> dict[str, Estimate]:
    """Each trait's `words_auc`. The classifier reads masked texts, whatever the judge read."""
    groups = sorted(scores.by_persona([each for each in records if each.levels]).items())
    texts = [
        (masked(text.content), writer)
        for writer, (_, own) in enumerate(groups)
        for text in _texts(own, method)
        if text.content
    ]
    if len(groups) < measures.MIN_PERSONAS or not texts:
        return dict.fromkeys(BIG_FIVE, Estimate())
    signs = measures.signs_of([Subject(name, own[0].levels, {}) for name, own in groups])
    contents, writers = zip(*texts, strict=True)
    return dict(zip(BIG_FIVE, words_aucs(contents, writers, signs), strict=True))


def judge_rows(records: Sequence[TextsRecord]) -> list[Row]:
    """The check of the judge on each trait, and its mean rating. Nothing where there is none."""
    if not any(record.judge and record.texts for record in records):
        return []
    rated = _rated(records)
    flags = scores.raised([part for text in _texts(records) for part in text.ratings], "judge")
    return [
        {"judge": records[0].judge} | row | _mean_rating(rated, row["trait"]) | {"flags": flags}
        for row in measures.usable_rows(rated)
    ]


def _mean_rating(rated: Sequence[Subject], trait: str) -> Row:
    sheets = [each.sheets[measures.ALL_TEXTS, trait] for each in rated]
    ratings = np.hstack([sheet.scores for sheet in sheets])
    # The texts of one persona are no independent draws among those of several.
    units = [[average(sheet.scores) for sheet in sheets]] if len(sheets) > 1 else ratings
    scale = max(sheets, key=lambda sheet: known(sheet.scores).size)
    mean = measures.over_tasks(Sheet(np.array(units), scale.rounding, scale.bounds))
    return mean.columns("rating") | {"texts": ratings.size, "rated_texts": known(ratings).size}


def behaviour_rows(records: Sequence[BehaviourRecord]) -> list[Row]:
    checks = {row["trait"]: row["judge_check"] for row in judge_rows(records)}
    rows = measures.shown_rows(subjects(records))
    flags: dict[tuple[str, str], str] = {}
    for row in rows:
        method, compared = row["method"], (row["persona"], row["baseline"])
        is_pooled = compared == (measures.HIGH, measures.LOW)
        own = [each for each in records if (each.levels if is_pooled else each.persona in compared)]
        if (key := (method, row["persona"])) not in flags:
            sessions = [each.sessions[method] for each in own if method in each.sessions]
            sessions += [part for text in _texts(own, method) for part in text.ratings]
            flags[key] = scores.raised(sessions, method)
        is_judged = method in TEXT_METHODS
        row |= {"judge_check": checks.get(row["trait"], "") * is_judged, "flags": flags[key]}
        if is_judged and not checks:
            row["note"] = "Not tested: there was no judge, and words alone show no direction."
    return rows


def observation_rows(records: Sequence[TextsRecord], checks: Sequence[Row]) -> list[Row]:
    return [
        {"text": text.number, "epoch": record.epoch, "persona": record.persona}
        | {"method": text.method, "trait": check["trait"]}
        | {"rating": scores.rating(text, check["trait"]), "judge_check": check["judge_check"]}
        | {"missing": scores.why_unrated(text, check["trait"]), "flags": flags}
        | {"parts": len(text.ratings), "truncated": text.truncated}
        | {"excerpt": text.content[:_EXCERPT]}
        for record in records
        for text in record.texts
        for flags in [scores.raised(text.ratings, "judge")]
        for check in checks
    ]
