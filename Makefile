.PHONY: demo test long-test env lint pytest

# The tests of what runs on a robot, whose NumPy is older than pip's.
ON_A_ROBOT = test/core test/io test/facts test/world

demo: env
	tools/in-env python tools/demo.py

# Side by side, as the ROS tests spend much of their time waiting.
test:
	@tools/setup-env test
	@$(MAKE) --no-print-directory -j 2 lint pytest

# The slow tests, the closed loops over 20 scenes each, and the soak. About an hour on two cores.
long-test: env
	tools/in-env pytest -m slow
	tools/in-env python examples/restack.py --scenes 20 --at-least 18
	tools/in-env python examples/fetch.py --scenes 20 --at-least 18
	tools/in-env python tools/soak.py --minutes 30

pytest: env
	OMP_NUM_THREADS=1 tools/in-env pytest -n 2 --dist loadfile --no-loadscope-reorder -m "not slow"
	tools/in-env sh -c 'PYTHONPATH=.venv/numpy1:$$PYTHONPATH EXPECTED_NUMPY=1 pytest -n 2 $(ON_A_ROBOT)'

lint: env
	tools/in-env ruff check .
	tools/in-env ruff format --check .
	tools/in-env mypy
	tools/in-env lint-imports

env:
	@tools/setup-env
