"""Runs solverd in turn with its peers, checks that they agree, and prints medians as ratios."""

import argparse
import os
import tempfile
from pathlib import Path

import bench as b
import building
import classes
import cluster
import cluster_judging
import compiling
import folders
import generating
import hot_folder
import judging
import languages
import solving
import verifying
import web

GROUPS = {
    "build": building.building,
    "cpp": solving.against_cpp,
    "tuned": solving.against_tuned_cpp,
    "libraries": solving.against_libraries,
    "hard": solving.hard_keys,
    "growth": solving.growth,
    "latency": folders.latency,
    "throughput": folders.throughput,
    "footprint": folders.footprint,
    "budget": folders.budget,
    "judge": judging.trivial_tests,
    "cache": judging.full_cache,
    "languages": languages.languages,
    "output": judging.large_output,
    "class": judging.large_class,
    "stress": judging.stress,
    "compile": compiling.compiling,
    "verify": verifying.verifying,
    "generate": generating.generating,
    "verdict": hot_folder.verdict_latency,
    "marks": classes.scale,
    "web": web.under_load,
    "cluster": cluster.scaling,
    "judges": cluster_judging.scaling,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="benches/run", description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(GROUPS))
    parser.add_argument("--quick", action="store_true", help="small inputs, to test the benchmark")
    args = parser.parse_args()
    if unknown := set(args.groups) - set(GROUPS):
        parser.error(f"no such group: {', '.join(unknown)}")

    cpu = Path("/proc/cpuinfo").read_text().partition("model name")[2].partition("\n")[0]
    print(f"{len(os.sched_getaffinity(0))} cores of{cpu.partition(':')[2]}")
    with tempfile.TemporaryDirectory(prefix="bench-", dir=b.ROOT / "target") as folder:
        bench = b.Bench(Path(folder), args.quick)
        bench.build_peers()
        for group in args.groups or GROUPS:
            GROUPS[group](bench)


if __name__ == "__main__":
    main()
