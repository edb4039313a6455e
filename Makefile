# Each target installs what it needs into .venv. Choose the Python with `make lab PYTHON=python3.12`.
PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)
# One thread each, or the workers' linear algebra would fight over the cores.
PARALLEL := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest -n auto --maxprocesses 4
NBVAL := --nbval --nbval-current-env

.PHONY: lab site test test-long lint environments bench outputs

lab: .venv/with-lab
	$(BIN)/python -m mcmc_widgets mcmc-lessons --allow-root $(LAB)

site: .venv/with-site
	$(BIN)/python -m mcmc_widgets mcmc-site --site $(SCRIPTS)

test: .venv/with-test
	$(PARALLEL) --dist worksteal -m "not (slow or integration or browser or environment)"
	$(PARALLEL) --dist loadfile $(NBVAL) notebooks

test-long: .venv/with-test node_modules
	$(PARALLEL) --dist worksteal -m "(slow or integration) and not (browser or environment)" --ignore tests/notebooks
	$(PARALLEL) --dist loadfile -m "slow or integration" tests/notebooks
	$(BIN)/python -m pytest $(NBVAL) notebooks/*other_libraries.ipynb notebooks/*model_checking.ipynb
	$(BIN)/python -m pytest -m browser

lint: .venv/with-test node_modules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	node_modules/.bin/tsc --project jsconfig.json

environments: .venv/with-test .venv/with-peers
	$(BIN)/python -m pytest -m environment tests/environments

bench: .venv/with-test .venv/with-peers
	$(BIN)/python -m benchmarks $(ONLY)

# Make afresh what is committed: the lessons' outputs, and the README's pictures.
outputs: .venv/with-test .venv/with-peers
	$(BIN)/jupyter nbconvert --to notebook --inplace --execute notebooks/*.ipynb \
		--ExecutePreprocessor.store_widget_state=False --ExecutePreprocessor.record_timing=False
	$(BIN)/jupyter nbconvert --to notebook --inplace --coalesce-streams notebooks/*.ipynb
	$(BIN)/python -m docs.pictures

.venv/with-%: pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@

.venv/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "This needs Python 3.11 or later. Name one, as in: make lab PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

# Without npm, the accessibility tests skip.
node_modules: package.json
	if command -v npm >/dev/null; then npm install --no-package-lock --no-audit --no-fund && touch $@; fi
