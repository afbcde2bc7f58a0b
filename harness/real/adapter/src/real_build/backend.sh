#!/bin/sh
# Stands in for the backend that it is named after, in a real build. Its output is its arguments and
# then its input, so the linked program shows which code was built with which options.

tool=${0##*/}
input='' output='' previous='' is_spirv='' folder=''
for arg; do
    case $tool:$previous:$arg in
    ocloc:-options:* | ocloc:-internal_options:*) arg='' ;;
    ocloc:-file:*) input=$arg ;;
    ocloc:-out_dir:*) folder=$arg ;;
    ocloc:-out:*) output=$arg input=/dev/null tool=concat ;;
    *:-output:* | *:-o:* | *:--output-file:* | *:--create:*) output=$arg ;;
    *:*:-o=*) output=${arg#-o=} ;;
    ocloc:*:-spirv_input) is_spirv=yes ;;
    opencl-aot:*:-*) ;;
    opencl-aot:*) input=${input:-$arg} is_spirv=yes ;;
    esac
    previous=$arg
done

fail() {
    echo "$tool: error: $*" >&2
    exit 1
}

[ -n "$output" ] || fail "no output is named"
# ocloc puts its folder before any output, even an absolute one.
if [ -n "$folder" ]; then
    : >>"$output"
    exit 0
fi
case $tool in
ocloc | opencl-aot)
    [ -s "$input" ] || fail "its input is missing"
    [ -n "$is_spirv" ] || fail "without -spirv_input, its input is read as OpenCL C"
    ;;
*) input=/dev/null ;;
esac
{
    printf '%s\000' fwdcheck-backend "$(($# + 1))" "$tool" "$@"
    cat "$input"
} >"$output"
