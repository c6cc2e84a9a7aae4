#!/bin/bash
# Builds a wheel that carries the libraries it needs, and their licences, into dist/.
# pip, auditwheel, patchelf and wheel must be on the PATH.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

SKBUILD_BUILD_DIR=build-wheel SKBUILD_CMAKE_DEFINE=VECBERG_BUNDLE=ON \
    pip wheel --quiet --no-deps --wheel-dir "$work/plain" .
# Two copies of SQLite in a process do not see each other's locks, and can corrupt a catalog that
# PyIceberg has open too. So the wheel uses the one that Python's own module does.
auditwheel repair --exclude libsqlite3.so.0 --zip-compression-level 0 \
    --wheel-dir "$work/repaired" "$work"/plain/*.whl
wheel unpack --dest "$work" "$work"/repaired/*.whl

licences=$(echo "$work"/vecberg-*/*.dist-info/licenses)
for copy in "$work"/vecberg-*/vecberg.libs/*; do
    basename "$copy" | sed -E 's|^|*/|; s/-[0-9a-f]{8}\././' # less the hash that auditwheel added
done | xargs dpkg-query --search | cut -d: -f1 | sort -u |
    xargs -I{} cp /usr/share/doc/{}/copyright "$licences/{}"
cp -r /usr/share/common-licenses "$licences"

mkdir -p dist
rm -f dist/vecberg-*.whl
wheel pack --dest-dir dist "$work"/vecberg-*/
