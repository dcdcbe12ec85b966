"""Completes the problem packages in `packages/` with their tests, which are too large to keep."""

import array
import bisect
import heapq
import random
import shutil
from collections.abc import Iterator
from pathlib import Path

import bench as b

SOURCES = b.ROOT / "benches" / "packages"

# The name of each test below `data/`, its input and its answer.
Tests = Iterator[tuple[str, str, object]]


def write(name: str, bench: b.Bench) -> Path:
    """A whole package in the benchmark's folder. A quick run has fewer of the small tests."""
    folder = Path(shutil.copytree(SOURCES / name, bench.folder / name))
    files = {"problem_statement/problem.en.tex": f"\\problemname{{{name.title()}}}\n"}
    for test, question, answer in TESTS[name](random.Random(name), bench.scale(1, 10)):
        files |= {f"data/{test}.in": question, f"data/{test}.ans": f"{answer}\n"}
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    return folder


def listed(numbers: list[int]) -> str:
    return f"{len(numbers)}\n{' '.join(map(str, numbers))}\n"


def place(number: int) -> str:
    return f"{'secret' if number else 'sample'}/{number:02}"


def distinct(rng: random.Random, step: int) -> Tests:
    for number, size in enumerate([*range(10, 4900, 100 * step), 200_000]):
        numbers = rng.choices(range(size), k=size)
        yield place(number), listed(numbers), len(set(numbers))


def count_inversions(numbers: list[int]) -> int:
    earlier, pairs = array.array("i"), 0
    for number in numbers:
        position = bisect.bisect_right(earlier, number)
        pairs += len(earlier) - position
        earlier.insert(position, number)
    return pairs


def inversions(rng: random.Random, step: int) -> Tests:
    yield "sample/1", listed([3, 1, 2]), 2
    groups = {
        "1-short": [(size, size**3) for size in range(10, 1000, 80 * step)],
        "2-small": [(150_000, 100), *((size, 100) for size in range(5000, 50_000, 5000 * step))],
        "3-all": [(150_000, 10**9), *((size, 10**9) for size in range(5000, 50_000, 5000 * step))],
    }
    for group, shapes in groups.items():
        for number, (size, largest) in enumerate(shapes):
            numbers = rng.choices(range(largest), k=size)
            numbers[-1] = numbers[0]
            yield f"secret/{group}/{number:02}", listed(numbers), count_inversions(numbers)


def shortest_route(towns: int, roads: dict[tuple[int, int], int]) -> list[int]:
    near: list[list[tuple[int, int]]] = [[] for _ in range(towns)]
    for (one, other), length in roads.items():
        near[one].append((other, length))
        near[other].append((one, length))
    came_from: dict[int, int] = {}
    heap = [(0, 0, 0)]
    while heap:
        so_far, town, before = heapq.heappop(heap)
        if town not in came_from:
            came_from[town] = before
            for to, length in near[town]:
                heapq.heappush(heap, (so_far + length, to, town))
    route = [towns - 1]
    while route[-1]:
        route.append(came_from[route[-1]])
    return route


def routes(rng: random.Random, step: int) -> Tests:
    for number, towns in enumerate([*range(5, 2500, 100 * step), 60_000, 70_000, 80_000]):
        ends = [(rng.randrange(town), town) for town in range(1, towns) for _ in range(2)]
        roads = {pair: rng.randint(1, 10**6) for pair in ends}
        lines = "".join(f"{one} {other} {length}\n" for (one, other), length in roads.items())
        answer = " ".join(map(str, shortest_route(towns, roads)))
        yield place(number), f"{towns} {len(roads)}\n{lines}", answer


TESTS = {"distinct": distinct, "inversions": inversions, "routes": routes}
