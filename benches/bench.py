"""What every benchmark needs: the programs, their inputs, and fair timing."""

import contextlib
import ctypes
import os
import resource
import signal
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BASELINES = ROOT / "benches" / "baselines"
SOLVERD = Path(os.environ.get("SOLVERD", ROOT / "target" / "release" / "solverd"))
PROBLEMS = ("keys", "bincoin", "clubs")

Command = Sequence[str | Path]


@dataclass
class Bench:
    """One run of the benchmarks, with its scratch folder."""

    folder: Path
    quick: bool

    def scale(self, full: int, quick: int) -> int:
        return quick if self.quick else full

    def build_peers(self) -> None:
        for problem in PROBLEMS:
            source = BASELINES / f"{problem}.cpp"
            subprocess.run(["g++", "-O2", "-o", self.folder / problem, source], check=True)
        for program in ("sum", "lines", "launch", "spool", "generate"):
            source = BASELINES / f"{program}.c"
            subprocess.run(["gcc", "-O2", "-o", self.folder / program, source], check=True)
        os.environ["PEERS"] = str(self.folder)
        os.environ["XDG_CACHE_HOME"] = str(self.folder / "cache")

    def medians(self, rounds: int, *contenders: Callable[[], float]) -> list[float]:
        """Runs the contenders in turn, so that a slow spell of the machine hits them all."""
        times = [[run() for run in contenders] for _ in range(self.scale(rounds, 1))]
        return [statistics.median(column) for column in zip(*times, strict=True)]


def generate(problem: str, shape: str, size: int, seed: int = 1) -> bytes:
    flags = ["--seed", str(seed), "--size", str(size), "--shape", shape]
    command: Command = [SOLVERD, "generate", problem, *flags]
    return subprocess.run(command, check=True, capture_output=True).stdout


def keys_cases(shape: str, size: int, cases: int) -> bytes:
    return b"".join(generate("keys", shape, size, seed)[:-2] for seed in range(cases)) + b"0\n"


def timed(command: Command, cwd: Path, stdin: Path | None = None, stdout: str = "stdout") -> float:
    """The seconds from the start of `command` to its exit."""
    with (
        open(stdin or os.devnull, "rb") as source,
        open(cwd / stdout, "wb") as out,
        open(cwd / "stderr", "wb") as err,
    ):
        start = time.perf_counter()
        subprocess.run(command, cwd=cwd, stdin=source, stdout=out, stderr=err, check=True)
        return time.perf_counter() - start


def check(problem: str, source: Path, theirs: Path, ours: Path) -> None:
    """Fails unless the two answers are the same, or both right."""
    if theirs.read_bytes() != ours.read_bytes():
        command: Command = [SOLVERD, "check", "--problem", problem, source, theirs, ours]
        subprocess.run(command, check=True, capture_output=True)


@contextlib.contextmanager
def one_core() -> Iterator[None]:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


@contextlib.contextmanager
def running(command: Command, cwd: Path, ready: str) -> Iterator[tuple[int, Path]]:
    """Runs a server from the moment it says `ready`. Gives its process id and its log."""
    log = cwd / f"{time.monotonic_ns()}.log"
    with log.open("wb") as stderr:
        process = subprocess.Popen(command, cwd=cwd, stderr=stderr, start_new_session=True)
    try:
        wait_until(lambda: ready in log.read_text())
        yield process.pid, log
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def wait_until(condition: Callable[[], bool], pause: float = 0.01) -> None:
    deadline = time.monotonic() + 600
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("a program under test has stalled")
        time.sleep(pause)


def cpu_seconds(pid: int) -> float:
    """That of the process's own threads, without the programs that it has run."""
    clock = ctypes.c_int()
    ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock))
    return time.clock_gettime(clock.value)


def cpu_seconds_of_children() -> float:
    """That of all the programs that have been run and have ended."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def brief(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1e3:.3g} ms"


def heading(*columns: str) -> None:
    print()
    row(*columns)
    print("|---" * len(columns) + "|")


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def ratio_heading() -> None:
    heading("Work", "Against", "Theirs", "Ours", "Ratio", "Aim")


def ratio(work: str, peer: str, theirs: float, ours: float, aim: float | None = None) -> None:
    verdict = "" if aim is None else f"{aim:g}×" + (", short" if theirs / ours < aim else "")
    row(work, peer, brief(theirs), brief(ours), f"{theirs / ours:.1f}×", verdict)


def held_to(work: str, peer: str, theirs: float, ours: float, times: float) -> None:
    """A row whose aim is that we take no more than so many `times` as long as the peer."""
    aim = f"{1 / times:.2f}×" + (", short" if ours > theirs * times else "")
    row(work, peer, brief(theirs), brief(ours), f"{theirs / ours:.2f}×", aim)
