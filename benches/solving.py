"""One file on one core: against contest C++, against libraries, and against itself."""

import re
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import lap  # type: ignore[import-untyped]
import numpy as np
import numpy.typing as npt
import rustworkx
from scipy.optimize import linear_sum_assignment

import bench as b

Costs = npt.NDArray[np.float64]
KEYS_SHAPES = ("random", "few-values", "product")
CLUBS_SHAPES = (
    "random",
    "chain",
    "star",
    "dense",
    "trap",
    "tree",
    "ladder",
    "needs-all",
    "all-need",
)
BINCOIN_SHAPES = ("random", "balanced", "caterpillar", "identical")
UNITS = {"ns": 1e-9, "µs": 1e-6, "ms": 1e-3, "s": 1.0}


def store(bench: b.Bench, data: bytes, name: str = "input") -> Path:
    (bench.folder / name).write_bytes(data)
    return bench.folder / name


def solve(problem: str, source: Path, *flags: str) -> float:
    command: b.Command = [b.SOLVERD, "solve", *flags, "--problem", problem]
    return b.timed(command, source.parent, source, "ours")


def solve_and_prove(problem: str, source: Path) -> float:
    """The time of these two steps alone, as solverd reports it."""
    solve(problem, source, "--verbose")
    report = (source.parent / "stderr").read_text()
    steps = re.findall(r"^(?:solve|prove): ([\d.]+)(\w+)$", report, re.MULTILINE)
    return sum(float(number) * UNITS[unit] for number, unit in steps)


def duel(
    bench: b.Bench,
    problem: str,
    what: str,
    data: bytes,
    aim: float | None,
    rounds: int,
    tuned: bool = False,
) -> None:
    source = store(bench, data)
    program, name = (f"{problem}-tuned", "tuned C++") if tuned else (problem, "C++")
    peer = partial(b.timed, [bench.folder / program], bench.folder, source, "theirs")
    theirs, ours = bench.medians(rounds, peer, partial(solve, problem, source))
    b.check(problem, source, bench.folder / "theirs", bench.folder / "ours")
    b.ratio(f"`solve`, {problem}, {what}", name, theirs, ours, aim)


def against_cpp(bench: b.Bench) -> None:
    b.ratio_heading()
    cases = bench.scale(200, 2)
    with b.one_core():
        for shape, aim in zip(KEYS_SHAPES, (12, 10, 10), strict=True):
            data = b.keys_cases(shape, 100, cases)
            duel(bench, "keys", f"{cases} cases of N = 100, {shape}", data, aim, 15)
            if shape == "random":
                mixed = re.sub(rb"(\.\d+?)0+\b", rb"\1", data).replace(b"\n", b"\r\n")
                duel(bench, "keys", "the same in CRLF and mixed widths", mixed, aim, 15)
        for size, aim in ((100_000, 5), (bench.scale(1_000_000, 1000), 4)):
            for shape in ("random", "chain"):
                data = b.generate("clubs", shape, size)
                duel(bench, "clubs", f"n = {size:,}, {shape}", data, aim, 21)
        for shape in BINCOIN_SHAPES:
            data = b.generate("bincoin", shape, 999)
            duel(bench, "bincoin", f"n = 999, k = 100, {shape}", data, 3, 101)


def against_tuned_cpp(bench: b.Bench) -> None:
    for program in (f"{problem}-tuned" for problem in b.PROBLEMS):
        flags = ["-O3", "-march=native", "-static", "-o", str(bench.folder / program)]
        subprocess.run(["g++", *flags, b.BASELINES / f"{program}.cpp"], check=True)
    b.ratio_heading()
    cases, clubs = bench.scale(200, 2), bench.scale(100_000, 1000)
    with b.one_core():
        for shape in ("product", "random", "near-ties", "few-values"):
            data, aim = b.keys_cases(shape, 100, cases), 2.5 if shape == "product" else None
            duel(bench, "keys", f"{cases} cases of N = 100, {shape}", data, aim, 15, tuned=True)
        for shape in CLUBS_SHAPES:
            data = b.generate("clubs", shape, clubs)
            aim = 1.3 if shape == "random" else 1.2
            duel(bench, "clubs", f"n = {clubs:,}, {shape}", data, aim, 41, tuned=True)
        for shape in BINCOIN_SHAPES:
            data = b.generate("bincoin", shape, 999)
            duel(bench, "bincoin", f"n = 999, k = 100, {shape}", data, 0.8, 101, tuned=True)


def matrices(data: bytes, size: int) -> list[Costs]:
    numbers = np.array(data.split()[:-1], dtype=np.float64).reshape(-1, 1 + size * size)
    return [-np.log1p(-case[1:].reshape(size, size)) for case in numbers]


def assign(method: Callable[[Costs], object], cases: list[Costs], answer: Path) -> float:
    start = time.perf_counter()
    results = [method(case) for case in cases]
    seconds = time.perf_counter() - start
    np.savetxt(answer, np.array(results).flatten() + 1, fmt="%d")
    return seconds


