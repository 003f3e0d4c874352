# With a ROS 2 installation sourced, these use it. Without one they use wheels of ROS_WHEELS.
ROS_WHEELS ?= jazzy
PEER_PYTHON ?= python3.12
DATA ?= ../shared/data
ifdef ROS_DISTRO
PYTHON ?= python3
EXTRAS ?= fleet,review,train,test
else
PYTHON ?= python$(shell cat .python-version)
EXTRAS ?= fleet,review,train,test,qt
endif
RUN := scripts/in-ros
export VIDEO VIDEOS

.PHONY: build demo test lint bench accuracy weights clean

build: .venv/.base
	scripts/build

demo: build
	@$(RUN) install/lib/litefat_ros/demo "$$VIDEO"

# The ROS tests depend on timing, so they have the machine to themselves.
test: lint
ifdef PYTEST_ARGS
	$(RUN) pytest $(PYTEST_ARGS)
else
	OMP_NUM_THREADS=1 $(RUN) pytest --numprocesses 2 --dist loadfile --ignore test/ros
	$(RUN) pytest test/ros
endif

lint: .venv/.extras build
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) lint-imports

bench: .venv/.extras build .venv/peer/.done
	set -e; for name in speed streaming skipping node $${VIDEOS:+own_videos} soak commands review transport; \
	  do $(RUN) python -m benchmarks.$$name $(DATA); done
	FASTRTPS_DEFAULT_PROFILES_FILE=config/fastdds_large_images.xml $(RUN) python -m benchmarks.transport $(DATA)

accuracy: .venv/.extras build .venv/peer/.done
	set -e; for name in parity drowsiness blink_timing cabins eyes hands accuracy smiles limits; \
	  do $(RUN) python -m benchmarks.$$name $(DATA); done

weights: .venv/.extras
	OMP_NUM_THREADS=1 .venv/bin/litefat train $(DATA) --preset shipped --split none --out runs/shipped
	.venv/bin/litefat export runs/shipped --out litefat_ros/perception/models/shipped.litefat
	OMP_NUM_THREADS=1 .venv/bin/litefat train-eyes $(DATA) --out litefat_ros/perception/models/shipped.eyes

clean:
	rm -rf build install log

.venv/.base: setup.cfg $(wildcard requirements/*.txt) scripts/make-venv
	scripts/make-venv $(PYTHON) $(ROS_WHEELS)
	touch $@

.venv/.extras: .venv/.base
	.venv/bin/pip install --quiet -c .venv/constraints.txt -e ".[$(EXTRAS)]"
	touch $@

# The last MediaPipe with the peer's face mesh needs NumPy 1 and Python 3.12 at most.
.venv/peer/.done: | .venv/.base
	$(PEER_PYTHON) -m venv .venv/peer
	.venv/peer/bin/pip install --quiet mediapipe==0.10.21 'av>=19' $$(grep -E 'rclpy|sensor' requirements/ros-jazzy.txt)
	touch $@
