"""What a run's requests would cost behind a perfect prefix cache."""

import json
from bisect import bisect_left

from benchmarks.model import Request

CACHED_PRICE = 0.1


def canonical(body: bytes) -> bytes:
    """The parts that a provider caches, in its order, whatever order the agent wrote them in."""
    request = json.loads(body)
    parts = [request.get(key) for key in ("tools", "instructions", "messages", "input")]
    return json.dumps([part for part in parts if part], separators=(",", ":")).encode()


def shared_prefix(a: bytes, b: bytes) -> int:
    lengths = range(1, min(len(a), len(b)) + 1)
    return bisect_left(lengths, True, key=lambda length: a[:length] != b[:length])


def weighted_kb(requests: list[Request]) -> float:
    """Bytes shared with the previous request of the same kind count a tenth."""
    previous = {True: b"", False: b""}
    total = 0.0
    for request in requests:
        text = canonical(request.body)
        cached = shared_prefix(previous[request.task], text)
        total += len(text) - cached * (1 - CACHED_PRICE)
        previous[request.task] = text
    return total / 1000
