"""Judging on workers over loopback: how it scales, what crosses, and what a result costs."""

import contextlib
import http.client
import json
import random
import tempfile
from pathlib import Path

import bench as b
from cluster import WORKERS, Server, server

SOLUTION = """#include <stdio.h>
#include <unistd.h>
int main(void) { // number %d
    long a, b;
    if (scanf("%%ld %%ld", &a, &b) != 2) return 1;
    usleep(%d);
    printf("%%ld\\n", a + b);
}
"""
LARGE_TEST = 1 << 20


def contest(bench: b.Bench, solutions: int, tests: int, nap: float = 0, padding: int = 0) -> Path:
    root = Path(tempfile.mkdtemp(dir=bench.folder))
    for folder in ("class", "sum"):
        (root / folder).mkdir()
    for number in range(solutions):
        (root / "class" / f"{number}.c").write_text(SOLUTION % (number, nap * 1e6))
    for number in range(tests):
        rest = random.Random(number).randbytes(padding // 2).hex()
        (root / "sum" / f"{number}.in").write_text(f"{number} 1\n{rest}")
        (root / "sum" / f"{number}.ans").write_text(f"{number + 1}\n")
    return root


def judge(root: Path, config: Path) -> float:
    flags: b.Command = ["--tests", "sum", "--force", "--config", config]
    return b.timed([b.SOLVERD, "judge", "class", *flags], root)


def bytes_received(nats: Server) -> int:
    with contextlib.closing(http.client.HTTPConnection(nats.monitor)) as connection:
        connection.request("GET", "/varz")
        return int(json.load(connection.getresponse())["in_bytes"])


def scaling(bench: b.Bench) -> None:
    naps = {
        "16 solutions on 20 tests": contest(bench, bench.scale(16, 2), bench.scale(20, 2), 0.2),
        "1 solution on 240 tests": contest(bench, 1, bench.scale(240, 4), 0.2),
    }
    large_tests = bench.scale(20, 2)
    large = contest(bench, bench.scale(32, 2), large_tests, padding=LARGE_TEST)
    solutions, tests = bench.scale(16, 2), bench.scale(500, 5)
    tiny = contest(bench, solutions, tests)
    config = bench.folder / "judges.toml"
    with contextlib.ExitStack() as stack:
        nats = stack.enter_context(server(bench))
        config.write_text(f'[cluster]\nurl = "nats://{nats.address}"\nsolutions = true')

        def start_worker() -> None:
            cache = f"XDG_CACHE_HOME={tempfile.mkdtemp(dir=bench.folder)}"
            worker: b.Command = [b.SOLVERD, "worker", "--config", config, "--workers", "1"]
            stack.enter_context(b.running(["env", cache, *worker], bench.folder, "ready"))

        start_worker()
        alone = {name: judge(root, config) for name, root in naps.items()}
        for _ in range(WORKERS - 1):
            start_worker()
        together = {name: judge(root, config) for name, root in naps.items()}

        before = bytes_received(nats)
        judge(large, config)
        uploads = (bytes_received(nats) - before) / (large_tests * LARGE_TEST)

        judge(tiny, config)
        of_sender, of_server = -b.cpu_seconds_of_children(), -b.cpu_seconds(nats.pid)
        judge(tiny, config)
        of_sender, of_server = (
            of_sender + b.cpu_seconds_of_children(),
            of_server + b.cpu_seconds(nats.pid),
        )

    b.ratio_heading()
    for name in naps:
        work = f"{WORKERS} workers, {name} that sleep 200 ms"
        b.ratio(work, "one worker", alone[name], together[name], 7)
    b.heading("Judging on a cluster", "Measured")
    b.row("all bytes that the server receives, over those of the tests", f"{uploads:.3f}")
    b.row("the sender's CPU time for each result", b.brief(of_sender / (solutions * tests)))
    b.row("the server's CPU time for each result", b.brief(of_server / (solutions * tests)))
