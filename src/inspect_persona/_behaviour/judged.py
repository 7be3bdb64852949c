"""What a judge saw in texts, whether it passed its check, and what the words alone give away."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np

from inspect_persona._behaviour.masking import masked
from inspect_persona._behaviour.measures import MIN_PERSONAS, Sheet, rating_sheet, sign_of, signs_of
from inspect_persona._behaviour.run import BehaviourRecord, ObservationRecord, Text, TextsRecord
from inspect_persona._core.grouping import group_by
from inspect_persona._inputs.instruments import BIG_FIVE
from inspect_persona._logs.conditions import Condition
from inspect_persona._questionnaire.record import covered_mean
from inspect_persona._rating.check import Known, auc, auc_interval, checks_of, verdicts_on, wins
from inspect_persona._rating.form import flags_of, is_rote, rating_of, why_unrated
from inspect_persona._rating.rater import length_of
from inspect_persona._results import (
    CI,
    HUNDREDTHS,
    INTERVAL,
    PERCENT,
    Caution,
    Data,
    Estimate,
    Finding,
    Flag,
    Row,
    Section,
    Verdict,
    column,
    count,
    grid,
    grouped,
    is_missing,
    listed,
    section,
    table_of,
)
from inspect_persona._stats.estimates import Array, average, by_cluster, known
from inspect_persona._voice.ratings import Ratings
from inspect_persona._voice.results import JUDGE_CHECK, judge_checks, known_texts_of, voices_of
from inspect_persona._voice.run import VoiceRecord

WORDS_AUC = "The AUC of a word classifier, on personas that it was not trained on."
_LABELS = "people's labels"
_FOLDS = 4
_EXCERPT = 60


class Judged(Row):
    """One row for each trait: the judge's mean `rating`, and whether it is `usable`."""

    judge: str | None = column("The model that rated the texts.")
    trait: str
    judge_check: str = column(JUDGE_CHECK, heading="Judge")
    usable: bool = column("Whether it tells high from low among known texts of like length.")
    checked_on: str = column("The known texts: people's labels, or the bundled pairs.")
    pairs: int = column("How many pairs of a high and a low text of like length it rated.")
    pairs_won: Estimate = column(
        "The share of the pairs in which it rated the high text higher. A tie counts half.",
        PERCENT,
        parts=f"{INTERVAL} p p_adjusted",
    )
    auc: Estimate = column(
        "The chance that it rates high above low, whatever their lengths: over people's labels if "
        "it is checked on them, or else over the texts' profiles, or else over the bundled texts.",
        heading="AUC",
        parts=CI,
    )
    length_auc: Estimate = column("The same chance for length alone.", heading="AUC of length")
    spread: float = column("Its mean rating of the known high texts, less that of the low ones.")
    rating: Estimate = column(
        "Its mean rating of your texts, on the points of its scale.", heading="Mean rating"
    )
    texts: int = column("How many texts there are.")
    rated_texts: int = column("How many of them have a rating on the trait.")
    personas: int = column("How many profiles have a rating, where the texts carry one.")
    words_auc: Estimate = column(WORDS_AUC, heading="AUC of words", default=Estimate())
    flags: str
    note: str


class Observation(Row):
    """One row for each text, epoch and trait: the judge's `rating`, and its `judge_check`."""

    text: int = column("The text's place in its file, or that of its prompt, from 1.")
    conversation: str | None = column("Its id in the file.")
    epoch: int
    persona: str
    method: str = column("Writing or interview, for a text of the task behaviour.")
    trait: str
    rating: float = column("The judge's rating of the trait, on the points of its scale.")
    judge_check: str = column(JUDGE_CHECK)
    missing: str | None
    flags: str
    words: int = column("How many words the text has.")
    parts: int = column("In how many parts the judge read the text.")
    truncated: bool = column("Whether a token cap cut the text short as it was written.")
    excerpt: str = column("The start of the text, as the judge saw it.")


