PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
PIP := $(BIN)/python -m pip -q
ENGINE := $(BIN)/python scripts/build_engine.py

.PHONY: demo test lint generate e2e vsix wheel setup announce

demo: announce setup
	@$(BIN)/python scripts/demo.py

announce:
	@echo "Whatever is missing gets set up first:"
	@echo "  - Python packages, into .venv/ (about 600 MB)"
	@echo "  - llama.cpp, compiled once into ~/.cache/lsr-build (about 10 minutes on 2 cores)"
	@echo "  - a model from Hugging Face: Qwen2.5-Coder-1.5B (1.1 GB), or else SmolLM2-360M (0.7 GB)"

# The tests of the main path use a real model, which is downloaded once.
test: setup
	$(BIN)/lsr model pull smollm2-360m
	$(BIN)/python -m pytest

lint: setup node_modules/.ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent lint

# The manifest's settings, the tables in docs/settings.md and extension/protocol.ts.
generate: setup
	$(BIN)/python scripts/generate.py

# Needs code-server, chromium, nvim and llama-server on PATH; .ci/run installs them.
e2e: vsix
	$(BIN)/lsr model pull smollm2-360m
	$(BIN)/python -m pytest -m e2e

vsix: setup node_modules/.ready
	npm run --silent build
	rm -f dist/*.vsix
	target=$$($(BIN)/python scripts/bundle.py "$$($(ENGINE))") && \
	npx vsce package --target $$target --out dist/ --no-dependencies --allow-missing-repository --no-rewrite-relative-links

# The two wheels that install LSR without a compiler.
wheel: setup
	$(PIP) wheel --no-deps -w dist . "$$($(ENGINE))"

setup: .venv/.ready

.venv/.ready: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11, 4) and "LSR needs Python 3.11.4 or later: run make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(PIP) install -r requirements.txt
	wheel=$$($(ENGINE)) && $(PIP) install --no-deps "$$wheel" -e .
	touch $@

node_modules/.ready: package-lock.json
	npm ci
	touch $@
