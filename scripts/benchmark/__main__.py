"""Runs the groups of measurements, prints them as a Markdown table, and fails if a target is missed."""

import argparse
import sys
import tempfile
from pathlib import Path

from groups import GROUPS, Bench


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/bench")
    for tool in ("--fwdcheck", "--released", "--icpx", "--llvm-bin"):
        parser.add_argument(tool, type=lambda path: Path(path).absolute(), required=True)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(GROUPS))
    args = parser.parse_args()
    if unknown := [name for name in args.groups if name not in GROUPS]:
        parser.error(f"unknown group {unknown[0]}; the groups are {', '.join(GROUPS)}")

    print("| figure | fwdcheck | peer | result | target | met |\n|---|---|---|---|---|---|")
    all_met = True
    for name in args.groups or GROUPS:
        with tempfile.TemporaryDirectory(prefix="fwdcheck-bench-") as folder:
            bench = Bench(args.fwdcheck, args.released, args.icpx, args.llvm_bin, Path(folder))
            for figure in GROUPS[name](bench):
                print(figure.row(), flush=True)
                all_met &= figure.is_met()
    return 0 if all_met else 1


sys.exit(main())
