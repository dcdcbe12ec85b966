"""Recurses from a club to the next while there is no choice, which a long chain overflows."""

import heapq
import sys
from collections import Counter

numbers = map(int, sys.stdin.read().split())
n = next(numbers)
needs = {club: [next(numbers) for _ in range(next(numbers))] for club in range(1, n + 1)}
wanted = Counter(need for club in needs for need in needs[club])
ready = sorted(-club for club in needs if not wanted[club])
order: list[int] = []


def place(club: int) -> None:
    order.append(club)
    for need in needs[club]:
        wanted[need] -= 1
        if not wanted[need]:
            heapq.heappush(ready, -need)
    if len(ready) == 1:
        place(-ready.pop())


while ready:
    place(-heapq.heappop(ready))
print(*reversed(order))
