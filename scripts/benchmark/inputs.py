"""Generated inputs of a given size."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

Step = list[str]

GPUS = ("pvc", "dg1", "acm_g10", "bmg_g21", "tgllp", "lnl_m")


def step(number: int, new_model: bool, options: int = 2) -> Step:
    """A compile and link for one or two GPUs; no two numbers give the same line."""
    gpus = [GPUS[(number + offset) % len(GPUS)] for offset in range(1 + number % 2)]
    flags = ["-fsycl", "-fsycl-targets=" + ",".join(f"intel_gpu_{gpu}" for gpu in gpus)]
    for index in range(options):
        flags += [f"-Xsycl-target-backend=intel_gpu_{gpus[index % len(gpus)]}", f"-options -DM{number}_{index}"]
    return flags + ["--offload-new-driver"] * new_model + ["a.cpp"]


def write_scenarios(path: Path, steps: Iterable[Sequence[str]]) -> Path:
    with path.open("w") as file:
        file.writelines(json.dumps({"id": f"s{index}", "steps": [one]}) + "\n" for index, one in enumerate(steps))
    return path


def write_lit_config(folder: Path, icpx: Path, llvm_bin: Path) -> None:
    (folder / "lit.cfg").write_text(
        "import os, lit.formats\n"
        "config.name = 'bench'\n"
        "config.suffixes = ['.cpp']\n"
        "config.test_format = lit.formats.ShTest()\n"
        f"config.substitutions.append(('%clangxx', {str(icpx)!r}))\n"
        f"config.environment['PATH'] = {str(llvm_bin)!r} + os.pathsep + config.environment['PATH']\n"
    )


def write_ocloc_stand_in(folder: Path) -> None:
    script = folder / "ocloc"
    script.write_text('#!/bin/sh\nwhile [ $# -gt 0 ]; do [ "$1" = -output ] && echo code >"$2"; shift; done\n')
    script.chmod(0o755)


def write_filecheck_pair(folder: Path, size: int) -> tuple[Path, Path]:
    """About `size` bytes like a driver's output, and checks of every usual kind for one command in ten."""
    text, checks = folder / f"{size}.txt", folder / f"{size}.check"
    with text.open("w") as lines, checks.open("w") as directives:
        for number in range(size // 200):
            gpu = GPUS[number % len(GPUS)]
            lines.write(
                f' "/opt/bin/llvm-spirv" "-o" "/tmp/a-{number}.spv" "-spirv-max-version=1.5" "/tmp/a-{number}.bc"\n'
            )
            lines.write(
                f' "/usr/bin/ocloc" "-file" "/tmp/a-{number}.spv" "-spirv_input" "-device" "{gpu}" "-options" "-DM{number}"\n'
            )
            if number % 10 == 0:
                directives.write(
                    'CHECK: "-o" "[[SPV:/tmp/a-[0-9]*0\\.spv]]"\n'
                    f'CHECK-NEXT: ocloc{{{{.*}}}} "-file" "[[SPV]]" {{{{.*}}}}"-device" "{gpu}"\n'
                    f'CHECK-SAME: "-DM{number}"\nCHECK-NOT: error:\n'
                )
    return text, checks


def write_build_log(path: Path, commands: int) -> Path:
    """`ninja -v` for libraries of 99 objects each, in 24 flag sets."""
    with path.open("w") as log:
        for library in range(commands // 100):
            flags = f'-fsycl -O{library % 4} -fsycl-targets=spir64_gen -Xs "-device {GPUS[library // 4 % len(GPUS)]}"'
            objects = [f"lib{library}/CMakeFiles/lib{library}.dir/src/kernel_{number}.cpp.o" for number in range(99)]
            for number, output in enumerate(objects):
                log.write(
                    f"[{library * 100 + number + 1}/{commands}] /opt/intel/bin/icpx -DNDEBUG -Dlib{library}_EXPORTS"
                    f" -I/src/project/include -I/src/project/lib{library} -isystem /opt/intel/include -std=c++17 -fPIC -Wall {flags}"
                    f" -MD -MT {output} -MF {output}.d -o {output} -c /src/project/lib{library}/src/kernel_{number}.cpp\n"
                )
            log.write(
                f"[{library * 100 + 100}/{commands}] : && /opt/intel/bin/icpx -fPIC {flags} -shared"
                f" -o lib{library}/lib{library}.so {' '.join(objects)} && :\n"
            )
    return path
