#!/usr/bin/env bash
# demo.sh BUILD_FOLDER: one program saves and restores on two backends, and only its config changes.
set -euo pipefail
PATH=$(realpath "$1")/bin:$PATH
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp "$(dirname "$0")"/../configs/{file,ngsr}.json "$scratch"
cd "$scratch"

show() {
    printf '\n$ %s\n' "$*"
    "$@"
}

for config in file.json ngsr.json; do
    show cat "$config"
    show save-restore save "$config"
    show save-restore restore "$config"
    show cairn info "$config"
done
