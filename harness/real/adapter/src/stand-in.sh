#!/bin/sh
# Stands in for the tool that it is named after: reports its exact arguments, then does the least
# that lets the caller go on. The record goes to standard error, in order with the caller's own log.

tool=${0##*/}
printf '%s\000' '' fwdcheck-call "$(($# + 1))" "$tool" "$@" >&2

really_run=''
case " $FWDCHECK_REALLY_RUN " in
*" $tool "*) really_run=$FWDCHECK_COMPILER_TOOLS/$tool ;;
esac

# A user's option may name an output too, so there can be several, and anywhere.
take_output() {
    case ${1#"$FWDCHECK_SCRATCH"/} in
    *,"$FWDCHECK_SCRATCH"/*) take_output "${1#*,}" ;;
    /* | *,/* | ../* | *,../* | */../*) outside=$1 ;;
    *)
        output=$1
        [ -n "$really_run" ] || { echo stand-in >"$1"; } 2>/dev/null
        ;;
    esac
}

input='' output='' outside='' previous='' sycl_link=''
for arg; do
    case $previous in
    -o | -output | --create | --output-file) take_output "$arg" ;;
    *)
        case $tool:$arg in
        *:-o=*) take_output "${arg#-o=}" ;;
        clang:--sycl-link) sycl_link=yes really_run=$FWDCHECK_COMPILER_TOOLS/$tool ;;
        ld*:-r | ld*:--relocatable) really_run=$FWDCHECK_LINKER ;;
        "$tool":-*) ;;
        *) input=${input:-$arg} ;;
        esac
        ;;
    esac
    previous=$arg
done

# The object that embeds an image is kept, as it holds the image's options. After an AOT compiler
# they are known already.
built_ahead=$FWDCHECK_SCRATCH/built-ahead
case $tool:${input##*/} in
ocloc:* | opencl-aot:*) echo yes >"$built_ahead" ;;
clang:*wrapper*.bc)
    if [ -s "$built_ahead" ]; then
        : >"$built_ahead"
    elif [ -z "$outside" ]; then
        "$FWDCHECK_COMPILER_TOOLS/$tool" "$@" || exit
        ln "$output" "$FWDCHECK_SCRATCH/embedded-$$.o" &&
            printf '%s\000' '' fwdcheck-call 2 embedded "$FWDCHECK_SCRATCH/embedded-$$.o" >&2
        exit 0
    fi
    ;;
esac

if [ -n "$really_run" ]; then
    if [ -n "$outside" ]; then
        echo "$tool: error: would write to $outside, outside the scratch folder" >&2
        exit 1
    fi
    # This shows the call of clang-sycl-linker, which runs the backends for community clang.
    [ -z "$sycl_link" ] || "$really_run" '-###' "$@"
    exec "$really_run" "$@"
fi

case $tool in
llvm-link) exec cat "$input" >"$output" ;;
ld | ld.*)
    # A link fails if the wrapper hands on a flag that was meant for itself.
    case $("${FWDCHECK_LINKER:-true}" "$@" --version 2>&1) in
    *'unrecognized option'* | *'unknown argument'* | *'unknown option'* | *'invalid '*' option'*) exit 1 ;;
    esac
    ;;
esac
exit 0