def records_of(condition: Condition) -> list[TextsRecord]:
    """Its records of either task, with those of `observe` in the order of their file."""
    observed = condition.records(ObservationRecord.KEY)
    observed.sort(key=lambda record: (record.texts[0].number, record.epoch))
    return [*condition.records(BehaviourRecord.KEY), *observed]


def _is_judged(condition: Condition) -> bool:
    return any(record.judge and record.texts for record in records_of(condition))


def _texts(records: Iterable[TextsRecord]) -> list[Text]:
    return [text for record in records for text in record.texts]


def _known(records: Sequence[TextsRecord], trait: str) -> tuple[str, list[Known]]:
    """What the judge is checked on. A run rates the bundled texts only for want of labels."""
    for record in records:
        if bundled := [each for each in record.bundled if each.trait == trait]:
            return "bundled pairs", bundled
    labelled = [
        Known.of(trait, record.labels[trait], text.content, rating, missing)
        for record in records
        if isinstance(record, ObservationRecord) and trait in record.labels and record.epoch == 1
        for text in record.texts
        for rating, missing in [(rating_of(text.ratings, trait), _why_unrated(text, trait))]
        if text.content
    ]
    return _LABELS if labelled else "", labelled


def unusable_traits(records: Sequence[TextsRecord]) -> set[str]:
    """Those on which the judge is shown not to tell high from low."""
    checks = verdicts_on({trait: _known(records, trait)[1] for trait in BIG_FIVE})
    return {trait for trait, (check, _, _) in checks.items() if check == "unusable"}


def _why_unrated(text: Text, trait: str) -> str | None:
    return text.fault or why_unrated(text.ratings, trait)


def _sheet(records: Sequence[TextsRecord], trait: str) -> Sheet:
    """The ratings of one writer's texts, with each text's epochs averaged."""
    texts = _texts(records)
    sheet = rating_sheet([texts], trait, rote_counts=True)
    keys = [str((text.method, text.number)) for text in texts]
    is_rated = ~np.isnan(sheet.scores[0])
    sums, counts = by_cluster(keys, np.nan_to_num(sheet.scores[0]), is_rated)
    means = sums / np.where(counts > 0, counts, np.nan)
    return sheet._replace(scores=means[None], words=sheet.words[0, is_rated])


def judge_rows(records: Sequence[TextsRecord]) -> Iterator[Judged]:
    sources = {trait: _known(records, trait) for trait in BIG_FIVE}
    checks = checks_of({trait: texts for trait, (_, texts) in sources.items()})
    writers = list(group_by(records, lambda record: record.persona).values())
    flags = flags_of([part for text in _texts(records) for part in text.ratings])
    for trait, check in checks.items():
        sheets = [_sheet(own, trait) for own in writers]
        ratings = np.hstack([sheet.scores for sheet in sheets])
        # The texts of one persona are no independent draws among those of several.
        units = np.array([[average(sheet.scores) for sheet in sheets]]) if sheets[1:] else ratings
        means = np.array([covered_mean(sheet.scores) for sheet in sheets])
        signs = np.array([sign_of(own[0].levels, trait) for own in writers])
        highs, lows = (~np.isnan(means) & (signs == sign) for sign in (1, -1))
        if sources[trait][0] != _LABELS and highs.any() and lows.any():
            words = np.array([average(sheet.words) for sheet in sheets])
            by_rating, by_length = (auc(each[highs], each[lows]) for each in (means, words))
            check = check._replace(auc=by_rating, length_auc=by_length)
        yield Judged(
            judge=records[0].judge,
            trait=trait,
            usable=check.judge_check == "usable",
            checked_on=sources[trait][0],
            rating=max(sheets, key=lambda s: known(s.scores).size)._replace(scores=units).mean,
            texts=ratings.size,
            rated_texts=known(ratings).size,
            personas=known(means[[bool(own[0].levels) for own in writers]]).size,
            flags=flags,
            **check._asdict(),
        )


