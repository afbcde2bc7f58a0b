# What a line of broken.txt or harmless.txt can do to a call of a tool. Patterns are globs.
# shellcheck shell=bash disable=SC2053
real=$0.real
args=("$@")

# Whether an argument matches.
has() {
    local arg
    for arg in "${args[@]}"; do [[ $arg == $1 ]] && return; done
    return 1
}

# Sets `at` to the index of the first argument that matches.
first() {
    for at in "${!args[@]}"; do [[ ${args[at]} == $1 ]] && return; done
    return 1
}

# Drops each argument that matches, with as many after it as $2 says.
drop() {
    while first "$1"; do args=("${args[@]:0:at}" "${args[@]:at+1+${2:-0}}"); done
}

# Repeats the first argument that matches, with as many after it as $2 says.
double() {
    first "$1" && args=("${args[@]:0:at}" "${args[@]:at:1+${2:-0}}" "${args[@]:at}")
}

change() {
    args=("${args[@]//$1/$2}")
}

swap() {
    change "$1" $'\1'
    change "$2" "$1"
    change $'\1' "$2"
}

add() {
    args+=("$@")
}

refuse() {
    echo "${0##*/}: error: $1" >&2
    exit 1
}

# Runs the tool, and then sends all that it printed through `sed`.
reword() {
    set -o pipefail
    (exec -a "$0" "$real" "${args[@]}") 2>&1 | sed -E "$1" >&2
    exit
}

# Runs the tool, and then has `sed` edit the file that follows `-o`.
edit_output() {
    "$real" "${args[@]}" || exit
    first -o && sed -i -E "$1" "${args[at + 1]##*,}"
    exit 0
}

# Runs sycl-post-link, and then has `sed` edit each file of its table that ends in $1.
edit_listed() {
    "$real" "${args[@]}" || exit
    first -o && tr '|' '\n' <"${args[at + 1]##*,}" | grep "\\.$1\$" | xargs -r -d '\n' sed -i -E "$2"
    exit 0
}

# Sorts the items of each argument that starts with $1, but for the first.
sort_list() {
    for at in "${!args[@]}"; do
        [[ ${args[at]} != "$1"*,* ]] || args[at]=${args[at]%%,*},$(tr , '\n' <<<"${args[at]#*,}" | sort | paste -sd,)
    done
}

run() {
    exec -a "$0" "$real" "${args[@]}"
}
