# Each target first sets up what it needs in .venv. Only Python 3.15 or later is assumed.
PYTHON ?= python3
CHROMIUM ?= chromium
BIN := .venv/bin

.PHONY: check test lint library docs picture lean

check: .venv/installed  ## certify the worked proofs
	$(BIN)/stepcheck check proofs --require-certified

test: .venv/installed-dev  ## run the tests
	$(BIN)/pytest -n auto

lint: .venv/installed-dev  ## style, types and the direction of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

library: .venv/installed  ## prove checker/library/ and store the proofs
	$(BIN)/python -m checker.commands.prebuild
	for name in sets coordinates derivatives probability; do $(BIN)/python -m checker.commands.prebuild $$name || exit; done
	$(MAKE) docs

docs: .venv/installed  ## write docs/library.md from the library
	mkdir -p build
	$(BIN)/python -m checker.report.catalogue > build/library.md
	mv build/library.md docs/library.md

picture: .venv/installed  ## draw docs/report.png, with Chromium
	mkdir -p build
	$(BIN)/stepcheck check proofs/perceptron/distance_audit.proof --format html --output build/audit.html
	$(CHROMIUM) --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
		--disable-component-update --disable-sync --user-data-dir=build/chromium $$(test $$(id -u) = 0 && echo --no-sandbox) \
		--hide-scrollbars --window-size=1040,1535 --force-device-scale-factor=1.5 --screenshot=docs/report.png build/audit.html

lean: .venv/installed-dev  ## have Lean check the export of every worked proof
	$(BIN)/pytest tests/export/gallery.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@ .venv/installed
