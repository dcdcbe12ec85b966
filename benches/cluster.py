"""Workers on a nats-server on loopback: how they scale, and what the queue costs."""

import contextlib
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import bench as b
from folders import fresh_spool, tiny_files

WORKERS = 8


@dataclass
class Server:
    pid: int
    address: str
    monitor: str


@contextlib.contextmanager
def server(bench: b.Bench) -> Iterator[Server]:
    store = tempfile.mkdtemp(dir=bench.folder)
    command = ["nats-server", "-a", "127.0.0.1", "-p", "-1", "-m", "-1", "-js", "-sd", store]
    with b.running(command, bench.folder, "Server is ready") as (pid, log):
        labels = ("client connections on ", "monitor on ")
        yield Server(pid, *(log.read_text().split(label)[1].split()[0] for label in labels))


def batch(root: Path, *flags: str) -> float:
    return b.timed([b.SOLVERD, "batch", "inbox", "--force", *flags], root)


def scaling(bench: b.Bench) -> None:
    naps = fresh_spool(bench, {f"nap-{i}.in": b"%d\n" % i for i in range(bench.scale(160, 8))})
    tiny = fresh_spool(bench, tiny_files(jobs := bench.scale(3000, 30)))
    config = bench.folder / "cluster.toml"
    remote = ("--config", str(config))
    with contextlib.ExitStack() as stack:
        address = stack.enter_context(server(bench)).address
        config.write_text(
            f'problems.nap.command = ["sleep", "0.2"]\ncluster.url = "nats://{address}"'
        )
        worker: b.Command = [b.SOLVERD, "worker", *remote, "--workers", "1"]

        stack.enter_context(b.running(worker, bench.folder, "ready"))
        alone = batch(naps, *remote)
        one_by_one = (partial(batch, tiny, *flags, "--workers", "1") for flags in ((), remote))
        here, there = bench.medians(3, *one_by_one)
        for _ in range(WORKERS - 1):
            stack.enter_context(b.running(worker, bench.folder, "ready"))
        together, flooded = bench.medians(
            3, partial(batch, naps, *remote), partial(batch, tiny, *remote)
        )

    b.ratio_heading()
    b.ratio(f"{WORKERS} workers on jobs that sleep 200 ms", "one worker", alone, together, 7)
    delay, spacing = (there - here) / jobs, flooded / jobs
    # Two cores finish a job of length t every t / 2, and the cluster one every
    # (t + delay) / WORKERS, or every `spacing` if that is longer.
    break_even = max(2 * spacing, 2 * delay / (WORKERS - 2))
    b.heading("The queue", "Measured")
    b.row("time that it adds to one job", b.brief(delay))
    b.row("time between results when it is kept full", b.brief(spacing))
    b.row(f"job length above which {WORKERS} workers beat two local cores", b.brief(break_even))
