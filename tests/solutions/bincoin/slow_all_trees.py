"""Tries every tree that fits the first record against the others."""

import sys
from collections.abc import Iterator

n, k, *rest = map(int, sys.stdin.read().split())
records = [rest[r * n : (r + 1) * n] for r in range(k)]


def trees(walk: list[int], boss: int) -> Iterator[dict[int, int]]:
    if len(walk) == 1:
        yield {walk[0]: boss}
    for at in range(1, len(walk), 2):
        for left in trees(walk[:at], walk[at]):
            for right in trees(walk[at + 1 :], walk[at]):
                yield {walk[at]: boss, **left, **right}


def fits(tree: dict[int, int], walk: list[int], boss: int) -> bool:
    tops = [at for at, who in enumerate(walk) if tree[who] == boss]
    if len(tops) != 1 or len(walk) == 1:
        return len(tops) == 1
    at = tops[0]
    return fits(tree, walk[:at], walk[at]) and fits(tree, walk[at + 1 :], walk[at])


tree = next(t for t in trees(records[0], -1) if all(fits(t, r, -1) for r in records))
print(*(tree[who] for who in range(1, n + 1)))
