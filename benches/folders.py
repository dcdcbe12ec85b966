"""Folders of files: the daemon and batch, against the shell pipelines that they replace."""

import contextlib
import ctypes
import os
import re
import statistics
import tempfile
import time
from functools import partial
from pathlib import Path

import bench as b

Files = dict[str, bytes]
IN_MOVED_TO = 0x80


def file_set(count: int, sizes: tuple[int, int, int]) -> Files:
    """A third of each problem."""
    kinds = [
        (problem, b.generate(problem, "random", size, seed))
        for seed in range(10)
        for problem, size in zip(b.PROBLEMS, sizes, strict=True)
    ]
    return {f"{kinds[i % 30][0]}-{i}.in": kinds[i % 30][1] for i in range(count)}


def tiny_files(count: int) -> Files:
    return file_set(count, (3, 3, 5))


def fresh_spool(bench: b.Bench, files: Files) -> Path:
    """Nothing is deleted before the end, since ext4 is slow to reuse what was just freed."""
    root = Path(tempfile.mkdtemp(dir=bench.folder))
    for folder in ("inbox", "outbox", "logs", "archive"):
        (root / folder).mkdir()
    for name, data in files.items():
        (root / "inbox" / name).write_bytes(data)
    os.sync()
    return root


def race(bench: b.Bench, files: Files, rounds: int, *commands: b.Command) -> list[float]:
    """The median time of each command on a fresh copy of `files`. The first and last must agree."""
    roots: list[Path] = []

    def run(command: b.Command) -> float:
        roots.append(fresh_spool(bench, files))
        return b.timed(command, roots[-1])

    def answer(root: Path, name: str) -> Path:
        folder = root / "solverd-out" / "inbox"
        return ((folder if folder.exists() else root / "outbox") / name).with_suffix(".out")

    times = bench.medians(rounds, *(partial(run, command) for command in commands))
    for name, data in files.items():
        theirs, ours = answer(roots[0], name), answer(roots[-1], name)
        if theirs.read_bytes() != ours.read_bytes():
            (bench.folder / "input").write_bytes(data)
            b.check(name.split("-")[0], bench.folder / "input", theirs, ours)
    return times


def xargs(script: str) -> b.Command:
    return [
        "sh",
        "-c",
        'find inbox -name "*.in" -print0 | xargs -0 -P2 -n1 "$0"',
        b.BASELINES / script,
    ]


def drain(workers: int) -> b.Command:
    return [b.SOLVERD, "watch", "--once", "--root", ".", "--workers", str(workers)]


def throughput(bench: b.Bench) -> None:
    b.ratio_heading()
    tiny = tiny_files(bench.scale(10_000, 30))
    full = file_set(bench.scale(300, 6), (100, 999, 100_000))
    batch: b.Command = [b.SOLVERD, "batch", "inbox", "--workers", "2"]
    xargs_peer = "`xargs -P2`"
    work = f"`watch --once`, {len(tiny):,} tiny files"
    theirs, bare, ours = race(
        bench, tiny, 3, xargs("finish.sh"), [bench.folder / "spool"], drain(2)
    )
    b.ratio(work, xargs_peer, theirs, ours, 12)
    b.held_to("the same", "a bare program", bare, ours, 1.3)
    theirs, ours = race(bench, tiny, 3, xargs("answer.sh"), batch)
    b.ratio(f"`batch`, {len(tiny):,} tiny files", xargs_peer, theirs, ours, 10)
    for work, script, command in (
        ("watch --once", "finish.sh", drain(2)),
        ("batch", "answer.sh", batch),
    ):
        theirs, ours = race(bench, full, 5, xargs(script), command)
        b.ratio(f"`{work}`, {len(full):,} full-size files", xargs_peer, theirs, ours, 9)
    one, two = race(bench, full, 7, drain(1), drain(2))
    b.ratio("two workers on the full-size files", "one worker", one, two, 1.7)


