"""Works out the sweets of every valid order."""

import sys
from itertools import permutations

numbers = map(int, sys.stdin.read().split())
n = next(numbers)
needs = {club: [next(numbers) for _ in range(next(numbers))] for club in range(1, n + 1)}
valid = (
    order
    for order in permutations(needs)
    if all(need in order[:i] for i, club in enumerate(order) for need in needs[club])
)
print(*max(valid, key=lambda order: sum(club * n**i for i, club in enumerate(order))))
