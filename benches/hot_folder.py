"""Judging in the hot folder, against compiling a solution and running its tests by hand."""

import ctypes
import itertools
import json

import bench as b
from folders import IN_MOVED_TO, drop, fresh_spool

TESTS = 20
CONFIG = 'watch.solutions = true\nproblems.sum.tests = "sum"\n'
SOLUTION = """#include <stdio.h>
int version = %d;
int main(void) {
    long a, b;
    return scanf("%%ld %%ld", &a, &b) != 2 || printf("%%ld\\n", a + b) < 0;
}
"""
BY_HAND = """gcc -O2 -o solution solution.c
for test in sum/*.in; do ./solution <"$test" | cmp - "${test%.in}.out"; done"""


def verdict_latency(bench: b.Bench) -> None:
    b.ratio_heading()
    root = fresh_spool(bench, {})
    (root / "config.toml").write_text(CONFIG)
    (root / "sum").mkdir()
    for test in range(TESTS):
        (root / "sum" / f"{test}.in").write_text(f"{test} 2\n")
        (root / "sum" / f"{test}.out").write_text(f"{test + 2}\n")
    libc = ctypes.CDLL(None)
    events = libc.inotify_init()
    libc.inotify_add_watch(events, bytes(root / "archive"), IN_MOVED_TO)
    # Each solution is another program, so that nothing comes from the cache.
    versions = itertools.count()

    def by_hand() -> float:
        (root / "solution.c").write_text(SOLUTION % next(versions))
        return b.timed(["sh", "-ec", BY_HAND], root)

    def dropped() -> float:
        version = next(versions)
        name = f"sum-{version}.c"
        seconds = drop(root, events, name, (SOLUTION % version).encode())
        verdict = json.loads((root / "outbox" / f"{name}.json").read_text())
        fresh = [test for test in verdict["tests"] if not test["reused"]]
        if verdict["verdict"] != "AC" or len(fresh) != TESTS:
            raise AssertionError("the solution was not run and accepted on every test")
        return seconds

    watch: b.Command = ["env", f"XDG_CACHE_HOME={root}", b.SOLVERD, "watch", "--root", "."]
    with b.running(watch, root, "ready"):
        theirs, ours = bench.medians(31, by_hand, dropped)
    work = f"drop of a C solution to its verdict on {TESTS} tests"
    b.ratio(work, "`gcc` and a shell loop", theirs, ours, 0.67)
