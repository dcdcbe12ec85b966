"""Takes anybody with the same two neighbours everywhere for a boss, even a leaf."""

import sys

n, k, *rest = map(int, sys.stdin.read().split())
records = [rest[r * n : (r + 1) * n] for r in range(k)]
bosses = [-1] * n


def neighbours(record: list[int], who: int) -> set[int]:
    at = record.index(who)
    return set(record[max(at - 1, 0) : at + 2]) - {who}


while len(records[0]) > 1:
    for who in sorted(records[0][1:-1]):
        pair = neighbours(records[0], who)
        if all(neighbours(record, who) == pair for record in records):
            for other in pair:
                bosses[other - 1] = who
            records = [[other for other in record if other not in pair] for record in records]
            break
print(*bosses)