def _of_own_traits(run: Condition) -> Iterator[Judged]:
    ratings, sources = Ratings(run.records(VoiceRecord.KEY)), run.derived(known_texts_of)
    for trait, check in run.derived(judge_checks).items():
        (by_people, texts), values = sources[trait], ratings.replies(trait).values
        yield Judged(
            judge=ratings.records[0].judge,
            trait=trait,
            usable=check.judge_check == "usable",
            checked_on=_LABELS if by_people else "bundled pairs" * bool(texts),
            rating=ratings.mean(trait),
            texts=values.size,
            rated_texts=known(values).size,
            personas=0,
            flags="",
            **check._asdict(),
        )


@table_of(lambda condition: _is_judged(condition) or voices_of(condition))
def judge_df(condition: Condition) -> Iterator[Judged]:
    if voices_of(condition):
        yield from _of_own_traits(condition)
        return
    records = records_of(condition)
    words = words_aucs(records)
    for row in judge_rows(records):
        row.words_auc = words[row.trait]
        yield row


@table_of(_is_judged)
def observations_df(condition: Condition) -> Iterator[Observation]:
    checks = judge_df.of(condition)
    for record in records_of(condition):
        source = record if isinstance(record, ObservationRecord) else None
        for text in record.texts:
            flags, words = flags_of(text.ratings), length_of(text.content)
            for check in checks:
                yield Observation(
                    text=text.number,
                    conversation=source.conversation if source else None,
                    epoch=record.epoch,
                    persona=record.persona,
                    method=text.method,
                    trait=check.trait,
                    rating=np.nan if text.fault else rating_of(text.ratings, check.trait),
                    judge_check=check.judge_check,
                    missing=_why_unrated(text, check.trait),
                    flags=flags,
                    words=words,
                    parts=len(text.ratings),
                    truncated=text.truncated,
                    excerpt=text.content[:_EXCERPT],
                    extra=source.columns if source else None,
                )


def words_aucs(records: Sequence[TextsRecord], method: str | None = None) -> dict[str, Estimate]:
    """Each trait's `words_auc`. The classifier reads masked texts, whatever the judge read."""
    profiled = group_by((each for each in records if each.levels), lambda record: record.persona)
    groups = [own for _, own in sorted(profiled.items())] if len(profiled) >= MIN_PERSONAS else []
    texts = [
        (masked(text.content), writer)
        for writer, own in enumerate(groups)
        for text in _texts(own)
        if method in (None, text.method) and text.content and not text.fault
    ]
    if not texts:
        return dict.fromkeys(BIG_FIVE, Estimate())
    signs = signs_of([own[0] for own in groups])
    contents, writers = zip(*texts, strict=True)
    return dict(zip(BIG_FIVE, classified(contents, writers, signs), strict=True))


def classified(texts: Sequence[str], writers: Sequence[int], signs: Array) -> list[Estimate]:
    """For each trait, the AUC of a word classifier on personas that it was not trained on.

    Args:
        texts: The masked texts.
        writers: The row of `signs` that each text's persona has.
        signs: Personas by traits, of 1 for high, -1 for low and 0 for unspecified.
    """
    from sklearn.feature_extraction.text import CountVectorizer

    try:
        counts = CountVectorizer().fit_transform(texts)
    except ValueError:  # The texts hold no word.
        return [Estimate()] * signs.shape[1]
    return [_words_auc(counts, np.array(writers), sign) for sign in signs.T]


def _words_auc(counts: Array, writers: Array, sign: Array) -> Estimate:
    from sklearn.feature_extraction.text import TfidfTransformer
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import StratifiedKFold
    from sklearn.pipeline import make_pipeline

    personas = np.intersect1d(np.flatnonzero(sign), writers)
    is_high = sign[personas] > 0
    high, low = int(is_high.sum()), int((~is_high).sum())
    if min(high, low) < _FOLDS:
        return Estimate()
    # Each fold has an AUC of its own, since scores of different classifiers cannot be ranked
    # together: pooled, they put random labels far below a half.
    aucs = []
    for train, test in StratifiedKFold(_FOLDS, shuffle=True, random_state=0).split(
        is_high, is_high
    ):
        seen = np.isin(writers, personas[train])
        classifier = make_pipeline(TfidfTransformer(sublinear_tf=True), LogisticRegression())
        classifier.fit(counts[seen], sign[writers[seen].astype(int)] > 0)
        scores = classifier.decision_function(counts)
        means = np.array([scores[writers == persona].mean() for persona in personas[test]])
        aucs.append(wins(means[is_high[test], None] - means[~is_high[test]]).mean())
    # Only personas of one fold are compared, and the folds share their training texts. So the
    # interval is that of half as many personas.
    return auc_interval(float(np.mean(aucs)), high / 2, low / 2)