def library_duel(
    bench: b.Bench, what: str, data: bytes, size: int, aim: float | None, rounds: int
) -> None:
    """With an aim, prints a row for the faster library, and without one a row for each."""
    methods: dict[str, Callable[[Costs], object]] = {
        "SciPy": lambda costs: linear_sum_assignment(costs)[1],
        "lap": lambda costs: lap.lapjv(costs)[1],
    }
    source, cases = store(bench, data), matrices(data, size)
    peers = [partial(assign, methods[it], cases, bench.folder / it) for it in methods]
    *theirs, ours = bench.medians(rounds, *peers, partial(solve_and_prove, "keys", source))
    for name in methods:
        b.check("keys", source, bench.folder / name, bench.folder / "ours")
    for seconds, name in sorted(zip(theirs, methods, strict=True))[: 1 if aim else None]:
        b.ratio(f"keys, solving alone, {what}", name, seconds, ours, aim)


def against_libraries(bench: b.Bench) -> None:
    b.ratio_heading()
    sizes = [(100, 2, 3)] if bench.quick else [(100, 200, 3), (1000, 1, 2), (2000, 1, 2)]
    with b.one_core():
        for size, count, aim in sizes:
            for shape in KEYS_SHAPES:
                data = b.keys_cases(shape, size, count)
                library_duel(bench, f"{count} of N = {size:,}, {shape}", data, size, aim, 5)
        against_rustworkx(bench)


def keys_case(size: int, formula: Callable[[Costs], Costs]) -> bytes:
    """One case with p = 0.00001 + 0.99998 · formula(i·j / N²), to five decimals."""
    places = np.arange(1, size + 1) / size
    words = np.array([b"0.%05d " % steps for steps in range(100_000)])
    rows = (words[np.rint(1 + 99_998 * formula(x * places)).astype(int)] for x in places)
    return b"%d\n%b0\n" % (size, b"".join(row.tobytes()[:-1] + b"\n" for row in rows))


def hard_keys(bench: b.Bench) -> None:
    b.ratio_heading()
    with b.one_core():
        for size in (125,) if bench.quick else (1250, 2500, 5000):
            usual = store(bench, b.generate("keys", "product", size), "product")
            hard = store(bench, keys_case(size, lambda product: product))
            times = bench.medians(3, partial(solve, "keys", usual), partial(solve, "keys", hard))
            what = f"`solve`, keys, N = {size:,}, p = i·j/N²"
            b.ratio(what, "the `product` shape", times[0], times[1], 0.5)
        size = bench.scale(1500, 100)
        worst = keys_case(size, lambda product: 1 - product)
        library_duel(bench, f"N = {size:,}, p = 1 − i·j/N²", worst, size, None, 1)


def against_rustworkx(bench: b.Bench) -> None:
    size = bench.scale(100_000, 1000)
    data = b.generate("clubs", "random", size)
    graph: rustworkx.PyDiGraph[str, None] = rustworkx.PyDiGraph()
    # The sort takes the least key first, and the order is built from its largest end.
    graph.add_nodes_from([f"{size - club:07}" for club in range(1, size + 1)])
    for club, line in enumerate(data.splitlines()[1:]):
        graph.add_edges_from_no_data([(club, int(need) - 1) for need in line.split()[1:]])

    def sort() -> float:
        start = time.perf_counter()
        order = rustworkx.lexicographical_topological_sort(graph, key=str)
        seconds = time.perf_counter() - start
        store(bench, " ".join(str(size - int(key)) for key in reversed(order)).encode(), "theirs")
        return seconds

    source = store(bench, data)
    theirs, ours = bench.medians(9, sort, partial(solve_and_prove, "clubs", source))
    b.check("clubs", source, bench.folder / "theirs", bench.folder / "ours")
    b.ratio(f"clubs, solving alone, n = {size:,}, random", "rustworkx", theirs, ours)


def peak_memory(problem: str, source: Path) -> int:
    b.timed(["time", "-f", "%M", b.SOLVERD, "solve", "--problem", problem, source], source.parent)
    return int((source.parent / "stderr").read_text()) * 1024


def growth(bench: b.Bench) -> None:
    b.heading("Input", "Size", "Time", "Peak memory", "4 × size + 16 MiB")
    for problem, shape, usual in (
        ("keys", "random", 100),
        ("keys", "product", 100),
        ("bincoin", "caterpillar", 999),
        ("clubs", "random", 100_000),
    ):
        for size in (usual, usual * bench.scale(10, 2) + usual % 2):
            source = store(bench, b.generate(problem, shape, size))
            with b.one_core():
                [seconds] = bench.medians(11, partial(solve, problem, source))
            length = source.stat().st_size
            sizes = (length, peak_memory(problem, source), 4 * length + 2**24)
            on_disk, peak, bound = (f"{it / 2**20:.1f} MiB" for it in sizes)
            b.row(f"{problem}, {shape}, {size:,}", on_disk, b.brief(seconds), peak, bound)
