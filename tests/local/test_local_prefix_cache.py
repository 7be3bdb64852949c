import numpy as np
import pytest
import torch

from inspect_persona._core.reservation import Reservation
from inspect_persona.local import _prefix_cache
from inspect_persona.local._prefix_cache import Layout, PrefixCache

LAYOUT = Layout(layers=1, heads=1, head_size=1, dtype=torch.int64, device=torch.device("cpu"))


@pytest.fixture
def no_grace(monkeypatch):
    monkeypatch.setattr(_prefix_cache, "GRACE_SECONDS", 0)
    monkeypatch.setattr(_prefix_cache, "STALL_SECONDS", 0)


def cache_of(tokens):
    return PrefixCache(LAYOUT, tokens * LAYOUT.token_bytes)


def used_bytes(cache):
    return sum(entry.buffer.nbytes for entry in cache._entries)


def compute(entry, tokens):
    """Stand in for the model, with each token as its own key. Return how many were reused."""
    reused = entry.computed
    keys = entry.buffer[0, 0, 0, :, 0]
    assert keys[:reused].tolist() == tokens[:reused]
    keys[reused : len(tokens)] = torch.tensor(tokens[reused:])
    entry.computed = len(tokens)
    return reused


def call(cache, tokens, reservation=None):
    entry = cache.claim(np.array(tokens), len(tokens) + 1, reservation)
    reused = compute(entry, tokens)
    cache.release(entry, tokens)
    return reused


def test_random_traffic_stays_within_the_bound_and_never_gets_wrong_keys(no_grace):
    random, cache = np.random.default_rng(0), cache_of(900)
    past, running, reused = [[0]], [], 0
    reservations = [None, None, Reservation(100), Reservation(200)]
    for _ in range(2000):
        earlier = past[random.integers(len(past))]
        tokens = earlier[: random.integers(300)] + random.integers(3, size=40).tolist()
        length = len(tokens) + int(random.integers(1, 50))
        if entry := cache.claim(np.array(tokens), length, reservations[random.integers(4)]):
            reused += compute(entry, tokens)
            running.append((entry, tokens))
            past = [*past[-5:], tokens]
        else:
            assert running
        assert used_bytes(cache) <= 900 * LAYOUT.token_bytes
        while running and random.random() < 0.5:
            entry, tokens = running.pop(random.integers(len(running)))
            assert entry.buffer[0, 0, 0, : len(tokens), 0].tolist() == tokens
            cache.release(entry, tokens)
    assert reused > 50_000


def test_the_oldest_conversation_is_evicted(no_grace):
    cache = cache_of(300)
    for token in (1, 2, 1, 3):
        call(cache, [token] * 100)
    assert [cache.longest_prefix(np.full(101, token)) for token in (1, 2, 3)] == [100, 0, 100]


def test_a_session_keeps_its_place_between_turns(monkeypatch):
    monkeypatch.setattr(_prefix_cache, "GRACE_SECONDS", 1000)
    cache = cache_of(200)
    call(cache, [1] * 100)
    assert cache.claim(np.full(100, 2), 101) is None
    assert call(cache, [1] * 180) == 100


def test_a_reserved_conversation_keeps_its_room_until_it_ends_or_all_work_stops(no_grace):
    cache, first = cache_of(400), Reservation(150)
    call(cache, [1] * 20, first)
    other = cache.claim(np.full(20, 2), 21)
    assert cache.claim(np.full(20, 3), 21, Reservation(150)) is None
    assert call(cache, [1] * 190, first) == 20
    first.ended = True
    call(cache, [3] * 20, Reservation(150))
    assert cache.claim(np.full(20, 4), 21, Reservation(150)) is None
    cache.release(other, [])
    assert cache.claim(np.full(20, 4), 21, Reservation(150))


def test_a_branch_leaves_the_longer_conversation_whole():
    cache = cache_of(1000)
    call(cache, [1] * 200)
    assert call(cache, [1] * 100 + [2] * 10) == 100
    assert call(cache, [1] * 210) == 200


def test_a_call_larger_than_the_cache_runs_but_is_not_kept():
    cache = cache_of(50)
    assert call(cache, [1] * 100) == 0
    assert used_bytes(cache) == 0
