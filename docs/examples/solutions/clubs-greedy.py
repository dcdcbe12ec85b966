"""Always attends the smallest club that is open. That is a natural idea, and it is wrong."""

import heapq

n = int(input())
opens: list[list[int]] = [[] for _ in range(n + 1)]
missing = [0] * (n + 1)
for club in range(1, n + 1):
    missing[club], *needs = map(int, input().split())
    for need in needs:
        opens[need].append(club)

ready = [club for club in range(1, n + 1) if not missing[club]]
order = []
while ready:
    order.append(heapq.heappop(ready))
    for club in opens[order[-1]]:
        missing[club] -= 1
        if not missing[club]:
            heapq.heappush(ready, club)
print(*order)
