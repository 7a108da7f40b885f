PYTHON ?= python3
BIN := .venv/bin
RUST := Cargo.toml Cargo.lock $(shell find rust -name '*.rs' -o -name Cargo.toml)

# Public data for the benchmarks. Tests that use it skip when the folder is absent.
export EDUTREE_DATA ?= $(abspath ../shared/data)
export EDUTREE_MESSY ?= $(abspath ../shared/messy)

.PHONY: demo test lint bench

demo: .venv/edutree.stamp
	$(BIN)/edutree demo --out demo --overwrite

test: .venv/edutree.stamp .venv/test.group
	cargo test --release --package edutree-core
	$(BIN)/pytest --numprocesses 2

lint: .venv/edutree.stamp .venv/lint.group
	cargo fmt --all --check
	cargo clippy --release --workspace --all-targets -- --deny warnings
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/edutree.stamp .venv/test.group .venv/bench.group
	$(BIN)/pytest $(or $(ONLY),benches) --timeout 0 --benchmark-quiet

.venv/pip.stamp:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet "pip>=25.1"
	touch $@

.venv/edutree.stamp: .venv/pip.stamp pyproject.toml $(RUST)
	$(BIN)/python -m pip install --quiet --editable ".[neural,dask]"
	touch $@

.venv/%.group: .venv/pip.stamp pyproject.toml
	$(BIN)/python -m pip install --quiet --group $*
	touch $@
