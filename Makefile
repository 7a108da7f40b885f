PYTHON ?= python3
BIN := .venv/bin
RUST := Cargo.toml Cargo.lock $(shell find rust -name '*.rs' -o -name Cargo.toml)
CHECKS := $(addprefix check-,wheel sdist git lowest newest python old-cpu aarch64)

# Public data for the benchmarks. Tests that use it skip when the folder is absent.
export EDUTREE_DATA ?= $(abspath ../shared/data)
export EDUTREE_MESSY ?= $(abspath ../shared/messy)

.PHONY: demo test lint bench docs wheels sdist wheel-x86_64 wheel-aarch64 $(CHECKS)
# Every step installs into one environment.
.NOTPARALLEL:

demo: .venv/edutree.stamp
	$(BIN)/edutree demo --out demo --overwrite

test: .venv/edutree.stamp .venv/extras.stamp .venv/test.group
	cargo test --release --package edutree-core
	$(BIN)/pytest --numprocesses 2

lint: .venv/edutree.stamp .venv/extras.stamp .venv/lint.group
	cargo fmt --all --check
	PYO3_PYTHON=$(abspath $(BIN)/python) cargo clippy --release --workspace --all-targets -- --deny warnings
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/edutree.stamp .venv/extras.stamp .venv/test.group .venv/bench.group
	$(BIN)/pytest $(or $(ONLY),benches) --timeout 0 --benchmark-quiet

docs: .venv/edutree.stamp .venv/docs.group
	$(BIN)/mkdocs build --strict

wheels: sdist wheel-x86_64 wheel-aarch64

sdist: .venv/release.group
	$(BIN)/maturin sdist --out dist

wheel-x86_64 wheel-aarch64: wheel-%: .venv/release.group
	PATH="$(abspath $(BIN)):$$PATH" scripts/build-wheel.sh $*

# docs/install.md says what each of these shows.
check-wheel check-lowest check-newest check-python check-old-cpu check-aarch64: wheel-x86_64
check-aarch64: wheel-aarch64
check-sdist: sdist
$(CHECKS): check-%: .venv/release.group
	PATH="$(abspath $(BIN)):$$PATH" scripts/check-install.sh $*

.venv/pip.stamp:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet "pip>=25.1"
	touch $@

.venv/edutree.stamp: .venv/pip.stamp pyproject.toml $(RUST)
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/extras.stamp: .venv/pip.stamp pyproject.toml
	$(BIN)/python -m pip install --quiet --editable ".[neural,dask,treelite]"
	touch $@

.venv/%.group: .venv/pip.stamp pyproject.toml
	$(BIN)/python -m pip install --quiet --group $*
	touch $@
