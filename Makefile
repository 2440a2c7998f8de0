PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
PIP := $(BIN)/python -m pip -q --disable-pip-version-check
ENGINE := $(BIN)/python scripts/build_engine.py
# `make vsix PORTABLE=` packs llama.cpp for this CPU alone, which saves minutes.
PORTABLE ?= --portable

.PHONY: demo quick test lint generate e2e vsix wheel setup announce

demo: announce .venv/.runs
	@$(BIN)/python scripts/demo.py

announce:
	@echo "Whatever is missing gets set up first:"
	@echo "  - Python packages, into .venv/ (about 300 MB)"
	@echo "  - llama.cpp, compiled once for this CPU into ~/.cache/lsr-build (a few minutes)"
	@echo "  - from Hugging Face, the model that suits this machine (1.1 GB on most), or else SmolLM2-360M"

# The unit tests: no sandbox, model, server or browser.
quick: setup
	$(BIN)/python -m pytest -q -m "not slow and not e2e"

# The tests of the main path use a real model, which is downloaded once.
test: setup node_modules/.ready
	npm run --silent test
	$(BIN)/lsr model pull smollm2-360m --no-test
	$(BIN)/python -m pytest -n auto --maxprocesses 4

lint: setup node_modules/.ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent lint

# The manifest's settings, the tables in docs/settings.md and extension/protocol.ts.
generate: setup
	$(BIN)/python scripts/generate.py

# Needs code-server, chromium, nvim, llama-server, ollama and lavapipe; .ci/run installs them.
e2e: vsix
	$(BIN)/lsr model pull smollm2-360m --no-test
	$(BIN)/python -m pytest -m e2e

vsix: setup node_modules/.ready
	npm run --silent build
	rm -f dist/*.vsix
	wheel=$$($(ENGINE) --gpu $(PORTABLE)) && target=$$($(BIN)/python scripts/bundle.py "$$wheel") && \
	npx vsce package --target $$target --out dist/ --no-dependencies --allow-missing-repository --readme-path extension/README.md

# The two wheels that install LSR without a compiler.
wheel: setup
	rm -f dist/*.whl
	wheel=$$($(ENGINE) --gpu $(PORTABLE)) && $(PIP) wheel --no-deps -w dist . "$$wheel"

setup: .venv/.ready

.venv/.ready: .venv/.runs
	$(PIP) install -r requirements.txt
	@touch $@

# Only what LSR needs to run, and pytest for the example.
.venv/.runs: requirements.txt pyproject.toml scripts/engine.cmake
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11, 4) and "LSR needs Python 3.11.4 or later: run make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(PIP) install -c requirements.txt cmake ninja
	wheel=$$($(ENGINE)) && $(PIP) install --force-reinstall --no-deps "$$wheel" && \
	$(PIP) install -c requirements.txt "$$wheel" -e . pytest
	@touch $@

node_modules/.ready: package-lock.json
	npm ci
	touch $@
