# shellcheck shell=bash
# The set-up that tools/run, tools/test, tools/lint and tools/fuzz share.

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
venv=$root/build/venv
# shellcheck disable=SC2034 # for the scripts that read this one
build_packages=(g++ cmake ninja-build pkg-config libpng-dev libjpeg-dev libisal-dev libstb-dev
    liblcms2-dev libexpat1-dev libtiff-dev libwebp-dev libgif-dev libarchive-dev)
PATH=$PATH:/usr/local/cuda/bin

say() {
    echo "${0##*/}: $*" >&2
}

# Prints a command's output, on standard error, only if it fails.
quietly() {
    local log status=0
    log=$("$@" </dev/null 2>&1) || status=$?
    ((status == 0)) || echo "$log" >&2
    return $status
}

# Installs those of the Debian packages that are missing. Elsewhere they are the user's to install.
need_packages() {
    command -v apt-get >/dev/null || return 0
    local package missing=() sudo=()
    for package; do
        [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0
    say "installing ${missing[*]}"
    ((EUID == 0)) || sudo=(sudo)
    # One unreachable repository fails the update, and need not matter to the installation.
    quietly "${sudo[@]}" apt-get update || true
    quietly "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y --no-install-recommends "${missing[@]}"
}

# Puts the pinned Python packages into build/venv.
need_python_tools() {
    local requirements=$root/tests/requirements.txt
    ! cmp -s "$requirements" "$venv/requirements.txt" || return 0
    need_packages python3-venv
    say "installing the Python packages of tests/requirements.txt into build/venv"
    quietly python3 -m venv "$venv"
    quietly "$venv/bin/pip" install -r "$requirements"
    cp "$requirements" "$venv/"
}

# Whether build/ has a command with machine code for the GPUs that it may meet. Where there is none
# to try it on, tools/test builds for just one.
has_full_build() {
    [[ -x $root/build/cuimg && ! -e $root/build/one-architecture ]]
}

# configure PRESET [CMAKE OPTION]...
configure() {
    local generator=()
    # Plain `cmake -B build` may have been here first.
    [[ $1 != default || ! -e $root/build/Makefile ]] || generator=(-G "Unix Makefiles")
    cmake -S "$root" --preset "$@" "${generator[@]}" </dev/null | sed -n 's/^-- \(cuimg:\)/\1/p' >&2
}
