"""Real GPT-3.5 debates, replayed through the real task."""

import json
import re
from collections import Counter

import numpy as np
import pytest
from support.stand_in import metrics_of, run, stand_in

from inspect_persona import team_debate
from inspect_persona.analysis import debates_df, early_stop_df, read_study, replays_df, turns_df


def plain_vote(reply):
    """The letter of a reply that names just one, as in "(B)". This uses no reader of ours."""
    letters = set(re.findall(r"\b([A-D])\)", reply))
    return letters.pop() if len(letters) == 1 else None


@pytest.fixture(scope="module")
def recorded(shared_data):
    lines = (shared_data / "recorded" / "debates_gpt-3.5-turbo.jsonl").read_text().splitlines()
    rows = [
        row
        for row in map(json.loads, lines)
        if all(plain_vote(reply) for own in row["replies"] for reply in own)
    ]
    # These hold every kind of change and a tie, and the rest would only add time.
    return dict(list({row["question"].strip(): row for row in rows}.items())[30:58])


def replay(recorded, folder, **arguments):
    fields = ("question", "choices", "answer")
    table = folder / "recorded.jsonl"
    table.write_text(
        "\n".join(json.dumps({f: row[f] for f in fields}) for row in recorded.values())
    )

    def agent(number):
        def reply(call):
            row = recorded[call.messages[0].text.rpartition("\n\nA. ")[0]]
            return row["replies"][number][len(call.earlier_replies)]

        return stand_in(reply)

    arguments = {"team": "none", "rounds": 2, "retries": 0, "rotate": False} | arguments
    task = team_debate(dataset=str(table), questions=len(recorded), **arguments)
    roles = {f"agent{number + 1}": agent(number) for number in range(3)}
    return run(task, stand_in(lambda _: ""), model_roles=roles)


def test_the_measures_equal_an_independent_count(recorded, tmp_path):
    log, counts = replay(recorded, tmp_path), Counter()
    # The product leaves a few doubtful replies unread, and they abstain in both counts.
    turns = turns_df(log)
    unread = set(turns.text[turns.answer.isna()])
    assert len(unread) < 0.015 * len(turns)
    for row in recorded.values():
        votes = [
            [None if t.strip() in unread else plain_vote(t) for t in own] for own in row["replies"]
        ]
        tally = Counter(own[-1] for own in votes if own[-1])
        leaders = [letter for letter, n in tally.items() if n == max(tally.values())]
        counts["right"] += leaders == [row["answer"]]
        first = Counter(own[0] for own in votes if own[0])
        if len(leaders) == 1 and list(first.values()).count(max(first.values())) == 1:
            counts[
                "team", first.most_common(1)[0][0] == row["answer"], leaders == [row["answer"]]
            ] += 1
        counts["tied"] += len(leaders) > 1
        for first, _, last in votes:
            if first and last and first != last:
                counts[first == row["answer"], last == row["answer"]] += 1
        agreed = [n for n in range(3) if votes[0][n] and len({own[n] for own in votes}) == 1]
        counts["calls if stopped"] += 3 * (min(agreed, default=2) + 1)

    table = debates_df(log)
    opening_ties = {r.question: r.votes[0].tied for r in read_study(log).debates[0].debates}
    assert (table.tied.sum(), table.correct[~table.tied].sum()) == (counts["tied"], counts["right"])
    assert table.wrong_to_right.sum() == counts[False, True] > 0
    assert table.right_to_wrong.sum() == counts[True, False] > 0
    is_clear = ~table.tied & table.question.map(lambda q: not opening_ties[q])
    assert table.team_wrong_to_right[is_clear].sum() == counts["team", False, True] > 0
    assert table.team_right_to_wrong[is_clear].sum() == counts["team", True, False]
    assert table.wrong_to_other_wrong.sum() == counts[False, False]
    assert metrics_of(log)["accuracy"] == pytest.approx(table.correct.mean())
    assert metrics_of(log)["stderr"] == pytest.approx(table.correct.std() / np.sqrt(len(table)))

    saved = 1 - counts["calls if stopped"] / table.calls.sum()
    assert saved >= 0.4 and early_stop_df(log).calls_saved.item() == pytest.approx(saved)


def test_a_replayed_rule_scores_and_costs_what_running_it_does(recorded, tmp_path):
    some = dict(list(recorded.items())[:8])
    replayed = replays_df(replay(some, tmp_path)).set_index("stop")
    assert replayed.calls.nunique() >= 4
    for stop, arguments in {
        "lean": {"protocol": "lean", "rounds": 1},
        "lean, no review": {"protocol": "lean", "rounds": 0},
        "stable": {"stop": "stable"},
    }.items():
        real = metrics_of(replay(some, tmp_path, **arguments))
        for measure in ("accuracy", "calls", "total_tokens"):
            assert replayed.loc[stop, measure] == pytest.approx(real[measure])
