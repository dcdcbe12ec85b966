"""The judge and the search for a failing input, against the shell loops that they replace."""

import os
import re
import tempfile
from functools import partial
from pathlib import Path

import bench as b


def sums(bench: b.Bench, tests: int) -> Path:
    """A new folder that holds `tests/`. No two tests are equal, since those would run only once."""
    root = Path(tempfile.mkdtemp(dir=bench.folder))
    (root / "tests").mkdir()
    for number in range(tests):
        (root / "tests" / f"{number}.in").write_text(f"{number} 2\n")
        (root / "tests" / f"{number}.out").write_text(f"{number + 2}\n")
    return root


def trivial_tests(bench: b.Bench) -> None:
    b.ratio_heading()
    tests = bench.scale(1000, 10)
    root, program = sums(bench, tests), bench.folder / "sum"
    loop = partial(b.timed, [b.BASELINES / "judge.sh", program, "tests"], root)
    command: b.Command = [b.SOLVERD, "judge", program, "--tests", "tests", "--force", "--workers"]
    with b.one_core():
        theirs, ours = bench.medians(7, loop, partial(b.timed, [*command, "1"], root))
    b.ratio("a trivial test, on one core", "bash and `cmp`", theirs / tests, ours / tests, 1)
    theirs, ours = bench.medians(7, loop, partial(b.timed, [*command, "2"], root))
    b.ratio("the same with two workers", "the same loop", theirs / tests, ours / tests)


def large_class(bench: b.Bench) -> None:
    solutions, tests = bench.scale(200, 3), bench.scale(100, 3)
    root, program = sums(bench, tests), (bench.folder / "sum").read_bytes()
    (root / "class").mkdir()
    for number in range(solutions):
        # The bytes at the end make each a program of its own to the cache.
        (root / "class" / f"pupil{number}").write_bytes(program + b"%d" % number)
        (root / "class" / f"pupil{number}").chmod(0o755)
    command: b.Command = ["time", "-f", "%M", b.SOLVERD, "judge", "class", "--tests", "tests"]
    seconds = b.timed(command, root)
    peak = int((root / "stderr").read_text().split()[-1]) / 1024
    b.heading("The judge", "Peak memory", "Aim")
    work = f"{solutions} solutions on {tests} tests, in {b.brief(seconds)}"
    b.row(work, f"{peak:.0f} MiB", "200 MiB")


def stress(bench: b.Bench) -> None:
    """The solution is right, so both sides search for all of their time."""
    root = Path(tempfile.mkdtemp(dir=bench.folder))
    cores, seeds = len(os.sched_getaffinity(0)), bench.scale(1000, 5)

    def loops() -> float:
        ranges = "".join(f"{core * seeds} {(core + 1) * seeds - 1}\n" for core in range(cores))
        (root / "ranges").write_text(ranges)
        command: b.Command = ["xargs", "-P0", "-L1", b.BASELINES / "stress.sh"]
        return b.timed(command, root, root / "ranges") / (cores * seeds)

    def search() -> float:
        flags = ["--problem", "clubs", "--seed", "1", "--for", f"{bench.scale(10, 1)}s"]
        seconds = b.timed([b.SOLVERD, "stress", bench.folder / "clubs", *flags], root)
        return seconds / int(re.findall(r"among (\d+)", (root / "stderr").read_text())[0])

    b.ratio_heading()
    theirs, ours = bench.medians(3, loops, search)
    b.ratio("`stress`, one input of clubs", "a bash loop on each core", theirs, ours, 3)
