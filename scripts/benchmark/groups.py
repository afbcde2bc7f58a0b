"""The measurements. Each group gets an empty folder."""

import json
import os
import re
import shlex
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import inputs
from measure import Command, Figure, Usage, faster, larger, memory, run_once, slower, usage_of

LIT_TESTS = 100
# "About ten times as long", with room for caches that a larger input no longer fits.
LINEAR = 15
FINDS_FAULTS = (1,)
SIZES = (1_000, 10_000)


def lit_steps() -> Iterator[inputs.Step]:
    """One GPU each: with two, the release picks the wrong bfloat16 library and the test fails."""
    return (inputs.step(2 * number, False) for number in range(LIT_TESTS))


@dataclass(frozen=True)
class Bench:
    fwdcheck: Path
    released: Path
    icpx: Path
    llvm_bin: Path
    folder: Path

    def best(
        self, command: Command, runs: int = 3, statuses: Sequence[int] = (0,), env: Mapping[str, str] | None = None
    ) -> float:
        environment = {"FWDCHECK_CACHE_DIR": str(self.folder / "cache"), **(env or {})}
        return min(run_once(command, self.folder, environment, statuses) for _ in range(runs))

    def ours(self, *args: str | Path, runs: int = 3, statuses: Sequence[int] = (0,)) -> float:
        return self.best([self.fwdcheck, *args], runs, statuses)

    def megabytes(self, *args: str | Path, statuses: Sequence[int] = (0,)) -> float:
        """Through GNU time, since a child of Python starts with Python's own peak."""
        report = self.folder / "peak"
        self.best(["time", "--quiet", "-f", "%M", "-o", report, self.fwdcheck, *args], 1, statuses)
        return int(report.read_text()) / 1024

    def instructions(self, *args: str | Path) -> int:
        report = self.folder / "callgrind"
        self.best(["valgrind", "--tool=callgrind", f"--callgrind-out-file={report}", self.fwdcheck, *args], 1)
        return int(re.findall(r"^summary: (\d+)", report.read_text(), re.MULTILINE)[0])

    def judged_run(self, *args: str | Path) -> tuple[int, Usage]:
        """A case that is not judged takes no time, so it does not count."""
        results = self.folder / "results.jsonl"
        usage = usage_of([self.fwdcheck, "run", "--format", "json", *args], self.folder, results)
        statuses = [json.loads(line)["status"] for line in results.read_text().splitlines()]
        return len(statuses) - statuses.count("unsupported"), usage

    def lit_seconds(self, runs: int = 3) -> float:
        """Writes tests of one `icpx -### | FileCheck` each into `tests`, and times lit on them."""
        scenarios = inputs.write_scenarios(self.folder / "lit.jsonl", lit_steps())
        self.ours("export", "--scenarios", scenarios, "--output", "tests", runs=1)
        inputs.write_lit_config(self.folder / "tests", self.icpx, self.llvm_bin)
        return self.best([self.llvm_bin / "lit", "-j1", "-q", "tests"], runs)


def suite(bench: Bench) -> Iterator[Figure]:
    # In turns, as a shared machine's speed drifts by more than the margin.
    turns = [(bench.lit_seconds(runs=1), bench.ours("run", "-j1", "--format", "json", runs=10)) for _ in range(5)]
    peer, seconds = min(lit for lit, _ in turns) / LIT_TESTS, min(ours for _, ours in turns)
    name = "Built-in suite as JSON on one worker, a case; against lit, FileCheck and `icpx -###`"
    yield faster(name, seconds / bench.judged_run()[0], peer, 800)
    yield memory("Built-in suite, all workers", bench.megabytes("run"), 200)


def lit(bench: Bench) -> Iterator[Figure]:
    peer = bench.lit_seconds()
    ours = bench.ours("run", "-j1", "--no-cache", "--toolchain", bench.icpx, "tests")
    yield faster(f"{LIT_TESTS} lit tests on the real compiler, uncached; against lit", ours, peer, 1.2)
    (bench.folder / "a.cpp").touch()
    script = " && ".join(shlex.join([str(bench.icpx), "-###", *step]) for step in lit_steps())
    alone = bench.best(["sh", "-c", f"({script}) 2>/dev/null"])
    yield slower("The same; against their `icpx -###` alone, with its output thrown away", ours, alone, 1.1)


