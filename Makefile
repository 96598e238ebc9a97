PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint requirements.lock
TOOLS := $${CLAI_TOOLS_DIR:-$${XDG_CONFIG_HOME:-$$HOME/.config}/clai/tools.d}

.PHONY: help demo test lint check bench lock clean install-wikipedia

help: ## Show this list
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-18s %s\n", $$1, $$2 }' Makefile

demo: $(VENV)/.runtime ## List this folder by size, through the built-in model
	$(BIN)/clai --local --risk-appetite 1 list files by size

test: $(VENV)/.dev ## Run the tests
	$(BIN)/pytest --numprocesses 3 --dist loadgroup

lint: $(VENV)/.dev ## Check style, types and the direction of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --no-incremental
	$(BIN)/lint-imports

check: test lint ## Run the tests and the linters

bench: $(VENV)/.dev ## Run every benchmark, and fail if any missed a target
	@missed=; for name in risk fit memory shell_start skills undo speed 'accuracy --local --half odd'; do \
		echo "== $$name"; PYTHONPATH=scripts $(BIN)/python -m scripts.bench_$$name || missed="$$missed $${name%% *}"; \
	done; [ -z "$$missed" ] || { echo "Missed or failed:$$missed"; exit 1; }

install-wikipedia: ## Install the example MCP server, in an environment of its own
	umask 077 && $(PYTHON) -m venv "$(TOOLS)/wikipedia-env"
	umask 077 && "$(TOOLS)/wikipedia-env/bin/python" -m pip install --quiet --constraint requirements.lock examples/wikipedia/
	@if [ -e "$(TOOLS)/wikipedia.json" ]; then echo "Kept your $(TOOLS)/wikipedia.json"; \
		else install -m 600 examples/wikipedia/wikipedia.json "$(TOOLS)"; fi
	@echo "Try it with: clai tools list. Requests use it once clai.cfg has use_tools=true."

lock: ## Pin every dependency afresh (needs uv)
	uv pip compile --quiet --universal --python-version 3.11 --extra dev --no-header --no-annotate \
		--output-file requirements.lock pyproject.toml

clean: ## Remove the environment, builds and caches
	rm -rf $(VENV) dist .hypothesis .*_cache

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.runtime: pyproject.toml requirements.lock | $(BIN)/python
	$(INSTALL) --editable .
	@touch $@

$(VENV)/.dev: pyproject.toml requirements.lock | $(BIN)/python
	$(INSTALL) --editable '.[dev]'
	@touch $@ $(VENV)/.runtime
