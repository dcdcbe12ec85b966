"""Problem packages: verify against problemtools, and a second run against the first."""

import tempfile
from functools import partial
from pathlib import Path

import bench as b
import contest

PEER = "`verifyproblem -p submissions -j 2`"


def verifying(bench: b.Bench) -> None:
    """Either tool fails unless each solution gets the verdict that its folder says."""
    packages = [contest.write(name, bench) for name in contest.TESTS]

    def verify(cache: str, *paths: Path) -> float:
        command: b.Command = [b.SOLVERD, "verify", *paths, "--workers", "2"]
        return b.timed(["env", f"XDG_CACHE_HOME={cache}", *command], bench.folder)

    b.ratio_heading()
    in_all = 0.0
    for package in packages:
        theirs = b.timed(["verifyproblem", package, "-p", "submissions", "-j", "2"], bench.folder)
        in_all += theirs
        if not bench.quick:
            ours = verify(tempfile.mkdtemp(dir=bench.folder), package)
            b.ratio(f"`verify` on {package.name} alone, cold", PEER, theirs, ours, 2)

    together = partial(verify, tempfile.mkdtemp(dir=bench.folder), *packages)
    first = together()
    b.ratio("`verify` on the three, cold", "the sum of those three runs", in_all, first, 2)
    [again] = bench.medians(5, together)
    b.ratio("the same again, with nothing changed", "its first run", first, again, 20)
