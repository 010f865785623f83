PYTHON ?= python3
JOBS ?= 2
BIN := .venv/bin
# The longest first, so that the cores finish together.
PAPERS := ayalew2022 gopatoti2022 narin2021 all
OUR_OWN := transfer shortcuts leaks own_model
GRIDS := $(patsubst grids/%.yaml,%,$(wildcard grids/*.yaml grids/*/*.yaml))
INSTALLED := .venv/installed
INSTALL := .uv/bin/uv pip install --python $(BIN)/python -c constraints.txt
# Jupyter starts its kernel from the PATH.
export PATH := $(CURDIR)/$(BIN):$(PATH)
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo book test lint pytest browser reproduce benchmark

demo: $(INSTALLED)
	$(BIN)/covidlib run $(PAPERS) --jobs $(JOBS) --out runs/demo \
		-p dataset phantom -p profile quick -p weights random
	$(BIN)/covidlib book
	@echo "The demo's notebooks and results: $(CURDIR)/runs/demo"

book: $(INSTALLED)
	$(BIN)/covidlib book

test: $(INSTALLED) browser
	$(MAKE) --no-print-directory --jobs 2 lint pytest

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

pytest: $(INSTALLED)
	@# Two test processes with a thread each. scikit-learn skips a check without the SciPy switch.
	OMP_NUM_THREADS=1 NUMBA_NUM_THREADS=1 SCIPY_ARRAY_API=1 $(BIN)/pytest -n 2 --dist worksteal

# The book's test drives Chromium: the system's, or else Playwright's own.
browser: $(INSTALLED)
	@command -v chromium >/dev/null || $(BIN)/playwright install chromium

reproduce: $(INSTALLED)
	$(BIN)/covidlib data fetch
	$(BIN)/covidlib run $(PAPERS) $(OUR_OWN) --as-published --jobs $(JOBS) --out runs/reproduce
	for grid in $(GRIDS); do \
		$(BIN)/covidlib run grids/$$grid.yaml --jobs $(JOBS) --out runs/reproduce/$$grid || exit; \
	done
	$(BIN)/covidlib book --runs runs/reproduce

# One chapter without the grids, as in `make reproduce-ozyurt2021`. It downloads only its own data.
reproduce-%: $(INSTALLED)
	$(BIN)/covidlib run $* --as-published --jobs 1 --out runs/reproduce
	$(BIN)/covidlib book --runs runs/reproduce

benchmark: $(INSTALLED)
	$(INSTALL) --quiet -e ".[benchmarks]"
	$(BIN)/python -m benchmarks

$(INSTALLED): pyproject.toml constraints.txt .python-version
	$(PYTHON) -m venv .uv
	.uv/bin/pip install -c constraints.txt uv
	@# uv takes the Python that .python-version names, and downloads it if this machine has none.
	.uv/bin/uv venv --allow-existing --seed .venv
	$(INSTALL) -e ".[test,dask]"
	@# Compiling every module takes longer than installing them, so only those in use are compiled.
	$(BIN)/python -c "import covidlib.audit, covidlib.cli.runner, covidlib.study"
	touch $@
