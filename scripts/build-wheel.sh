#!/usr/bin/env bash
# Builds the manylinux wheel for x86_64 or aarch64 into dist/. Zig links it against an old glibc.
set -euo pipefail
cd "$(dirname "$0")/.."
target=$1-unknown-linux-gnu

if [ ! -d "$(rustc --print target-libdir --target "$target")" ]; then
    if command -v micromamba >/dev/null; then
        # A standard library fits only the compiler that built it, so take both.
        version=1.94.0
        rust=$PWD/.venv-rust-$version
        [ -d "$rust/lib/rustlib/$target" ] ||
            micromamba create --quiet --yes --prefix "$rust" --channel conda-forge \
                "rust=$version" "rust-std-$target=$version"
        PATH=$rust/bin:$PATH
    else
        rustup target add "$target"
    fi
fi

rm -f dist/edutree-*_"$1".whl
maturin build --release --locked --strip --zig --compatibility manylinux2014 --target "$target" --out dist
