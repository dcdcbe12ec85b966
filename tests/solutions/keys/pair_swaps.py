"""Swaps two keys while that helps, and so misses longer cycles."""

import sys
from itertools import combinations


def solve(safe: list[list[float]]) -> list[int]:
    keys = list(range(len(safe)))
    improved = True
    while improved:
        improved = False
        for a, b in combinations(range(len(safe)), 2):
            if safe[a][keys[b]] * safe[b][keys[a]] > safe[a][keys[a]] * safe[b][keys[b]]:
                keys[a], keys[b] = keys[b], keys[a]
                improved = True
    return keys


words = iter(sys.stdin.read().split())
while n := int(next(words)):
    for key in solve([[1 - float(next(words)) for _ in range(n)] for _ in range(n)]):
        print(key + 1)
    print()
