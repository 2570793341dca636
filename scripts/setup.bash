# Installs what scripts/test and scripts/demo need on Debian 12+ or Ubuntu 24.04+. They source it.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

die() {
    echo "$0: $*" >&2
    exit 2
}

# Runs the calling script again as root, with the given arguments.
become_root() {
    [[ $EUID == 0 ]] && return
    command -v sudo > /dev/null || die "run this as root: it installs packages and starts containers"
    echo "This installs packages and starts containers, so it goes on under sudo."
    exec sudo --preserve-env=CI,LAB_HTCONDOR,LAB_WORKERS,NHC_SOURCE "scripts/${0##*/}" "$@"
}

is_installed() {
    [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2> /dev/null) == installed ]]
}

# A name that ends in "?" is left out where the distribution has no such package.
install_packages() {
    command -v apt-get > /dev/null || die "this needs Debian or Ubuntu"
    local name missing=() wanted=()
    for name in "$@"; do
        is_installed "${name%\?}" || missing+=("$name")
    done
    ((${#missing[@]})) || return 0
    apt-get -qq update || echo "Some package lists could not be updated; going on." >&2
    for name in "${missing[@]}"; do
        if [[ $name != *\? || $(LC_ALL=C apt-cache policy "${name%\?}") =~ Candidate:\ [0-9] ]]; then
            wanted+=("${name%\?}")
        fi
    done
    ((${#wanted[@]})) || return 0
    echo "Installing ${wanted[*]}"
    DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 install \
        --no-install-recommends "${wanted[@]}" > /dev/null
}

# For packages that tests run by hand. Their own services must start neither now nor at boot.
install_without_services() (
    policy=/usr/sbin/policy-rc.d
    if [[ ! -e $policy ]]; then
        trap 'rm -f "$policy"' EXIT
        printf '#!/bin/sh\nexit 101\n' > "$policy"
        chmod +x "$policy"
    fi
    for package in "$@"; do
        is_installed "${package%\?}" && continue
        install_packages "$package"
        systemctl disable "${package%\?}" &> /dev/null || true
    done
)

# make_venv PYTHON FOLDER REQUIREMENTS
make_venv() {
    cmp -s "$3" "$2/installed.txt" && "$2/bin/python" -c '' && return
    echo "Installing $3 into $2"
    "$2/bin/python" -m pip --version &> /dev/null || "$1" -m venv --clear "$2"
    "$2/bin/python" -m pip install --quiet --disable-pip-version-check --requirement "$3"
    cp "$3" "$2/installed.txt"
}

set_up_python() {
    install_packages ca-certificates git procps python3 python3-venv
    python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
        die "the test tools need Python 3.11 or later, as in Debian 12 and Ubuntu 24.04"
    make_venv python3 .venv requirements-dev.txt
    export PATH=$PWD/.venv/bin:$PATH ANSIBLE_CONFIG=$PWD/ansible.cfg LC_ALL=C.UTF-8
}

# Prepares the image of the given release of HTCondor, or else that of LAB_HTCONDOR, or else 23's.
set_up_lab() {
    install_packages debian-archive-keyring iptables mmdebstrap netavark podman runc
    echo "Preparing the container image (a minute or two, the first time)"
    PYTHONPATH=tests python -m lab image "$@"
}
