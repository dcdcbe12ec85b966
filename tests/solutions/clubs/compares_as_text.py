"""Compares the clubs as text, in which 9 comes after 10."""

import sys
from collections import Counter

numbers = map(int, sys.stdin.read().split())
n = next(numbers)
needs = {club: [next(numbers) for _ in range(next(numbers))] for club in range(1, n + 1)}
wanted = Counter(need for club in needs for need in needs[club])
ready = [club for club in needs if not wanted[club]]
order = []
while ready:
    order.append(max(ready, key=str))
    ready.remove(order[-1])
    for need in needs[order[-1]]:
        wanted[need] -= 1
        if not wanted[need]:
            ready.append(need)
print(*reversed(order))
