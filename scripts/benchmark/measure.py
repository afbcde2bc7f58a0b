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
        result = f"{self.result:,.0f}" if self.result >= 100 else f"{self.result:.1f}"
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
