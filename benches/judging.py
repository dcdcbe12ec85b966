"""The judge and the search for a failing input, against the shell loops that they replace."""

import os
import re
import shutil
import tempfile
import time
from collections.abc import Callable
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
    tests = bench.scale(2000, 10)
    root, program = sums(bench, tests), bench.folder / "sum"
    (root / "sum.toml").write_text(f'problems.sum.command = ["{program}"]\n')
    judge: b.Command = [b.SOLVERD, "judge", program, "--tests", "tests", "--workers"]
    batch: b.Command = [b.SOLVERD, "batch", "tests", "--problem", "sum", "--config", "sum.toml"]

    def timer(*command: str | Path) -> Callable[[], float]:
        return partial(b.timed, command, root)

    def first_run() -> float:
        shutil.rmtree(os.environ["XDG_CACHE_HOME"], ignore_errors=True)
        return b.timed([*judge, "1"], root)

    with b.one_core():
        loop, bare, first, again, configured = bench.medians(
            5,
            timer(b.BASELINES / "judge.sh", program, "tests"),
            timer(bench.folder / "launch", program, "tests", str(tests)),
            first_run,
            timer(*judge, "1"),
            timer(*batch, "--force", "--workers", "1"),
        )
    (on_two,) = bench.medians(3, timer(*judge, "2", "--force"))
    work = f"`judge`, {tests:,} trivial tests on one core"
    b.ratio(work, "bash and `cmp`", loop, first, 1.5)
    b.held_to("the same", "a bare launcher", bare, first, 1.4)
    b.ratio("the same again, with nothing changed", "its first run", first, again, 8)
    b.ratio("the same with two workers", "bash and `cmp`", loop, on_two)
    b.ratio("`batch` with a configured program, on one core", "bash and `cmp`", loop, configured)
    b.held_to("the same", "`judge`", first, configured, 1)


def full_cache(bench: b.Bench) -> None:
    """Each run has a program of its own, and so adds a build and its results to the cache."""
    root, program = sums(bench, 20), (bench.folder / "sum").read_bytes()
    empty, full, entries = root / "empty", root / "full", bench.scale(100_000, 100)
    (full / "solverd" / "v2").mkdir(parents=True)
    for entry in range(entries):
        (full / "solverd" / "v2" / f"{entry:040x}.bytes").write_bytes(b"1")
    os.sync()

    def judge(cache: Path) -> float:
        (root / "sum").write_bytes(program + b"%d" % time.monotonic_ns())
        (root / "sum").chmod(0o755)
        command: b.Command = [b.SOLVERD, "judge", "sum", "--tests", "tests"]
        return b.timed(["env", f"XDG_CACHE_HOME={cache}", *command], root)

    b.ratio_heading()
    theirs, ours = bench.medians(21, partial(judge, empty), partial(judge, full))
    work = f"`judge` on 20 tests, adding to a cache of {entries:,} entries"
    b.held_to(work, "the same with a new cache", theirs, ours, 1.1)


def large_output(bench: b.Bench) -> None:
    """`check` only compares. `judge` also runs the solution, and hashes the answer for its cache."""
    root = Path(tempfile.mkdtemp(dir=bench.folder))
    (root / "tests").mkdir()
    megabytes, line = bench.scale(100, 2), b"123456789\n"
    text = line * (megabytes * 10**6 // len(line))
    (root / "tests" / "1.in").write_text(f"{len(text)}\n")
    (root / "tests" / "1.out").write_bytes(text)
    (root / "equal").write_bytes(text)
    (root / "unfinished").write_bytes(text[:-1])
    (root / "lines.toml").write_text('[problems.lines]\ntests = "tests"\noutput = "1 GiB"\n')
    flags = ["--problem", "lines", "--config", "lines.toml"]
    program = bench.folder / "lines"
    peaks = []

    def solverd(*arguments: str | Path) -> float:
        seconds = b.timed(["time", "-f", "%M", b.SOLVERD, *arguments, *flags], root)
        peaks.append(int((root / "stderr").read_text().split()[-1]) / 1024)
        return seconds

    with b.one_core():
        compare, equal, unfinished, loop, judge = bench.medians(
            7,
            partial(b.timed, ["time", "cmp", "equal", "tests/1.out"], root),
            partial(solverd, "check", "tests/1.in", "equal", "tests/1.out"),
            partial(solverd, "check", "tests/1.in", "unfinished", "tests/1.out"),
            partial(b.timed, [b.BASELINES / "judge.sh", program, "tests"], root),
            partial(solverd, "judge", program, "--force"),
        )
    b.ratio_heading()
    b.held_to(f"comparing an output of {megabytes} MB", "`cmp`", compare, equal, 2)
    b.held_to(
        "the same without its last line break", "`cmp` on equal files", compare, unfinished, 2
    )
    b.held_to("`judge` on a solution that writes it", "bash and `cmp`", loop, judge, 2)
    b.heading("The judge", "Peak memory", "Aim")
    b.row(f"any of these on {megabytes} MB", f"{max(peaks):.0f} MiB", "constant")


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
