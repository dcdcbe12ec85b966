"""Takes the middle of a walk for its root."""

import sys

n, k, *rest = map(int, sys.stdin.read().split())
records = [rest[r * n : (r + 1) * n] for r in range(k)]
bosses = [0] * n
todo = [(records[0], -1)]
while todo:
    team, boss = todo.pop()
    at = (len(team) // 2 | 1) % len(team)
    bosses[team[at] - 1] = boss
    todo += [(side, team[at]) for side in (team[:at], team[at + 1 :]) if side]
print(*bosses)
