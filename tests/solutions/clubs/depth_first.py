"""Attends each club in turn, just after what it needs."""

import sys

numbers = map(int, sys.stdin.read().split())
n = next(numbers)
needs = {club: [next(numbers) for _ in range(next(numbers))] for club in range(1, n + 1)}
order: dict[int, None] = {}


def attend(club: int) -> None:
    if club not in order:
        for need in sorted(needs[club]):
            attend(need)
        order[club] = None


for club in needs:
    attend(club)
print(*order)
