#!/bin/sh
# Stands in for the tool that it is named after: reports its exact arguments, then does the least
# that lets the caller go on. The record goes to standard error, in order with the caller's own log.

tool=${0##*/}
printf '%s\000' '' fwdcheck-call "$(($# + 1))" "$tool" "$@" >&2

case " $FWDCHECK_REALLY_RUN " in
*" $tool "*) exec "$FWDCHECK_COMPILER_TOOLS/$tool" "$@" ;;
esac

input='' previous=''
for arg; do
    case $previous:$arg in
    -o:* | -output:* | --create:* | --output-file:*) output=$arg ;;
    *:-o=* | *:-out:*) output=${arg#-o*[=:]} ;;
    *:--sycl-link) exec "$FWDCHECK_COMPILER_TOOLS/$tool" "$@" ;;
    *:-r) output='' relocatable=1 ;;
    *:-*) output='' ;;
    *) output='' input=${input:-$arg} ;;
    esac
    previous=$arg
    # A user's option may name an output too.
    case ${output#"$FWDCHECK_SCRATCH"/} in
    '' | /* | ../* | */../*) ;;
    *) true 2>/dev/null >"$output" && written=$output && echo stand-in >"$output" ;;
    esac
done

case $tool in
llvm-link) exec cat "$input" >"$written" ;;
ld | ld.*)
    [ -n "$FWDCHECK_LINKER" ] || exit 0
    [ -z "$relocatable" ] || exec "$FWDCHECK_LINKER" "$@"
    # A link fails if the wrapper hands on a flag that was meant for itself.
    verdict=$("$FWDCHECK_LINKER" "$@" --version 2>&1)
    case $verdict in
    *'unrecognized option'* | *'unknown argument'* | *'unknown option'* | *'invalid '*' option'*) exit 1 ;;
    esac
    ;;
esac
exit 0
