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
cc=(ccache aarch64-linux-gnu-gcc -std=c11 -O2 -Wall -Wextra -Wconversion -Werror -fno-math-errno
    -D_GNU_SOURCE -Iinclude -Isrc -Itests -isystem "$out/usr/include" -isystem /usr/include/uuid)
# The tests of recall would take many minutes; those of segments check it once.
tests=(tests/ann/{kernels,exact,format,segment}_test.c)

# From an archive the linker takes only what is used, so the rest needs no libraries.
rm -rf "$out/objects"
mkdir -p "$out"/objects/{src/{base,ann/kernels},tests/{ann,support}}
printf '%s\n' src/{ann,ann/kernels,base}/*.c tests/support/test.c "${tests[@]}" | grep -v _avx |
    xargs --max-procs="$(nproc)" -I{} \
        "${cc[@]}" -DTEST_SOURCE_DIR="\"$PWD\"" -c {} -o "$out/objects/{}.o"
find "$out"/objects/{src,tests/support} -name '*.o' -exec ar qcs "$out/objects/engine.a" {} +

for test in "${tests[@]}"; do
    "${cc[@]}" -o "$out/test" "$out/objects/$test.o" "$out/objects/engine.a" \
        -L"$libraries" -lcmocka -ldeflate -lxxhash -lm
    qemu-aarch64 -L /usr/aarch64-linux-gnu -E LD_LIBRARY_PATH="$libraries" "$out/test"
done
