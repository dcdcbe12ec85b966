"""Attends the smallest club that is available."""

import heapq
import sys

numbers = map(int, sys.stdin.read().split())
n = next(numbers)
needs = {club: [next(numbers) for _ in range(next(numbers))] for club in range(1, n + 1)}
unlocks: dict[int, list[int]] = {club: [] for club in needs}
for club, needed in needs.items():
    for need in needed:
        unlocks[need].append(club)
missing = {club: len(needs[club]) for club in needs}
ready = [club for club in needs if not missing[club]]
order = []
while ready:
    order.append(heapq.heappop(ready))
    for club in unlocks[order[-1]]:
        missing[club] -= 1
        if not missing[club]:
            heapq.heappush(ready, club)
print(*order)
