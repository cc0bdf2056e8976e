PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint docs benchmark

demo: $(VENV)/.core
	$(BIN)/deapx run keijzer6 --algorithm lahc --encoding tree:max_size=12 --seed 2
	$(BIN)/deapx compare pagie1 --algorithm lahc --algorithm generational --seeds 20 --out results/demo

# The second pass runs the kernels' tests again, with every index checked.
test: $(VENV)/.test
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest -q -n auto --maxprocesses 4 tests/engine tests/encodings tests/symbolic tests/tasks tests/plugins/test_lexicase.py tests/problems/test_classics.py

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/.docs
	$(BIN)/mkdocs build --strict --quiet

benchmark: $(VENV)/.peers
	$(BIN)/python tests/benchmarks/speed.py --chart docs/speed.png
	$(BIN)/python tests/benchmarks/interfaces.py
	$(BIN)/python tests/benchmarks/moves.py
	$(BIN)/python tests/benchmarks/time_to_error.py --seeds 3

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.core: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
