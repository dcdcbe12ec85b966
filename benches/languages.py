"""A class's solutions in Python, Java and Go, against shell loops that have no limits."""

import itertools
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import bench as b
from judging import sums

PYTHON = """PUPIL = %d
a, b = map(int, input().split())
print(a + b)
"""
JAVA = """import java.util.Scanner;

public class Main {
    static final int PUPIL = %d;

    public static void main(String[] arguments) {
        Scanner input = new Scanner(System.in);
        System.out.println(input.nextLong() + input.nextLong());
    }
}
"""
GO = """package main

import (
	"bufio"
	"fmt"
	"os"
)

const pupil = %d

func main() {
	var a, b int64
	fmt.Fscan(bufio.NewReader(os.Stdin), &a, &b)
	fmt.Println(a + b)
}
"""

# These run in the folder of one solution.
LOOP = 'for test in ../../tests/*.in; do %s <"$test" >output; cmp output "${test%%.in}.out"; done'

PUPILS = itertools.count()


def new_class(root: Path, file: str, source: str, size: int) -> list[Path]:
    """No two solutions are equal, so nothing about them is in a cache."""
    folder = Path(tempfile.mkdtemp(dir=root))
    for pupil in itertools.islice(PUPILS, size):
        (folder / f"pupil{pupil}").mkdir()
        (folder / f"pupil{pupil}" / file).write_text(source % pupil)
    return sorted(folder.iterdir())


def by_hand(root: Path, file: str, source: str, size: int, script: str) -> float:
    folders = new_class(root, file, source, size)
    (root / "folders").write_text("".join(f"{folder}\0" for folder in folders))
    command = ["xargs", "-0", "-P2", "-n1", "sh", "-ec", f'cd "$0"; {script}']
    return b.timed(command, root, root / "folders")


def judge(root: Path, file: str, source: str, size: int) -> float:
    """It fails unless every solution is accepted."""
    files = [folder / file for folder in new_class(root, file, source, size)]
    out = tempfile.mkdtemp(dir=root)
    flags = ["--tests", "tests", "--workers", "2", "--out", out]
    return b.timed([b.SOLVERD, "judge", *files, *flags], root)


def languages(bench: b.Bench) -> None:
    b.ratio_heading()
    tests = bench.scale(20, 2)
    root = sums(bench, tests)
    # Both sides get the same interpreter, and no version manager's shim.
    where = ["python3", "-c", "import sys; print(sys.executable)"]
    python = subprocess.check_output(where, text=True).strip()
    for name, file, source, size, script, aim in (
        ("Python", "sum.py", PYTHON, bench.scale(20, 2), LOOP % f"{python} sum.py", 1),
        ("Java", "Main.java", JAVA, bench.scale(8, 1), "javac *.java;" + LOOP % "java Main", 1.2),
    ):
        work = (root, file, source, size)
        theirs, ours = bench.medians(3, partial(by_hand, *work, script), partial(judge, *work))
        peer = "a loop under `xargs -P2`"
        b.ratio(f"{size} {name} solutions on {tests} tests", peer, theirs, ours, aim)
    go(bench)


def go(bench: b.Bench) -> None:
    """Since Go 1.20, a build with an empty cache compiles the standard library too."""
    work = (sums(bench, 1), "sum.go", GO, 1)
    contenders = partial(by_hand, *work, "go build sum.go"), partial(judge, *work)
    version = subprocess.check_output(["go", "env", "GOVERSION"], text=True).strip()[2:]
    b.ratio(f"the first solution in Go {version}", "`go build`", *bench.medians(1, *contenders))
    theirs, ours = bench.medians(9, *contenders)
    b.held_to("each further one", "`go build` with its cache warm", theirs, ours, 2)
