.PHONY: demo test env lint

demo: env
	tools/in-env python tools/demo.py

test: lint
	tools/in-env pytest
	tools/in-env sh -c 'PYTHONPATH=.venv/numpy1:$$PYTHONPATH EXPECTED_NUMPY=1 pytest test/core'

lint: env
	tools/in-env ruff check .
	tools/in-env ruff format --check .
	tools/in-env mypy
	tools/in-env lint-imports

env:
	@tools/setup-env
