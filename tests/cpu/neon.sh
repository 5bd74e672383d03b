#!/bin/sh
# Cross-compiles against_reference.c into the folder $1, and runs it under qemu-user.
set -eu
out=$1
if ! command -v aarch64-linux-gnu-gcc || ! command -v qemu-aarch64; then
  echo "skipped: needs gcc-aarch64-linux-gnu and qemu-user"
  exit 77
fi

compile() {
  aarch64-linux-gnu-gcc -std=gnu11 -D_GNU_SOURCE -DCL_TARGET_OPENCL_VERSION=120 -DQUICK_BUILD \
    -Wall -Wextra -Werror -ffp-contract=off -Iinclude -Isrc -Itests -idirafter /usr/include "$@"
}

mkdir -p "$out"
for arithmetic in int8 float32 float64; do
  template=src/decode/cpu/template/$arithmetic.c
  compile -O1 -c "$template" -o "$out/${arithmetic}_generic.o"
  compile -O1 -c "$template" -o "$out/${arithmetic}_neon.o" \
    '-DVECTOR_HEADER="decode/cpu/vector/neon.h"'
done
# Matrix files are left out, since their readers need libraries; nothing here opens one.
compile -static -o "$out/against_reference" "$out"/*.o \
  tests/cpu/against_reference.c tests/support/reference.c \
  src/base/arena.c src/base/error.c src/base/pages.c src/base/pool.c src/base/processor.c \
  src/code/*.c src/code/encode/*.c src/code/standards/*.c \
  src/decode/plan*.c src/decode/gain.c src/decode/ib_plan.c src/decode/tuning.c \
  src/decode/tuning_builtin.c src/decode/cpu/*.c \
  src/sim/channel.c src/sim/philox.c src/sim/quantize.c src/sim/transmit.c \
  -Wl,--unresolved-symbols=ignore-all -lm
qemu-aarch64 "$out/against_reference" 60
