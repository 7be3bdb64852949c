"""What the lean protocol, and leaner ones, score and cost on recorded debates.

    python benchmarks/lean_protocol.py [FOLDER]

The folder holds `debates_*.jsonl`: three agents' three turns on MMLU questions. Their replies are
read by the product's reader, put into its own prompts, and replayed by its own rules. A token is
four characters. The thesis's protocol has a fourth turn, which is taken to repeat the third.
"""

import json
import sys
from pathlib import Path

from inspect_persona._debate.dynamics import replay_rows
from inspect_persona._debate.messages import Prompts
from inspect_persona._debate.record import DebateRecord, Turn
from inspect_persona._debate.rules import count_votes
from inspect_persona._results import POINTS
from inspect_persona.replies import read_vote

RECORDED = Path(__file__).parents[2] / "shared" / "data" / "recorded"
SETTINGS = {"agents": 3, "rounds": 3, "stop": "never", "seed": 0}


def recorded_debates(path):
    return [_record(json.loads(line)) for line in path.read_text().splitlines()]


def _record(row):
    record = DebateRecord(
        epoch=1,
        team="none",
        run=row["run"],
        question=row["question"] + "".join(row["choices"]),
        target=row["answer"],
        settings=SETTINGS,
    )
    words = Prompts(choices=row["choices"])
    lengths = [len(words.opening(row["question"]))] * 3
    for round in range(4):
        if round < 3:
            texts = [own[round] for own in row["replies"]]
            answers = [read_vote(text, row["choices"]).label for text in texts]
        turns = [
            Turn(
                **{"round": round, "agent": agent + 1, "persona": "none", "model": "recorded"},
                answer=answers[agent],
                attempts=1,
                input_tokens=lengths[agent] // 4,
                output_tokens=len(text) // 4,
            )
            for agent, text in enumerate(texts)
        ]
        record.turns += turns
        record.votes.append(count_votes(record, turns, "majority"))
        for agent, text in enumerate(texts):
            peers = {peer + 1: said for peer, said in enumerate(texts) if peer != agent}
            lengths[agent] += len(text) + len(words.review(peers, None))
    return record


def main(folder):
    print("| Debates | Rule | Accuracy | Change in points | Calls | Share of tokens |")
    print("|---" * 6 + "|")
    groups = {path.stem: recorded_debates(path) for path in sorted(folder.glob("debates_*.jsonl"))}
    groups["both"] = [record for records in groups.values() for record in records]
    for name, records in groups.items():
        for row in replay_rows(records):
            change, low, high = POINTS.scaled(row.accuracy_change)
            figures = f"{row.accuracy.value:.3f} | {change:+.1f} ({low:+.1f} to {high:+.1f})"
            cost = f"{row.calls.value:.2f} | {row.token_share.value:.1%}"
            print(f"| {name} ({len(records)}) | {row.stop} | {figures} | {cost} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else RECORDED)
