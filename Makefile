# Each target sets up what it needs in .venv.
PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)
SOURCES := pyproject.toml setup.py \
	$(wildcard $(addprefix ckmeans/_core/*.,pyx pxd h) ckmeans/_core/kernels/*)

.PHONY: demo test test-wheel sanitize lint bench clean

demo: .venv/built
	$(BIN)/python examples/photograph.py

test: .venv/built
	$(BIN)/pytest -q

test-wheel: | $(BIN)/python
	rm -rf dist
	.ci/build-wheel $(BIN)/python dist
	.ci/test-wheel $(BIN)/python dist/*.whl $$($(BIN)/python .ci/oldest.py)

sanitize: .venv/built
	.ci/sanitize

lint: .venv/built
	$(BIN)/pip install -q ruff cython-lint mypy
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/cython-lint $$(git ls-files -co --exclude-standard '*.pyx' '*.pxd')
	$(BIN)/mypy

bench: .venv/bench .venv/built
	$(BIN)/python benchmarks/speed.py $(TABLES)

clean:
	rm -rf .venv build dist *.egg-info ckmeans/_core/*.so

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/built: $(SOURCES) | $(BIN)/python
	$(BIN)/pip install -q -e ".[test]"
	@touch $@

.venv/bench: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e ".[bench]"
	@touch $@
