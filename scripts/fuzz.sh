#!/bin/bash
# Runs targets of the fuzzer one after another, and prints what each has done. An input that fails
# is kept in CORPUS, to be repeated with `FUZZER --target=NAME FILE`.
# Usage: fuzz.sh FUZZER CORPUS "LIBFUZZER'S FLAGS" [TARGET...]
set -euo pipefail
fuzzer=$1 corpus=$2
read -ra flags <<<"$3"
shift 3
(($#)) || mapfile -t all < <("$fuzzer")

# A seed of a few kilobytes has no claim to more memory or time than this.
limits=(-malloc_limit_mb=256 -rss_limit_mb=2048 -timeout=20)
flags+=(-entropic=0) # its bookkeeping would take a quarter of the time
export ASAN_OPTIONS=quarantine_size_mb=32:malloc_context_size=12:${ASAN_OPTIONS-}
export UBSAN_OPTIONS=print_stacktrace=1

TIMEFORMAT='%U %S'
status=0
printf '%-18s %10s %11s %6s\n' target executions 'CPU seconds' edges
for target in "$@" "${all[@]}"; do
    mkdir -p "$corpus/$target"
    log=$corpus/$target.log
    if { time "$fuzzer" --target="$target" "${limits[@]}" "${flags[@]}" \
        -artifact_prefix="$corpus/$target-" "$corpus/$target/"; } 2>"$log"; then
        awk -v target="$target" '$2 == "DONE" { edges = $4 } /^Done/ { runs = $2 }
            END { printf "%-18s %10d %11.0f %6d\n", target, runs, $1 + $2, edges }' "$log"
    else
        echo "$target FAILED:"
        grep -v '^#[0-9]\|NEW_FUNC\|^INFO' "$log"
        status=1
    fi
done
exit "$status"