def real(bench: Bench) -> Iterator[Figure]:
    steps = [inputs.step(number, True) for number in range(20)]
    scenarios = inputs.write_scenarios(bench.folder / "new.jsonl", steps)
    (bench.folder / "a.cpp").write_text("int main() {}\n")
    inputs.write_ocloc_stand_in(bench.folder)
    script = " && ".join(shlex.join([str(bench.icpx), *step]) for step in steps)
    peer = bench.best(["sh", "-c", script], runs=1, env={"PATH": f"{bench.folder}{os.pathsep}{os.environ['PATH']}"})
    trace: Command = ("trace", "-j1", "--toolchain", bench.icpx, "--scenarios", scenarios)
    uncached = bench.ours(*trace, "--no-cache", runs=2)
    yield faster(
        "A real trace of the new offload model; against a plain compile and link",
        uncached / len(steps),
        peer / len(steps),
        2,
    )
    yield faster("The same traces from the cache; against uncached", bench.ours(*trace, runs=4), uncached, 20)


def gate(bench: Bench) -> Iterator[Figure]:
    lit_case = bench.lit_seconds() / LIT_TESTS
    _, ours = bench.judged_run("--no-cache", "--toolchain", bench.icpx)
    name = "CPU time of the uncached gate on the real compiler; against a lit case"
    yield slower(name, ours.tools + ours.own, lit_case, 3_460)
    share = 100 * ours.tools / (ours.tools + ours.own)
    yield Figure("Share of that gate's CPU time that the tools take", "", "", share, "%", 90, is_minimum=True)
    busy = 100 * (ours.tools + ours.own) / ours.wall / len(os.sched_getaffinity(0))
    yield Figure("Share of that gate's time that the cores are busy", "", "", busy, "%", 90, is_minimum=True)


def fuzz(bench: Bench) -> Iterator[Figure]:
    cases, cores = 200_000, len(os.sched_getaffinity(0))
    reference, release = (
        bench.ours("fuzz", "-j1", "--toolchain", toolchain, "--cases", str(cases), runs=2, statuses=statuses)
        for toolchain, statuses in (("reference", (0,)), ("oneapi-2025.3", FINDS_FAULTS))
    )
    yield faster("`fuzz` on `oneapi-2025.3`; against `reference`", release, reference, 0.8)
    few, many = (bench.instructions("fuzz", "-j1", "--cases", str(count)) for count in (1_000, 5_000))
    yield Figure(
        "A case of `fuzz` on `reference`", "", "", (many - few) / 4_000, " instructions", 110_000, is_minimum=False
    )
    parallel = bench.ours("fuzz", f"-j{cores}", "--cases", str(cases), runs=1)
    yield faster(f"`fuzz -j{cores}`; against `-j1`", parallel, reference, 0.75 * cores)


def filecheck(bench: Bench) -> Iterator[Figure]:
    for name, size, runs in (("10 KB", 10_000, 30), ("10 MB", 10_000_000, 3)):
        text, checks = inputs.write_filecheck_pair(bench.folder, size)
        peer = bench.best([bench.llvm_bin / "FileCheck", checks, "--input-file", text], runs)
        yield faster(
            f"`filecheck` on {name}; against LLVM's",
            bench.ours("filecheck", checks, "--input-file", text, runs=runs),
            peer,
            1,
        )


