# Each target sets up .venv first if it must. Pass options on with ARGS, as in: make book ARGS="-p nu 5"
PYTHON ?= python3
BIN := .venv/bin

.PHONY: book test lint bench pins

book: .venv/has-book
	$(BIN)/grrnb build $(ARGS)

test: .venv/has-tools
	$(BIN)/pytest $(ARGS)

lint: .venv/has-tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/has-tools
	$(BIN)/python benchmarks/run.py $(ARGS)

# Rewrites both lists of pins from pyproject.toml. ARGS=--upgrade moves them to the newest versions.
PIN := $(BIN)/uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-annotate \
	--fork-strategy fewest --custom-compile-command "make pins"
pins: .venv/has-tools
	$(PIN) $(ARGS) -o requirements.txt
	$(PIN) $(ARGS) --extra dev --constraint requirements.txt -o requirements-dev.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "grrnb needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv || { rm -rf .venv; exit 1; }

.venv/has-book: pyproject.toml requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet -r requirements.txt -e .
	@touch $@

.venv/has-tools: requirements-dev.txt .venv/has-book
	$(BIN)/python -m pip install --quiet -r requirements-dev.txt
	@touch $@
