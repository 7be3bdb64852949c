"""Telling two servers that share a model's name from the shards or retries of one run.

Shards answer different samples, so servers are kept apart only where two answered the same one.
"""

from collections import defaultdict
from collections.abc import Callable
from itertools import combinations

from inspect_persona._logs.conditions import Entry
from inspect_persona._logs.secrets import without_url_credentials


def by_server(entries: list[Entry]) -> dict[str, list[Entry]]:
    """A condition's entries in groups that may be pooled, by a label that is empty for just one."""
    server_of = _server_finder(entries)
    if len(set(map(server_of, entries))) < 2:
        return {"": entries}
    answered = defaultdict(set)
    for entry in entries:
        if entry.finished and entry.record.readable_answers:
            answered[entry.sample].add(server_of(entry))
    rivals = {frozenset(pair) for each in answered.values() for pair in combinations(each, 2)}
    if not rivals:
        return {"": entries}
    # The shards of one run come in a row, and so join one group.
    in_order = sorted(entries, key=lambda each: (_sharded_run(each), each.created))
    groups: list[list[str]] = []
    for server in dict.fromkeys(map(server_of, in_order)):
        fitting = [g for g in groups if all(frozenset((server, s)) not in rivals for s in g)]
        if fitting:
            fitting[-1].append(server)
        else:
            groups.append([server])
    return {
        " and ".join(group): [entry for entry in entries if server_of(entry) in group]
        for group in groups
    }


def _server_finder(entries: list[Entry]) -> Callable[[Entry], str]:
    # A header holds only an address that was given as an option, and older samples hold none.
    is_in_samples = all(entry.address is not None for entry in entries)
    # A merged log or a retry copies samples under its own header, so the first holder counts.
    originals: dict[object, Entry] = {}
    for entry in sorted(entries, key=lambda each: (not _sharded_run(each), each.created)):
        originals.setdefault((entry.sample, entry.ended), entry)

    def server_of(copy: Entry) -> str:
        entry = originals[copy.sample, copy.ended]
        address = without_url_credentials((entry.address if is_in_samples else entry.url) or "")
        parts = {"server": address.split("://")[-1].rstrip("/"), "device": entry.device}
        return ", ".join(f"{name}={part}" for name, part in parts.items() if part) or "default"

    return server_of


def _sharded_run(entry: Entry) -> str:
    return entry.log.rpartition(".shards/")[0]
