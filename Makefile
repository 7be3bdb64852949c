PYTHON ?= python3
MODEL ?= persona-local/HuggingFaceTB/SmolLM2-1.7B-Instruct
BIN := .venv/bin

.PHONY: install demo test lint docs bench

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[local]" --group dev
	touch $@

demo: install
	$(BIN)/python tasks/demo.py --model $(MODEL)

test: install
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: install
	$(BIN)/python docs/generate.py

bench: install
	PYTHONPATH=tests $(BIN)/python benchmarks/overhead.py
	PYTHONPATH=tests $(BIN)/python benchmarks/scaling.py
	$(BIN)/python benchmarks/error_rates.py
	$(BIN)/python benchmarks/metric_speed.py
	$(BIN)/python benchmarks/local_speed.py
	$(BIN)/python benchmarks/local_shortcuts.py
