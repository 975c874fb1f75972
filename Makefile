.PHONY: demo test long-test env lint ros-tests other-checks

# The tests of what runs on a robot, whose NumPy is older than pip's.
ON_A_ROBOT = test/core test/io test/facts test/world
ON_NUMPY_1 = tools/in-env sh -c 'PYTHONPATH=.venv/numpy1:$$PYTHONPATH EXPECTED_NUMPY=1 exec pytest "$$@"' --

demo: env
	tools/in-env python tools/demo.py

# Side by side, as the ROS tests spend much of their time waiting.
test:
	@tools/setup-env test
	@$(MAKE) --no-print-directory -j 2 --output-sync=target ros-tests other-checks

# The slow tests, the closed loops over 20 scenes each, and the soak. About an hour on two cores.
long-test: env
	tools/in-env pytest -m slow
	$(ON_NUMPY_1) -m hypothesis $(ON_A_ROBOT)
	tools/in-env python examples/restack.py --scenes 20 --at-least 18
	tools/in-env python examples/fetch.py --scenes 20 --at-least 18
	tools/in-env python tools/soak.py --minutes 30

ros-tests other-checks: export OMP_NUM_THREADS = 1

ros-tests: env
	tools/in-env pytest -m "not slow" test/nodes

# The ROS tests run in real time, so these give way to them.
other-checks: env
	nice $(MAKE) --no-print-directory lint
	nice tools/in-env pytest -n 2 --dist loadfile --no-loadscope-reorder -m "not slow" --ignore test/nodes
	nice $(ON_NUMPY_1) -m "not slow and not hypothesis" $(ON_A_ROBOT)

lint: env
	tools/in-env ruff check .
	tools/in-env ruff format --check .
	tools/in-env mypy
	tools/in-env lint-imports

env:
	@tools/setup-env
