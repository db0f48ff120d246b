# Needs only Python 3.11+, git and make. If uv is absent, it is set up in .tools.
PYTHON ?= python3
UV := $(if $(shell command -v uv),uv,.tools/bin/uv)
RUN := $(UV) run --locked --extra lab

# Without cached bytecode, every stage would spend ten seconds importing TensorFlow.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: env repro test lint wheel benchmark fast

env: $(filter .tools/%,$(UV))
	$(UV) sync --locked --extra lab

repro: env
	$(RUN) dvc repro

test: env
	$(RUN) pytest -n 2 --dist loadfile

lint: env
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy src
	$(RUN) lint-imports --no-cache

wheel: env
	$(RUN) python tests/check_wheel.py "$(UV)" $(PYTHONS)

benchmark: env
	$(RUN) --group benchmark python benchmarks/run.py --songs "$(SONGS)" --jamendo "$(JAMENDO)" $(ONLY)

fast: env
	$(RUN) python recipes/shipped/build.py "$(DATA)" build/fast

.tools/bin/uv:
	$(PYTHON) -m venv .tools
	.tools/bin/python -m pip install --quiet uv
