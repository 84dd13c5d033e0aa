# Each target creates .venv and installs what it needs. Python 3.11 or newer and make are enough.

PYTHON ?= $(firstword $(foreach name,python3.11 python3.12 python3.13 python3,\
	$(shell $(name) -c '' 2>/dev/null && echo $(name))))
MINUTES ?= 30
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt $(PIP_FLAGS)

.PHONY: demo test quick-tests smoke test-all lint docs fuzz bench gpu-check install browser

demo: install
	$(BIN)/oodlink demo

test: lint docs quick-tests

quick-tests: browser
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder -m "not slow"

smoke: .venv/dev-installed
	$(BIN)/pytest --numprocesses 2 -m smoke

test-all: test .venv/text-installed
	$(BIN)/pytest -m slow

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-logo
	$(BIN)/mypy

docs: .venv/dev-installed
	$(BIN)/mkdocs build --strict

fuzz: .venv/fuzz-installed
	$(BIN)/python -m tests.fuzz --minutes $(MINUTES)

bench: .venv/bench-installed
	$(BIN)/python -m benchmarks.speed "$(ONLY)"

# It installs nothing, so that it also runs on a machine that has torch and no network.
gpu-check:
	$(if $(wildcard $(BIN)/python),$(BIN)/python,python3) -m benchmarks.gpu_check $(ONLY)

install: .venv/installed

# The tests of pages use a Chromium on the PATH, or else Playwright's.
browser: .venv/dev-installed
	@command -v chromium chromium-browser google-chrome >/dev/null \
		|| $(BIN)/playwright install --only-shell chromium \
		|| echo "No browser could be installed: the tests of pages will be skipped."

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' \
		|| { echo "oodlink needs Python 3.11 or newer. Name one: make PYTHON=python3.11"; exit 1; }
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing oodlink and its libraries. The first time takes a few minutes."
	$(INSTALL) --editable .
	@touch $@

# With the extra of that name.
.venv/%-installed: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing oodlink and its $* tools. The first time takes a few minutes."
	$(INSTALL) --editable '.[$*]'
	@touch .venv/installed $@
