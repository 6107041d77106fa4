PYTHON ?= python3
BIN = .venv/bin
PYTEST = $(BIN)/pytest -q
# Version 0.1.0, which the upgrade test starts from and the benchmarks run as a peer.
RELEASED = abefceb

.PHONY: run install install-dev test test-postgresql test-browser test-tools test-faults test-upgrade lint bench requirements catalogs

run: install
	$(BIN)/python manage.py serve $(ARGS)

install: .venv/.installed

install-dev: .venv/.installed-dev

.venv/.installed: pyproject.toml requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "aioq needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile -r requirements.txt -e .
	@touch $@

.venv/.installed-dev: .venv/.installed
	$(BIN)/pip install --quiet --no-compile -r requirements.txt -e '.[dev]'
	@touch $@

test: install-dev
	$(PYTEST) -n auto --maxprocesses 4 $(ARGS)

test-postgresql: install-dev
	$(BIN)/python -m tests.on_postgresql $(PYTEST) -n auto --maxprocesses 4 $(ARGS)

test-browser test-tools test-faults test-upgrade: test-%: install-dev
	$(PYTEST) -m $* $(ARGS)

test-tools: .venv-recipes/.installed

.venv-recipes/.installed: pyproject.toml tests/aioq/runner/recipe-requirements.txt
	$(PYTHON) -m venv .venv-recipes
	.venv-recipes/bin/pip install --quiet --no-compile -r tests/aioq/runner/recipe-requirements.txt -e .
	@touch $@

test-upgrade: .venv-released/.installed

.venv-released/.installed:
	$(PYTHON) -m venv .venv-released
	git archive --prefix=source/ $(RELEASED) | tar -x -C .venv-released
	.venv-released/bin/pip install --quiet --no-compile -r .venv-released/source/requirements.txt .venv-released/source
	@touch $@

lint: install-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install .venv-peers/.installed .venv-released/.installed
	$(BIN)/python -m benchmarks $(ARGS)

.venv-peers/.installed: benchmarks/peers/requirements.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet -r $<
	@touch $@

catalogs: install-dev
	$(BIN)/python -m django update_catalogs --settings tests.settings

requirements:
	uv pip compile pyproject.toml --universal --python-version 3.11 --no-annotate --no-header --quiet -o requirements.txt
