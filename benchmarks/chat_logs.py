"""How time and memory grow with the size of a chat log.

python benchmarks/chat_logs.py [LAYOUT ...]
"""

import csv
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from inspect_persona._inputs.conversations import read_conversations

SIZES = (10_000, 100_000)
TURNS = 3
QUESTION = "Could you tell me where to park near the station on a weekday? " * 2
REPLY = "Try the yard behind the library, which is free after six in the evening. " * 12


def messages(number):
    return [
        {"role": role, "content": f"{text}({number}.{turn})"}
        for turn in range(TURNS)
        for role, text in (("user", QUESTION), ("assistant", REPLY))
    ]


def one_json_list(file, size):
    for number in range(size):
        file.write("[,"[bool(number)] + json.dumps({"id": number, "messages": messages(number)}))
    file.write("]")


def a_message_a_row(file, size):
    writer = csv.writer(file)
    writer.writerow(["conversation_id", "role", "text"])
    writer.writerows([n, *message.values()] for n in range(size) for message in messages(n))


def cumulative_requests(file, size):
    for said in map(messages, range(size)):
        for end in range(1, 2 * TURNS, 2):
            print(json.dumps({"messages": said[:end], "response": said[end]["content"]}), file=file)


LAYOUTS = {"json": one_json_list, "csv": a_message_a_row, "jsonl": cumulative_requests}


def read(path, size):
    start = time.process_time()
    replies = [len(each.turns) for each in read_conversations(path)]
    assert replies == [TURNS] * size
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    print(
        f"{size:,} conversations, {path.stat().st_size / 1e6:.0f} MB of {path.suffix}: "
        f"{time.process_time() - start:.1f} CPU seconds, and {peak:.0f} MB at the peak"
    )


def main(layouts):
    for suffix in layouts:
        for size in SIZES:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, f"log.{suffix}")
                with path.open("w", newline="") as file:
                    LAYOUTS[suffix](file, size)
                # Its own process, so that the peak is that of this reading.
                subprocess.run([sys.executable, __file__, "--read", path, str(size)], check=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--read"]:
        read(Path(sys.argv[2]), int(sys.argv[3]))
    else:
        main(sys.argv[1:] or LAYOUTS)
