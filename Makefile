BUILD ?= build
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)

# What scripts/setup.sh installed without root.
export PATH := $(CURDIR)/.deps/bin:$(CURDIR)/.deps/node/bin:$(PATH):$(CURDIR)/.deps/env/bin
MAKEFLAGS += --no-print-directory

REFERENCE ?= ../shared/reference
BACKEND ?= cpu

.PHONY: all web python package setup demo test test-portability validate lint format clean

all:
	@scripts/setup.sh build gpu view
	@cmake -S . -B $(BUILD) --log-level=WARNING $(OPTIONS)
	@cmake --build $(BUILD) --parallel $(JOBS)

setup:
	@scripts/setup.sh build gpu view formats video web browser python package test portability lint

web:
	@scripts/setup.sh build web
	@JOBS=$(JOBS) node web/scripts/build.mjs
	@node web/lab/build.mjs

python:
	@scripts/setup.sh build gpu python
	@$(MAKE) all OPTIONS="-DRUNNEL_PYTHON=ON $(OPTIONS)"

package:
	@scripts/setup.sh formats python package
	@$(MAKE) all web
	@cd $(BUILD) && cpack
	CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) .deps/python/bin/python -m pip wheel . --no-build-isolation \
		--no-deps --config-settings build-dir=$(BUILD)/wheel --wheel-dir $(BUILD)/packages

demo: all
	$(BUILD)/runnel run undertow-high --out out/demo --overwrite --set time.end=24 \
		--set 'output={every: 6, images: [dye, vorticity, speed, pressure]}'
	@echo "Start with out/demo/frames/dye_000002.png"

# The tests that build the engine with other compilers, or run it in a browser, have their own target.
test: SELECTION = --label-exclude portability
test-portability: SELECTION = --label-regex portability
test-portability: SETUP_GROUPS = portability
test test-portability:
	@scripts/setup.sh build gpu view formats video browser python package test $(SETUP_GROUPS)
	@$(MAKE) all OPTIONS="-DRUNNEL_TESTS=ON $(OPTIONS)"
	@cd $(BUILD) && ctest --parallel $(JOBS) --output-on-failure $(SELECTION) $(CTEST_OPTIONS)

validate: all
	$(BUILD)/validate $(BACKEND) full $(REFERENCE) docs/images $(CASE)

lint:
	@scripts/setup.sh build gpu view formats python test lint
	@$(MAKE) web
	@scripts/lint.sh $(JOBS)

format:
	@scripts/setup.sh python web lint
	git ls-files '*.c' '*.h' '*.cpp' | xargs clang-format-22 -i
	.deps/python/bin/ruff format --no-cache
	npm run --prefix web --silent format

clean:
	rm -rf build build-*