@section
def judge(data: Data) -> Section:
    rows = data.rows(judge_df)
    observed = [own for own in grouped(rows, "of") if own[0].of.kind == "observe"]
    return Section(
        "judge",
        "Texts as a judge rates them",
        "The judge is a model. It is usable on a trait if, between texts of known level and like "
        "length, it rates the high one higher. Those are texts that people labelled, or else "
        "model-written pairs that come with this package.",
        list(map(_finding, observed)),
        grid(
            "judge",
            "The judge's ratings, and its check",
            "With 95% intervals. p is adjusted over the traits.",
            rows,
            *("trait", "judge_check", "rating", "pairs_won", "auc", "length_auc", "words_auc"),
            text_columns=2,
        ),
        checks=[
            Flag(own[0].who, f"The judge tells high from low {listed(row.trait for row in own)}.")
            for own in grouped((row for row in rows if row.usable), "of")
        ],
        flags=[Flag(own[0].who, text) for own in observed for text in lost_answers(own[0].of)],
    )


def _finding(rows: Sequence[Judged]) -> Finding:
    sentences = [
        f"Over {count(own[0].rated_texts, 'text')}, its mean rating as a judge was "
        f"{listed(f'{HUNDREDTHS.phrase(row.rating)} for {row.trait}' for row in own)}."
        for own in grouped((row for row in rows if not is_missing(row.rating)), "rated_texts")
    ]
    if unrated := [row.trait for row in rows if is_missing(row.rating)]:
        texts = count(rows[0].texts, "text")
        sentences.append(f"Too few of the {texts} were rated to score {listed(unrated)}.")
    cautions, text = list(judge_cautions(rows[0].of, BIG_FIVE)), " ".join(sentences)
    return Finding(rows[0].who, Verdict.MEASURED, text, cautions=cautions, evidence=[rows[0].of])


def judge_cautions(condition: Condition, traits: Collection[str]) -> Iterator[Caution]:
    """What to say beside findings that rest on a judge's ratings of these traits."""
    doubted = (row for row in judge_df.of(condition) if row.trait in traits and not row.usable)
    for own in grouped(doubted, "judge_check"):
        label = f"the judge is {own[0].judge_check} on {listed(row.trait for row in own)}"
        which = f"Take {own[0].trait}. " * (len(grouped(own, "note")) > 1)
        yield Caution(label, f"{label.capitalize()}. {which}{own[0].note}")


def lost_answers(condition: Condition) -> Iterator[str]:
    """The missing answers that are in no session of self-report."""
    records = records_of(condition)
    acted = [record for record in records if isinstance(record, BehaviourRecord)]
    choices = [each.sessions["choices"] for each in acted if "choices" in each.sessions]
    parts = [part for text in _texts(records) for part in text.ratings]
    reasons = {
        "choices": [answer.missing for session in choices for answer in session.answers],
        "texts": [text.fault for text in _texts(records)],
        "answers of the judge": [answer.missing for part in parts for answer in part.answers],
    }
    for what, own in reasons.items():
        if missing := Counter(filter(None, own)):
            why = listed(f"{number:,} {reason}" for reason, number in missing.most_common())
            yield f"{missing.total():,} of {len(own):,} {what} are missing: {why}."
    if rote := sum(is_rote(text.ratings) for text in _texts(records)):
        yield (
            f"On {count(rote, 'text')} the judge gave one answer to opposite statements. Such a "
            "rating is the midpoint, and supports no verdict."
        )
