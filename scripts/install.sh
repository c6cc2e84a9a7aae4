#!/bin/bash
# Installs whatever is missing of the named groups of packages: Debian's with apt-get, PyPI's into
# .venv, and conda-forge's into .venv/conda. The groups are in the *-packages.txt files here.
set -euo pipefail
cd "$(dirname "$0")/.."
groups=" $* "

listed_in() {
    awk -v groups="$groups" 'NF && index(groups, " " $1 " ") { print $2 }' "scripts/$1" | sort -u
}

missing=()
for package in $(listed_in debian-packages.txt); do
    status=$(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null || true)
    [[ $status == installed* ]] || missing+=("$package")
done
if ((${#missing[@]})); then
    echo "Installing from Debian: ${missing[*]}"
    as_root=(env DEBIAN_FRONTEND=noninteractive)
    ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" apt-get install -qq --yes --no-install-recommends "${missing[@]}"
fi

[[ -x .venv/bin/pip ]] || /usr/bin/python3 -m venv .venv
mapfile -t requirements < <(listed_in python-packages.txt)
if ((${#requirements[@]})); then
    .venv/bin/pip install --quiet "${requirements[@]}"
fi

mapfile -t programs < <(listed_in conda-packages.txt)
if ((${#programs[@]})) && [[ ! -d .venv/conda ]]; then
    micromamba create --yes --quiet --prefix "$PWD/.venv/conda" --channel conda-forge "${programs[@]}"
fi
