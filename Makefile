PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
BENCHMARKS := $(filter-out $(addprefix benchmarks/,measure.py changelogs.py causes.py),$(wildcard benchmarks/*.py))
export PATH := $(BIN):$(PATH)

.PHONY: demo quick test lint bench

# bash and dash do differ, so the demo has worked only if likewise exits 1. A crash exits 1 too, but leaves no results.
demo: .venv/.installed
	@rm -f examples/shells/.likewise/results.json
	@cd examples/shells && { "$(BIN)/likewise" run; test $$? -eq 1; } && grep -q '"differs"' .likewise/results.json
	@echo "likewise exited 1: it found where dash differs from bash, as this demo intends."

quick: SELECTION := -m "not slow" --hypothesis-profile quick
quick test: .venv/.installed-dev
	.venv/bin/python -m compileall -q src  # tests start likewise often, and bytecode may be turned off
	.venv/bin/pytest -n auto --dist loadgroup $(SELECTION)

lint: .venv/.installed-dev
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/lint-imports

bench: .venv/.installed
	@status=0; for script in $(BENCHMARKS); do .venv/bin/python $$script || status=1; done; exit $$status

.venv/bin/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "needs Python 3.11 or later: set PYTHON=...")'
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | .venv/bin/pip
	.venv/bin/python -m pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/.installed-dev: pyproject.toml | .venv/bin/pip
	.venv/bin/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@ .venv/.installed