def scaling(bench: Bench) -> Iterator[Figure]:
    bench.ours("init", "one", runs=1)
    for copy in range(10):
        shutil.copytree(bench.folder / "one/cases", bench.folder / f"ten/cases/copy{copy}")
    bench.ours("run", "--update", "ten/cases", runs=1)
    small, large = (bench.ours("run", "-j1", f"{name}/cases") for name in ("one", "ten"))
    yield slower("Ten times the cases", large, small, LINEAR)
    yield memory("Ten times the cases", bench.megabytes("run", "-j1", "ten/cases"), 200)

    def check(steps: Iterator[inputs.Step]) -> float:
        return bench.ours(
            *("check", "-j1", "--toolchain", "reference", "--format", "json", "--scenarios"),
            inputs.write_scenarios(bench.folder / "s.jsonl", steps),
        )

    many, few = (check(inputs.step(number, True) for number in range(count)) for count in (50_000, 5_000))
    yield slower("`check` on 50,000 scenarios; against 5,000", many, few, LINEAR)
    many, few = (check(inputs.step(1, True, options) for _ in range(10)) for options in (10_000, 1_000))
    yield slower("`check` with 10,000 options a line; against 1,000", many, few, LINEAR)
    for shape, objects in (("one link", 10_000), ("a link for each object", 1)):
        builds = (inputs.write_long_scenario(bench.folder / f"{count}.jsonl", count, objects) for count in SIZES)
        few, many = (bench.ours("check", "-j1", "--scenarios", it, statuses=(0, 1)) for it in builds)
        yield slower(f"`check` with 10,000 steps and {shape}; against 1,000", many, few, LINEAR)


def audit(bench: Bench) -> Iterator[Figure]:
    logs = [inputs.write_build_log(bench.folder / f"{count}.log", count) for count in (10_000, 100_000)]
    small, large = (bench.ours("audit", log, statuses=(0, 1)) for log in logs)
    peer = bench.best(["grep", "-c", "fsycl", logs[1]], runs=5)
    yield slower("`audit` on a log of 100,000 commands; against `grep -c`", large, peer, 100)
    yield slower("The same; against 10,000 commands", large, small, LINEAR)
    released = bench.best([bench.released, "audit", logs[1]], statuses=(0, 1))
    yield slower("The same; against the last release", large, released, 1.2)
    yield memory("`audit` on 100,000 commands", bench.megabytes("audit", logs[1], statuses=(0, 1)), 300)
    logs = [inputs.write_shared_library_log(bench.folder / f"{count}.log", count) for count in SIZES]
    few, many = (bench.ours("audit", "-j1", log, statuses=(0, 1)) for log in logs)
    yield slower("`audit` on 10,000 programs that link one library of 10,000 objects; against 1,000", many, few, LINEAR)


def inspect(bench: Bench) -> Iterator[Figure]:
    def measure(images: int, image_bytes: int, compressed: bool) -> tuple[float, float, float, str]:
        library = inputs.write_library(bench.folder, images, image_bytes, compressed)
        name = f"a library of {library.stat().st_size / 1e6:.0f} MB with {images:,} {'compressed ' * compressed}images"
        args: Command = ("inspect", library, "--expect-device", "pvc")
        times = bench.ours(*args, runs=5), bench.best([bench.released, *args], 5), bench.best(["strings", library])
        library.unlink()
        return *times, name

    large, released, peer, name = measure(10_000, 19_000, False)
    yield slower(f"`inspect` on {name}; against `strings`", large, peer, 1)
    yield slower("The same; against the last release", large, released, 1.3)
    packed, _, peer, name = measure(10_000, 170_000, True)
    yield slower(f"`inspect` on {name}; against `strings`", packed, peer, 1)
    libraries = (inputs.write_library(bench.folder, 20, size, False) for size in (100_000, 10_000_000))
    small, large = (bench.megabytes("inspect", library) for library in libraries)
    yield larger("Memory of `inspect` with images of 10 MB; against 100 kB", large, small, 1.2)
    content = inputs.write_library(bench.folder, 1, 300, False).read_bytes()
    for count in SIZES:
        (bench.folder / str(count)).mkdir()
        for number in range(count):
            (bench.folder / f"{count}/lib{number}.so").write_bytes(content)
    few, many = (bench.ours("inspect", str(count), "--against", str(count)) for count in SIZES)
    yield slower("`inspect --against` with 10,000 files; against 1,000", many, few, LINEAR)


GROUPS: dict[str, Callable[[Bench], Iterator[Figure]]] = {
    group.__name__: group for group in (suite, lit, real, gate, fuzz, filecheck, scaling, audit, inspect)
}
