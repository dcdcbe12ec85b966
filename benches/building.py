"""What it takes to build a fresh clone, against the last release."""

import subprocess
import tempfile
from pathlib import Path

import bench as b

RELEASE = "2938d6b"


def cpu_time_to_build(bench: b.Bench, revision: str, *flags: str) -> float:
    """A quick run has no history and no time, so it only fetches today's dependencies."""
    clone = Path(tempfile.mkdtemp(dir=bench.folder))
    archive = subprocess.check_output(
        ["git", "archive", "HEAD" if bench.quick else revision], cwd=b.ROOT
    )
    subprocess.run(["tar", "-x"], input=archive, cwd=clone, check=True)
    command = ["fetch"] if bench.quick else ["build", *flags]
    before = b.cpu_seconds_of_children()
    b.timed(["cargo", *command, "--locked"], clone)
    return b.cpu_seconds_of_children() - before


def building(bench: b.Bench) -> None:
    b.ratio_heading()
    theirs, peer = cpu_time_to_build(bench, RELEASE, "--release"), "0.1.0 with `--release`"
    first = cpu_time_to_build(bench, "HEAD")
    b.ratio("CPU time to build the README's first command", peer, theirs, first, 1.5)
    b.ratio(
        "the same with `--release`", peer, theirs, cpu_time_to_build(bench, "HEAD", "--release")
    )