def drop(root: Path, events: int, name: str, data: bytes) -> float:
    """The seconds from a file's rename into the inbox to its arrival in the archive."""
    (root / "upload").write_bytes(data)
    time.sleep(0.01)
    start = time.perf_counter()
    (root / "upload").rename(root / "inbox" / name)
    os.read(events, 4096)
    return time.perf_counter() - start


def latency(bench: b.Bench) -> None:
    b.ratio_heading()
    libc = ctypes.CDLL(None)
    roots = [fresh_spool(bench, {}) for _ in range(3)]
    (roots[2] / "config.toml").write_text("work.sync = false")
    with contextlib.ExitStack() as stack:
        stack.enter_context(b.running([b.BASELINES / "watch.sh"], roots[0], "established"))
        for root in roots[1:]:
            stack.enter_context(b.running([b.SOLVERD, "watch", "--root", "."], root, "ready"))
        watches = {root: libc.inotify_init() for root in roots}
        for root, events in watches.items():
            libc.inotify_add_watch(events, bytes(root / "archive"), IN_MOVED_TO)
        files = tiny_files(bench.scale(1000, 6))
        times = [[drop(root, watches[root], *file) for root in roots] for file in files.items()]
    for name in files:
        answers = ((root / "outbox" / name).with_suffix(".out") for root in roots[:2])
        b.check(name.split("-")[0], roots[0] / "archive" / name, *answers)
    loop, synced, unsynced = (statistics.quantiles(it, n=100) for it in zip(*times, strict=True))
    for what, at in (("median", 49), ("p99", 98)):
        b.ratio(f"drop to archived, {what}", "`inotifywait`", loop[at], synced[at], 2)
        b.ratio("the same with `sync = false`", "`inotifywait`", loop[at], unsynced[at])


def footprint(bench: b.Bench) -> None:
    b.heading("The daemon", "Measured", "Aim")
    root = fresh_spool(bench, {})
    with b.running([b.SOLVERD, "watch", "--root", "."], root, "ready") as (pid, _):
        before, seconds = b.cpu_seconds(pid), bench.scale(60, 1)
        time.sleep(seconds)
        share = (b.cpu_seconds(pid) - before) / seconds
        b.row(f"idle for {seconds} s", f"{share:.3%} of a core", "0.1%")

        files = tiny_files(bench.scale(100_000, 100))
        flood = fresh_spool(bench, files) / "inbox"
        start = time.perf_counter()
        flood.rename(root / "inbox" / "flood")
        metrics = root / "state" / "solverd.prom"
        solved = re.compile(r'result="solved"} (\d+)')
        b.wait_until(lambda: sum(map(int, solved.findall(metrics.read_text()))) == len(files), 0.1)
        took = b.brief(time.perf_counter() - start)
        peak = int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
        if len(os.listdir(root / "outbox" / "flood")) != len(files):
            raise AssertionError("a file has no answer")
        b.row(f"{len(files):,} files at once, all answered in {took}", f"{peak:.0f} MiB", "100 MiB")


def budget(bench: b.Bench) -> None:
    b.heading("16 workers, 16 files of 1,000,000 clubs", "Peak of `watch`", "Peak of `batch`")
    data = b.generate("clubs", "chain", bench.scale(1_000_000, 1000))

    def peak(limit: str, command: b.Command) -> str:
        root = fresh_spool(bench, {f"clubs-{i}.in": data for i in range(16)})
        (root / "config.toml").write_text(f'limits.in_flight = "{limit}"')
        b.timed(["time", "-f", "%M", *command, "--config", "config.toml"], root)
        return f"{int((root / 'stderr').read_text().split()[-1]) / 1024:.0f} MiB"

    batch: b.Command = [b.SOLVERD, "batch", "inbox", "--workers", "16"]
    for limit in ("256 MiB", "32 MiB"):
        b.row(f'`in_flight = "{limit}"`', peak(limit, drain(16)), peak(limit, batch))
