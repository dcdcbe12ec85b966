"""A class's solutions in C++: the whole of `judge` against only compiling them."""

import itertools
import random
import tempfile
from functools import partial
from pathlib import Path

import bench as b
import contest

# The flags are solverd's own.
COMPILE = ["g++", "-std=gnu++2a", "-O2", "-DONLINE_JUDGE", "-pthread"]

# Right solutions to one problem, each of which begins with `bits/stdc++.h`.
MODELS = ["routes/submissions/accepted/heap.cpp", "routes/submissions/accepted/set.cpp"]


def compiling(bench: b.Bench) -> None:
    root, size = Path(tempfile.mkdtemp(dir=bench.folder)), bench.scale(20, 2)
    (root / "tests").mkdir()
    tests = itertools.islice(contest.routes(random.Random(0), 1), 10)
    for number, (_, question, answer) in enumerate(tests):
        (root / "tests" / f"{number}.in").write_text(question)
        (root / "tests" / f"{number}.ans").write_text(f"{answer}\n")
    pupils = itertools.count()
    caches: list[str] = []

    def new_class(size: int) -> list[Path]:
        """No two solutions are equal, since those would be compiled only once."""
        folder = Path(tempfile.mkdtemp(dir=root))
        for model, pupil in zip(itertools.cycle(MODELS), itertools.islice(pupils, size)):
            source = (contest.SOURCES / model).read_text()
            (folder / f"{pupil}.cpp").write_text(f"{source}int pupil = {pupil};\n")
        return sorted(folder.iterdir())

    def by_hand(size: int) -> float:
        (root / "sources").write_text("".join(f"{path}\0" for path in new_class(size)))
        command = ["xargs", "-0", "-P2", "-I{}", *COMPILE, "-o", "{}.out", "{}"]
        return b.timed(command, root, root / "sources")

    def warm(size: int) -> float:
        command: b.Command = [b.SOLVERD, "judge", *new_class(size), "--tests", "tests"]
        return b.timed(["env", f"XDG_CACHE_HOME={caches[-1]}", *command, "--workers", "2"], root)

    def cold(size: int) -> float:
        caches.append(tempfile.mkdtemp(dir=root))
        return warm(size)

    b.ratio_heading()
    theirs, first, second = bench.medians(1, *(partial(it, size) for it in (by_hand, cold, warm)))
    peer = "only compiling them, with `xargs -P2`"
    b.ratio(f"{size} solutions with `bits/stdc++.h`, cold", peer, theirs, first, 1.5)
    b.ratio(f"{size} others, with the header precompiled", peer, theirs, second, 3)
    theirs, ours = bench.medians(3, partial(by_hand, 1), partial(cold, 1))
    b.ratio("one such solution, cold", "only compiling it", theirs, ours)
