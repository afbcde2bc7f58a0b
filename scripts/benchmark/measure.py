"""Timing a command, and a figure with its target."""

import os
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]


def run_once(command: Command, folder: Path, env: Mapping[str, str], statuses: Sequence[int]) -> float:
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        child = subprocess.run(
            command, cwd=folder, env={**os.environ, **env}, stdout=output, stderr=output, check=False
        )
        seconds = time.perf_counter() - start
        # A command that stops early would look fast.
        if child.returncode not in statuses:
            output.seek(0)
            raise SystemExit(
                f"{command} ended with {child.returncode}:\n{output.read()[-2000:].decode(errors='replace')}"
            )
    return seconds


@dataclass(frozen=True)
class Usage:
    """In seconds: the wall time, the CPU time of a program itself, and that of all which it starts."""

    wall: float
    own: float
    tools: float


def usage_of(command: Command, folder: Path, output: Path) -> Usage:
    with output.open("w") as file, tempfile.TemporaryFile() as remarks:
        start = time.perf_counter()
        child = subprocess.Popen(command, cwd=folder, stdout=file, stderr=remarks)
        # Once it is reaped, its own time and its children's are one figure.
        os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
        wall = time.perf_counter() - start
    fields = Path(f"/proc/{child.pid}/stat").read_text().rpartition(")")[2].split()
    user, system, tools_user, tools_system = (int(ticks) / os.sysconf("SC_CLK_TCK") for ticks in fields[11:15])
    if child.wait() != 0:
        raise SystemExit(f"{command} ended with {child.returncode}")
    return Usage(wall, user + system, tools_user + tools_system)


def duration(seconds: float) -> str:
    for unit, scale in (("s", 1), ("ms", 1e3)):
        if seconds * scale >= 1:
            return f"{seconds * scale:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"


@dataclass(frozen=True)
class Figure:
    name: str
    ours: str
    peer: str
    result: float
    unit: str
    target: float
    is_minimum: bool

    def is_met(self) -> bool:
        return self.result >= self.target if self.is_minimum else self.result <= self.target

    def row(self) -> str:
        result = f"{self.result:,.0f}" if self.result >= 100 else f"{self.result:.3g}"
        target = f"{'≥' if self.is_minimum else '≤'} {self.target:,g}"
        return f"| {self.name} | {self.ours} | {self.peer} | {result}{self.unit} | {target} | {'yes' if self.is_met() else 'NO'} |"


def faster(name: str, ours: float, peer: float, target: float) -> Figure:
    return Figure(name, duration(ours), duration(peer), peer / ours, "× as fast", target, is_minimum=True)


def slower(name: str, ours: float, peer: float, target: float) -> Figure:
    return Figure(name, duration(ours), duration(peer), ours / peer, "× as long", target, is_minimum=False)


def memory(name: str, megabytes: float, target: float) -> Figure:
    return Figure(name, "", "", megabytes, " MB", target, is_minimum=False)


def larger(name: str, ours: float, peer: float, target: float) -> Figure:
    sizes = (f"{ours:.0f} MB", f"{peer:.0f} MB")
    return Figure(name, *sizes, ours / peer, "× as much", target, is_minimum=False)
