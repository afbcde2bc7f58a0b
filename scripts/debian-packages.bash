# shellcheck shell=bash
# Sourced by the installers that take packages from a Debian suite other than the system's.
#
# The packages come from the Debian mirror that this system already uses. They are downloaded with an
# apt state of their own and unpacked, so root is not needed and the system's sources stay as they are.

keyring=/usr/share/keyrings/debian-archive-keyring.gpg

fail() {
    echo "${0##*/}: $*" >&2
    exit 1
}

debian_mirror() {
    apt-get indextargets --no-release-info | awk '
        $1 == "Repo-URI:" && $2 ~ /\/debian\/?$/ && !found { found = $2 }
        END { print found }'
}

# unpack_packages STATE ROOT 'SUITE...' PACKAGE...: the packages and all that they need, under ROOT.
# The first suite is preferred. STATE is a scratch folder.
unpack_packages() {
    local state=$1 root=$2 suites=$3 suite mirror package
    shift 3
    command -v apt-get >/dev/null || fail "apt-get is needed to download Debian's packages"
    mirror=${FWDCHECK_DEBIAN_MIRROR:-$(debian_mirror)}
    [[ -n $mirror ]] || fail "apt has no Debian source here; set FWDCHECK_DEBIAN_MIRROR to a mirror's URL"
    [[ -f $keyring ]] || fail "$keyring is missing; install debian-archive-keyring"
    mkdir -p "$state"/{lists/partial,cache/archives/partial,empty}
    : >"$state/status"
    for suite in $suites; do
        echo "deb [arch=amd64 signed-by=$keyring] $mirror $suite main"
    done >"$state/sources.list"
    local apt=(
        apt-get -qq
        -o Dir::Etc::SourceList="$state/sources.list" -o Dir::Etc::SourceParts="$state/empty"
        -o Dir::Etc::PreferencesParts="$state/empty" -o Dir::State::Lists="$state/lists"
        -o Dir::State::status="$state/status" -o Dir::Cache="$state/cache"
        -o APT::Sandbox::User="$(id -un)" -o Acquire::Languages=none -o Debug::NoLocking=true
        -o Acquire::IndexTargets::deb::DEP-11::DefaultEnabled=false
    )
    # The system's update hooks would clean or refresh the system's own caches.
    printf '#clear %s;\n' APT::Update::Post-Invoke APT::Update::Post-Invoke-Success >"$state/apt.conf"
    "${apt[@]}" -c "$state/apt.conf" update --error-on=any >&2
    "${apt[@]}" install --yes --download-only --no-install-recommends --target-release "${suites%% *}" "$@" >&2
    mkdir -p "$root/usr/lib"
    ln -s usr/lib "$root/lib"
    for package in "$state"/cache/archives/*.deb; do
        dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink --exclude=./usr/share/doc -C "$root"
    done
}
