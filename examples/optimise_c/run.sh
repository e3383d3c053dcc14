#!/usr/bin/env bash
# Optimise a C program with pyir in the place of LLVM's optimiser, and run it:   run.sh [FILE.c]
# Needs pyir-opt on PATH, and LLVM 22's clang and mlir-translate (see PYIR_LLVM).
set -euo pipefail
PATH=${PYIR_LLVM:-/usr/lib/llvm-22}/bin:$PATH
source=${1:-$(dirname "$0")/collatz.c}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# These flags ask for good machine code, but keep LLVM's own optimiser out.
flags=(-O2 -Xclang -disable-llvm-passes -w)

clang "${flags[@]}" -S -emit-llvm "$source" -o - | mlir-translate --import-llvm -o "$work/before.mlir"

# --mlir-timing shows how many ops each pass removed.
pyir-opt -O2 "$work/before.mlir" --mlir-timing -o "$work/after.mlir"

mlir-translate --mlir-to-llvmir "$work/after.mlir" -o "$work/after.ll"
clang "${flags[@]}" "$work/after.ll" -lm -o "$work/program"
"$work/program"
