# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# The Debian 12 packages that verbsim needs, for ./verbsim, tests/run and .ci/run.

# packages_for PURPOSE prints their names.
packages_for() {
    case $1 in
    build) echo g++ gcc gcc-12-plugin-dev binutils make cmake ninja-build libboost-dev libcli11-dev libdw-dev \
        liburcu-dev libelf-dev libfmt-dev libseccomp-dev libgmime-3.0-dev pkgconf libtomlplusplus-dev \
        nlohmann-json3-dev zlib1g-dev flex bison bc git patch ;;
    test) echo libgtest-dev libgmock-dev librapidcheck-dev gdb tshark ibverbs-providers ibverbs-utils iproute2 \
        libibverbs-dev librdmacm-dev perftest python3-pyverbs rdmacm-utils ;;
    bench) echo libbenchmark-dev libabsl-dev libboost-context-dev python3 time perftest ibverbs-utils \
        ibverbs-providers iproute2 ;;
    coverage) echo lcov ;;
    fuzz) echo clang libclang-rt-dev ;;
    lint) echo clang-format clang-tidy shellcheck flake8 mypy ;;
    esac
}

# install_packages PURPOSE... installs those that are missing, and talks only on stderr.
install_packages() {
    local purpose package installed wanted=() missing=() as_root=()
    for purpose in "$@"; do
        read -ra wanted <<<"${wanted[*]} $(packages_for "$purpose")"
    done
    if ! command -v dpkg-query >/dev/null; then
        echo "verbsim: this is not Debian; it needs your system's equivalents of: ${wanted[*]}" >&2
        return 0
    fi
    installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' "${wanted[@]}" 2>/dev/null || true)
    for package in "${wanted[@]}"; do
        grep -qxF "installed $package" <<<"$installed" || missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0

    (($(id -u) == 0)) || as_root=(sudo)
    if ((${#as_root[@]} == 0)) || command -v sudo >/dev/null; then
        echo "verbsim: installing ${missing[*]}" >&2
        local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
        # One unreachable source fails the update, though the others may have all that is needed.
        "${apt[@]}" update </dev/null >&2 || true
        "${apt[@]}" install -y --no-install-recommends "${missing[@]}" </dev/null >&2 && return 0
    fi
    echo "verbsim: packages are missing. As root, run:" >&2
    echo "  apt-get update && apt-get install ${missing[*]}" >&2
    return 2
}
