"""From a finding to the replies behind it, and to their sample in Inspect's viewer."""

import re
import shlex
import threading
import webbrowser
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from urllib.parse import quote

import click
from inspect_ai import view as start_viewer
from inspect_ai.log import read_eval_log_sample

from inspect_persona._logs.conditions import Condition, Entry
from inspect_persona._logs.secrets import without_url_credentials
from inspect_persona._results import Data, Excerpt, Finding, count
from inspect_persona._results.tables import who

# What a page shows of one finding, and of one reply in characters, however large the logs are.
_MOST_CONDITIONS, _MOST_REPLIES, _MOST_CHARACTERS = 2, 6, 700
_UNREAD = {"events", "events_data", "store", "attachments", "timelines"}


class Evidence:
    """Finds the replies for the findings of one report."""

    def __init__(self, data: Data) -> None:
        self._secrets = data.secrets
        self._starts: dict[Condition, list[Excerpt]] = {}

    def of(self, finding: Finding) -> list[Excerpt]:
        if finding.replies:
            return list(finding.replies[:_MOST_REPLIES])
        shown = [each for each in finding.evidence if each.entries][:_MOST_CONDITIONS]
        for condition in shown:
            if condition not in self._starts:
                self._starts[condition] = _start_of(condition)
        return [excerpt for condition in shown for excerpt in self._starts[condition]]

    def marked(self, text: str, quotes: Sequence[str] = ()) -> list[str]:
        """A text cut to size, in parts of which every second one is a quote."""
        text = self._secrets.hidden_in(text)
        # A quote is verified whatever its case and punctuation, and so is found in the same way.
        words = (re.findall(r"\w+", each) for each in quotes)
        pattern = "|".join(r"\W+".join(map(re.escape, own)) for own in words if own) or "(?!)"
        first = re.search(pattern, text, re.IGNORECASE)
        is_late = first and first.end() > _MOST_CHARACTERS
        start = max(0, first.start() - _MOST_CHARACTERS // 4) if first and is_late else 0
        end = start + _MOST_CHARACTERS
        shown = "…" * bool(start) + text[start:end] + "…" * (end < len(text))
        return re.split(f"({pattern})", shown, flags=re.IGNORECASE)


def _start_of(condition: Condition) -> list[Excerpt]:
    """The first reply of the condition's first sample. A log that has gone gives only its name."""
    entry, prompt, reply = condition.entries[0], "", ""
    with suppress(OSError, IndexError, ValueError):
        said = read_eval_log_sample(entry.log, *entry.sample, exclude_fields=_UNREAD).messages
        pairs = ((a.text, b.text) for a, b in pairwise(said) if b.role == "assistant")
        prompt, reply = next(pairs, ("", ""))
    label = f"{who(condition)}: the first of {count(len(condition.entries), 'sample')}"
    return [Excerpt(label, prompt, reply, entry)]


def command(entry: Entry) -> str:
    """It names the log without its folder, since a report is made to be shared."""
    name = without_url_credentials(entry.log).rpartition("/")[2]
    sample, epoch = entry.sample
    return shlex.join(["inspect-persona", "view", name, f"--sample={sample}", f"--epoch={epoch}"])


@click.command()
@click.argument("log")
@click.option("--sample", required=True, help="The sample's id.")
@click.option("--epoch", type=click.IntRange(1), default=1, show_default=True)
@click.option("--log-dir", default=".", show_default=True, help="Where to look for the log.")
@click.option("--port", type=click.IntRange(1, 65535), default=7575, show_default=True)
def view(log: str, sample: str, epoch: int, log_dir: str, port: int) -> None:
    """Open one sample of a log in Inspect's viewer. A report gives this command for each reply.

    LOG is a log's path, or its name alone if it lies anywhere below --log-dir.

    \b
    Example:
      inspect-persona view logs/run.eval --sample=3
    """
    folder, _, name = log.rpartition("/")
    if not folder:
        found = next((each for each in Path(log_dir).rglob("*") if each.name == name), None)
        if not found:
            raise click.ClickException(f"{name} is not below {log_dir}; give its --log-dir.")
        folder = str(found.parent)
    place = f"{quote(name, safe='')}/samples/sample/{quote(sample, safe='')}/{epoch}/messages"
    address = f"http://127.0.0.1:{port}/#/logs/{place}"
    click.echo(address)
    # The viewer holds this thread for as long as it runs.
    threading.Timer(1.5, webbrowser.open, [address]).start()
    start_viewer(folder, recursive=False, port=port)
