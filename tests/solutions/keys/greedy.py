"""Gives each keyhole in turn the safest key that is left."""

import sys


def solve(safe: list[list[float]]) -> list[int]:
    free = list(range(len(safe)))
    keys = []
    for row in safe:
        keys.append(max(free, key=row.__getitem__))
        free.remove(keys[-1])
    return keys


words = iter(sys.stdin.read().split())
while n := int(next(words)):
    for key in solve([[1 - float(next(words)) for _ in range(n)] for _ in range(n)]):
        print(key + 1)
    print()
