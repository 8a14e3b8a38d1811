#!/bin/sh
# fuzz.sh FUZZER CORPUS: fuzzes for CAIRN_FUZZ_SECONDS, or else for a fixed number of seeded runs.
# No input of 8 KiB may take 10 seconds, or allocate more than a compressed segment of that size can unpack to.
set -eu
if [ -n "${CAIRN_FUZZ_SECONDS:-}" ]; then
    length=-max_total_time=$CAIRN_FUZZ_SECONDS
else
    length=-runs=3000
    rm -rf "$2"
fi
CAIRN_FUZZ_CORPUS=$2 exec "$1" "$length" -seed="${CAIRN_FAULT_SEED:-1}" -max_len=8192 -timeout=10 -malloc_limit_mb=33 \
    -rss_limit_mb=1024 -verbosity=0 -print_final_stats=1 -artifact_prefix="$2-" "$2"
