#!/usr/bin/env bash
# exports_of_cuda12.sh NVCC LIBRARY
# Fails if the runtime of that nvcc has a function that the library lacks.
set -euo pipefail

exports() { nm -D --defined-only -j "$1" | sort; }

real=$(find "$(dirname "$1")/.." -name libcudart.so.12 -print -quit)
exports "$real" | grep -c cudaFree@@libcudart.so.12
missing=$(comm -23 <(exports "$real") <(exports "$2"))
[[ -z $missing ]] || { echo "missing: $missing" && exit 1; }
