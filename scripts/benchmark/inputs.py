"""Generated inputs of a given size."""

import json
import random
import struct
import subprocess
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


def write_long_scenario(path: Path, count: int, objects_a_link: int) -> Path:
    """One build of about `count` steps in the new model."""
    flags = ["-fsycl", "--offload-new-driver", "-fsycl-targets=spir64_gen", "-Xs", "-device pvc -options -DA"]
    steps: list[Step] = []
    while len(steps) < count:
        names = [f"k{len(steps) + number}" for number in range(min(objects_a_link, count))]
        steps += [[*flags, "-c", f"{name}.cpp", "-o", f"{name}.o"] for name in names]
        steps.append([*flags, *(f"{name}.o" for name in names), "-lm", "-o", names[0]])
    path.write_text(json.dumps({"id": "long", "steps": steps}))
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


def write_shared_library_log(path: Path, count: int) -> Path:
    """A static library of `count` objects, and as many programs that link it."""
    compiler = "icpx -fsycl -fsycl-targets=intel_gpu_pvc"
    lines = [f"{compiler} -c k{number}.cpp -o k{number}.o" for number in range(count)]
    lines.append("ar rcs libk.a " + " ".join(f"k{number}.o" for number in range(count)))
    for number in range(count):
        lines += [f"icpx -c m{number}.cpp -o m{number}.o", f"{compiler} m{number}.o libk.a -o t{number}"]
    path.write_text("\n".join(lines) + "\n")
    return path


def write_library(folder: Path, images: int, image_bytes: int, compressed: bool) -> Path:
    """A shared library as DPC++ links one: each image a zebin for PVC with three kernels, and a descriptor."""
    kernels = [f"_ZTSN6kernel4GemmILi{number}EfEE" for number in range(3)]
    # Bytes of a small alphabet pack about as well as GPU code does.
    alphabet = bytes(range(0, 256, 32)) * 2 + bytes(240)
    (folder / "isa").write_bytes(random.Random(1).randbytes(image_bytes // 3).translate(alphabet[:64] * 4))
    zebin = '.section .ze_info\n.byte 0\n.section .misc.buildOptions\n.ascii "-DA"\n'
    zebin += '.section .note.intelgt.compat,"",@note\n.balign 4\n.long 8,4,6\n.asciz "IntelGT"\n.long 51314695\n'
    zebin += "".join(f'.section .text.{kernel}\n.incbin "isa"\n' for kernel in kernels)
    (folder / "zebin.s").write_text(zebin)
    subprocess.check_call(["cc", "-c", "zebin.s"], cwd=folder)
    template = bytearray((folder / "zebin.o").read_bytes())
    struct.pack_into("<H", template, 18, 205)

    with (folder / "library.s").open("w") as source:
        source.write('.section .note.GNU-stack,"",@progbits\n.section .rodata\n')
        source.write('target: .asciz "spir64_gen"\nnone: .byte 0\n')
        for n in range(images):
            namespace = f"k{n:05}"
            (folder / f"{n}.image").write_bytes(template.replace(b"kernel", namespace.encode()))
            names = [kernel.replace("kernel", namespace) for kernel in kernels]
            source.write(
                ".section .rodata\n"
                + "".join(f'{name}: .asciz "{name}"\n' for name in names)
                + f'.section __CLANG_OFFLOAD_BUNDLE__sycl-spir64_gen,"a"\n'
                f'code{n}: .incbin "{n}.image{".zst" * compressed}"\nend{n}:\n'
                f'.section .tgtimg,"aw"\n.quad code{n},end{n}-code{n}\n'
                f'.section .data.rel.ro,"aw"\nentries{n}:\n'
                + "".join(f".quad 0,{name},0,0\n" for name in names)
                + f"image{n}: .quad 0x40003,target,none,none,code{n},end{n},entries{n},image{n},0,0\n"
            )
    if compressed:
        subprocess.check_call(["zstd", "-q", "-f", "--rm", *(f"{n}.image" for n in range(images))], cwd=folder)
    library = folder / f"lib{images}x{image_bytes}{'z' * compressed}.so"
    subprocess.check_call(["cc", "-shared", "-s", "library.s", "-o", library], cwd=folder)
    for image in folder.glob("*.image*"):
        image.unlink()
    return library
