#!/usr/bin/env bash
# run.sh BUILD TARGET [OPTION...]: runs a fuzzer from its seeds, with libFuzzer's options. What it finds goes into
# BUILD/fuzz. The inputs that it makes are thrown away, unless an option names a folder for them.
set -euo pipefail
build=$1 target=$2
shift 2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/inputs"
ulimit -S -m $((1 << 20)) # Forged bitcode often takes the compiler's process up to its limit on memory.
SEALEVEL_CACHE=$([[ $target == cache ]] && echo 8 || echo off) XDG_CACHE_HOME=$scratch TMPDIR=$scratch \
    "$build/core/fuzz-$target" -artifact_prefix="$build/fuzz/$target-" -timeout=900 -rss_limit_mb=4096 -max_len=16384 \
    -print_final_stats=1 "$@" "$scratch/inputs" "$build/fuzz/seeds/$target"
