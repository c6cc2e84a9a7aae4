#!/bin/bash
# Cross-compiles the tests of src/ann for 64-bit Arm and runs them under qemu-user. The three
# libraries that they need are unpacked in build-arm, so the system gains no foreign architecture.
set -euo pipefail
cd "$(dirname "$0")/.."
out=$PWD/build-arm

if [[ ! -d $out/usr ]]; then
    mkdir -p "$out/apt/lists/partial"
    apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
        -o Dir::State="$out/apt" -o Dir::Cache="$out/apt" -o APT::Sandbox::User="$(id -un)")
    "${apt[@]}" update
    (cd "$out/apt" && "${apt[@]}" download lib{cmocka,deflate,xxhash}{0,-dev})
    for package in "$out"/apt/*.deb; do
        dpkg-deb --extract "$package" "$out"
    done
fi

libraries=$out/usr/lib/aarch64-linux-gnu
cc=(aarch64-linux-gnu-gcc -std=c11 -O2 -Wall -Wextra -Wconversion -Werror -fno-math-errno
    -D_GNU_SOURCE -DTEST_SOURCE_DIR="\"$PWD\"" -Iinclude -Isrc -Itests -isystem "$out/usr/include")
"${cc[@]}" -r -o "$out/ann.o" src/ann/*.c src/ann/kernels/kernels{,_plain,_neon}.c \
    src/base/{arena,bits,buffer,checksum,error,run}.c tests/support/test.c
# The tests of recall would take many minutes; those of segments check it once.
for source in tests/ann/{kernels,exact,format,segment}_test.c; do
    "${cc[@]}" -o "$out/test" "$source" "$out/ann.o" -L"$libraries" -lcmocka -ldeflate -lxxhash -lm
    qemu-aarch64 -L /usr/aarch64-linux-gnu -E LD_LIBRARY_PATH="$libraries" "$out/test"
done
