#!/usr/bin/env bash
# Optimise a C program with pyir, then compile and run it:   run.sh [FILE.c]
# Needs pyir-opt on PATH, and LLVM 22's clang, opt and mlir-translate (see PYIR_LLVM).
set -euo pipefail
PATH=${PYIR_LLVM:-/usr/lib/llvm-22}/bin:$PATH
source=${1:-$(dirname "$0")/collatz.c}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# C to LLVM IR with local variables as SSA values, and that to MLIR's generic form.
clang -O0 -Xclang -disable-O0-optnone -S -emit-llvm "$source" -o - |
  opt -S -passes=sroa,mem2reg |
  mlir-translate --import-llvm --mlir-print-op-generic -o "$work/before.mlir"

# --mlir-timing shows how many ops each pass removed.
pyir-opt "$work/before.mlir" --canonicalize --cse --simplify-regions --mlir-timing \
  -o "$work/after.mlir"

mlir-translate --mlir-to-llvmir "$work/after.mlir" -o "$work/after.ll"
clang -w "$work/after.ll" -lm -o "$work/program"
"$work/program"
