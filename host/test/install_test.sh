#!/usr/bin/env bash
# install_test.sh CMAKE BUILD_FOLDER: an installation works, and an engine builds against it, after it has been moved.
set -euxo pipefail
cmake=$1 build=$2
scratch=$(realpath "$(mktemp -d)")
trap 'rm -rf "$scratch"' EXIT
unset CAIRN_PLUGIN_PATH
moved="$scratch/moved here"

"$cmake" --install "$build" --prefix "$scratch/first" >/dev/null
mv "$scratch/first" "$moved"
ln -s "$moved/bin/cairn" "$scratch/cairn"
[[ $("$scratch/cairn" plugins file) == *"$moved/"*"/cairn/libcairn-file.so"* ]]
if "$scratch/cairn" plugins | grep UNUSABLE; then exit 1; fi

"$cmake" -S "$(dirname "$0")/engine" -B "$scratch/engine" -G Ninja -DCMAKE_PREFIX_PATH="$moved"
"$cmake" --build "$scratch/engine"
"$scratch/engine/engine" save "file:$scratch/store" soil
"$scratch/engine/engine" restore "file:$scratch/store" soil | grep 3.125
"$scratch/cairn" verify "file:$scratch/store"
