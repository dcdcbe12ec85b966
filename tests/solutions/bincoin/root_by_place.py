"""Takes for the root whoever keeps a distance from the ends, whoever stands beside them."""

import sys

n, k, *rest = map(int, sys.stdin.read().split())
records = [rest[r * n : (r + 1) * n] for r in range(k)]
bosses = [0] * n
todo = [(records[0], -1)]
while todo:
    team, boss = todo.pop()
    members = set(team)
    walks = [[who for who in record if who in members] for record in records]
    steady = (i for i in range(1, len(team), 2) if all(team[i] in (w[i], w[~i]) for w in walks))
    at = next(steady, 0)
    bosses[team[at] - 1] = boss
    todo += [(side, team[at]) for side in (team[:at], team[at + 1 :]) if side]
print(*bosses)
