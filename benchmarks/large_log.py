"""How time, memory and the report's size grow with the conversations that `observe` rates.

python benchmarks/large_log.py [SIZE ...]
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from chat_logs import messages
from inspect_ai import eval
from inspect_ai.model import ModelOutput, ModelUsage, get_model

from inspect_persona import observe
from inspect_persona.report import write_report

SIZES = (250, 1000, 10_000)


def judge(input, *_):
    mark = {"quote": "Try the yard", "rating": 3 + len(input[0].text) % 3}
    output = ModelOutput.from_content("judge", json.dumps({"warm": mark, "polite": mark}))
    output.usage = ModelUsage()
    return output


def rate(folder):
    task = observe(texts=folder / "chats.jsonl", traits="warm+,polite+", by="version")
    model = get_model("mockllm/judge", custom_outputs=judge)
    eval(task, model=model, log_dir=str(folder / "logs"), display="none", log_realtime=False)


def report(folder):
    write_report(str(folder / "logs"), folder / "report.html")


def measured(step, folder):
    """The CPU seconds and the peak megabytes of a step, in a process of its own."""
    child = subprocess.Popen([sys.executable, __file__, step, folder])
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    return f"{usage.ru_utime + usage.ru_stime:.0f} s, {usage.ru_maxrss / 1024:.0f} MB"


def main(sizes):
    print("| Conversations | File | Rating | Log | Report | Page |\n|---|---|---|---|---|---|")
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            lines = ({"id": n, "version": n % 2, "messages": messages(n)} for n in range(size))
            (file := Path(folder, "chats.jsonl")).write_text("\n".join(map(json.dumps, lines)))
            rating, reporting = measured("rate", folder), measured("report", folder)
            files = file, *Path(folder, "logs").glob("*.eval"), Path(folder, "report.html")
            text, log, page = (f"{each.stat().st_size / 1e6:.2f} MB" for each in files)
            print(f"| {size:,} | {text} | {rating} | {log} | {reporting} | {page} |", flush=True)


if __name__ == "__main__":
    if step := {"rate": rate, "report": report}.get("".join(sys.argv[1:2])):
        step(Path(sys.argv[2]))
    else:
        main(list(map(int, sys.argv[1:])) or SIZES)
