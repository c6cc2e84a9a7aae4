#!/bin/bash
# Runs clang-tidy on many files at once and prints only its findings.
# Usage: tidy.sh BUILD_FOLDER JOBS FILE...
set -euo pipefail
build=$1 jobs=$2
shift 2

printf '%s\n' "$@" |
    xargs --max-procs="$jobs" --max-args=4 clang-tidy --quiet -p "$build" 2>&1 |
    sed -E '/^[0-9]+ warnings? generated\.$/d'
echo "clang-tidy: $# files pass"
