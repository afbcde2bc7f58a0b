#!/bin/bash
# The new offload model of intel/llvm in 2026, as its sources and driver tests describe it. It is the
# tool that it is named after, and an object is a list of its images.
bin=${0%/*}
libraries=$bin/../lib/dpcpp-7/sycl

print_job() {
    printf ' "%s"' "$@" >&2
    echo >&2
}

# Sets `triple`, `arch`, `macros` and `bfloat16` for the target $1.
read_target() {
    triple=spir64_gen-unknown-unknown arch=${1#*_gpu_} macros=("-D__SYCL_TARGET_${1^^}__") bfloat16=''
    case $1 in
    intel_gpu_pvc | intel_gpu_acm_* | intel_gpu_bmg_*) bfloat16=native ;;
    intel_gpu_*) bfloat16=fallback ;;
    amd_gpu_gfx900) triple=amdgpu9.00-amd-amdhsa ;;
    *) triple=$1-unknown-unknown arch=generic macros=() ;;
    esac
}

compile() {
    local images=() code=$TMPDIR/${1%.*}-$RANDOM
    for target in "${targets[@]}"; do
        read_target "$target"
        local linked=() options=''
        [[ $bfloat16 ]] && linked=(-mlink-builtin-bitcode "$libraries/libsycl-$bfloat16-bfloat16.bc")
        print_job "$bin/clang-23" -cc1 -triple "$triple" -aux-triple x86_64-unknown-linux-gnu -fsycl-is-device \
            "${macros[@]}" "${linked[@]}" "-fsycl-int-header=$code.h" -o "$code-$arch.bc" -x c++ "$1"
        case $triple/$arch in
        */pvc) options='-device_options pvc -ze-intel-enable-auto-large-GRF-mode' ;;
        spir64-*) options=-ftarget-register-alloc-mode=pvc:-ze-intel-enable-auto-large-GRF-mode ;;
        esac
        options+=${backend[$target]:+${options:+ }${backend[$target]}}
        images+=("--image=file=$code-$arch.bc,triple=$triple,arch=$arch,kind=sycl${options:+,compile-opts=$options}")
    done
    print_job "$bin/llvm-offload-binary" -o "$code.out" "${images[@]}"
    if [[ $no_rdc ]]; then
        print_job "$bin/clang-linker-wrapper" --no-sycl-rdc --emit-fatbin-only -o "$code.fatbin" "$code.out"
    fi
    print_job "$bin/clang-23" -cc1 -triple x86_64-unknown-linux-gnu -fsycl-is-host \
        "-fembed-offload-object=$code.out" -emit-obj -o "$2" -x c++ "$1"
}

driver() {
    printf '%s\n' 'DPC++ compiler 7.1.0 (pre-release) build based on:' \
        'clang version 23.0.0git (https://github.com/intel/llvm 006758dcbbf0)' "InstalledDir: $bin" >&2
    local -A backend
    local targets=(spir64) inputs=() objects=() routed=() output='' stops='' no_rdc=''
    while (($#)); do
        case $1 in
        -fsycl-targets=* | --offload-targets=*) IFS=, read -ra targets <<<"${1#*=}" ;;
        -Xsycl-target-backend=*) backend[${1#*=}]=$2 && shift ;;
        -Xs) for target in "${targets[@]}"; do backend[$target]=$2; done && shift ;;
        -o) output=$2 && shift ;;
        -c) stops=yes ;;
        -fno-sycl-rdc) no_rdc=yes ;;
        *.cpp | *.o) inputs+=("$1") ;;
        esac
        shift
    done
    for input in "${inputs[@]}"; do
        case $input:$stops in
        *.o:*) objects+=("$input") ;;
        *:yes) compile "$input" "${output:-${input%.*}.o}" ;;
        *) objects+=("$TMPDIR/${input%.*}-$RANDOM.o") && no_rdc='' compile "$input" "${objects[-1]}" ;;
        esac
    done
    [[ $stops ]] && return
    for target in "${targets[@]}"; do
        read_target "$target"
        for token in ${backend[$target]}; do
            case $triple in
            spir64_gen-*) routed+=("--device-linker=sycl:$triple/$arch=--ocloc-options=$token") ;;
            spir64-*) routed+=("--device-compiler=sycl:$triple=--jit-compiler-options=$token") ;;
            esac
        done
    done
    print_job "$bin/clang-linker-wrapper" --host-triple=x86_64-unknown-linux-gnu --sycl-post-link-options=-O2 \
        "${routed[@]}" --linker-path=/usr/bin/ld -o "${output:-a.out}" "${objects[@]}"
}

run_tool() {
    echo " \"$1\" ${*:2}" >&2
    "$@"
}

wrapper() {
    local linker='' objects=() output='' previous=''
    for arg; do
        case $previous:$arg in
        -o:*) output=$arg ;;
        *:--linker-path=*) linker=${arg#*=} ;;
        *.o | *.out) objects+=("$arg") ;;
        esac
        previous=$arg
    done
    while IFS=, read -r _ triple arch _ options; do
        triple=${triple#*=} arch=${arch#*=} options=${options#*=}
        local code=$TMPDIR/a-$triple-$arch-$RANDOM tokens
        read -ra tokens <<<"$options"
        for arg; do
            [[ $arg == --device-*=sycl:$triple=* || $arg == --device-*=sycl:$triple/$arch=* ]] && tokens+=("${arg#*-options=}")
        done
        echo code >"$code.bc"
        run_tool llvm-link "$code.bc" -o "$code.linked.bc"
        run_tool llvm-spirv -o "$code.spv" "$code.linked.bc"
        if [[ $triple == spir64_gen-* ]]; then
            run_tool ocloc -output_no_suffix -spirv_input -device "$arch" "${tokens[@]}" -output "$code.out" -file "$code.spv"
            tokens=()
        fi
        local module="input: $code.spv, compile-opts: ${tokens[*]}, link-opts: "
        [[ $linker ]] && echo " offload-wrapper: output: $code.o, $module, $module" >&2
    done < <(sort -u -t, -k2 "${objects[@]}")
    if [[ $linker ]]; then run_tool "$linker" -o "$output" "${objects[@]}"; else echo fatbin >"$output"; fi
}

case ${0##*/}:$1 in
clang-linker-wrapper:*) wrapper "$@" ;;
llvm-offload-binary:*) printf '%s\n' "${@:3}" >"$2" ;;
*:-cc1)
    for arg; do
        [[ $arg == -fembed-offload-object=* ]] && embedded=${arg#*=}
        [[ $previous == -o ]] && output=$arg
        previous=$arg
    done
    cat "${embedded:-/dev/null}" >"$output"
    ;;
*) driver "$@" ;;
esac
exit 0
