"""A problem package: verify against problemtools, and a second run against the first."""

import random
import tempfile
from pathlib import Path

import bench as b

READ = """#include <bits/stdc++.h>
int main() {
  int n; std::cin >> n;
  std::vector<long long> a(n);
  for (auto &x : a) std::cin >> x;
"""

# The problem is to count the different numbers in a list.
SOLUTIONS = {
    "accepted/set.cpp": "std::cout << std::set<long long>(a.begin(), a.end()).size();",
    "accepted/sort.cpp": "std::sort(a.begin(), a.end());"
    "std::cout << std::unique(a.begin(), a.end()) - a.begin();",
    "wrong_answer/unsorted.cpp": "std::cout << std::unique(a.begin(), a.end()) - a.begin();",
    "run_time_error/index.cpp": "std::cout << a.at(n);",
    "time_limit_exceeded/pairs.cpp": "volatile long long k = 0;"
    "for (auto x : a) k = std::count(a.begin(), a.end(), x);"
    "std::cout << std::set<long long>(a.begin(), a.end()).size();",
}
VALIDATOR = "std::string rest; return std::cin && n > 0 && !(std::cin >> rest) ? 42 : 43;"


def write_package(folder: Path, tests: int) -> None:
    files = {
        "problem.yaml": "name: Distinct\n",
        "problem_statement/problem.en.tex": "\\problemname{Distinct}\n",
        "input_validators/valid.cpp": f"{READ}{VALIDATOR}}}\n",
    }
    files |= {f"submissions/{name}": f"{READ}{body}}}\n" for name, body in SOLUTIONS.items()}
    for test in range(tests):
        size = 200_000 if test == tests - 1 else 10 + 100 * test
        numbers = random.Random(test).choices(range(size), k=size)
        name = f"data/{'secret' if test else 'sample'}/{test:03}"
        files[f"{name}.in"] = f"{size}\n{' '.join(map(str, numbers))}\n"
        files[f"{name}.ans"] = f"{len(set(numbers))}\n"
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def verifying(bench: b.Bench) -> None:
    package = bench.folder / "distinct"
    write_package(package, bench.scale(50, 3))
    caches: list[str] = []

    def warm() -> float:
        verify: b.Command = [b.SOLVERD, "verify", package, "--workers", "2"]
        return b.timed(["env", f"XDG_CACHE_HOME={caches[-1]}", *verify], bench.folder)

    def cold() -> float:
        caches.append(tempfile.mkdtemp(dir=bench.folder))
        return warm()

    def problemtools() -> float:
        return b.timed(["verifyproblem", package, "-p", "submissions", "-j", "2"], bench.folder)

    first, second, theirs = bench.medians(3, cold, warm, problemtools)
    b.ratio_heading()
    b.ratio("`verify`, cold", "`verifyproblem -p submissions -j 2`", theirs, first, 1)
    b.ratio("`verify`, with nothing changed", "`verify`, cold", first, second, 20)
