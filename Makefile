# Each target installs what it lacks, from Debian and PyPI. CONTRIBUTING.md describes them.

BIN := .venv/bin
JOBS ?= $(shell nproc)
WITH_PYTHON := -DVECBERG_PYTHON=ON -DPython_EXECUTABLE=$(CURDIR)/$(BIN)/python
WITH_ASAN := -DVECBERG_SANITIZE=address,undefined
WITH_FUZZER := $(WITH_ASAN),fuzzer-no-link
WITH_TSAN := -DVECBERG_SANITIZE=thread
CTEST := ctest --parallel $(JOBS) --output-on-failure --no-tests=error --timeout 600 --test-dir
PYTEST := $(BIN)/pytest -p xdist --numprocesses $(JOBS) --dist loadfile
WITH_SERVICES := PATH="$$PATH:$(CURDIR)/.venv/conda/bin"
C_FILES = $(shell find include src server cli python tests examples bench -name '*.[ch]')
PACKAGE_FILES = pyproject.toml CMakeLists.txt \
	$(shell find cmake include src server cli python -name __pycache__ -prune -o -print)

# Several builds have the same flags, and through ccache they share one compilation.
export CC
export CMAKE_C_COMPILER_LAUNCHER ?= ccache
export CCACHE_BASEDIR ?= $(CURDIR)

configure = cmake -S . -B $(1) -G Ninja --log-level=WARNING -DVECBERG_TESTS=ON $(2)
compile = $(call configure,$(1),$(2)) && cmake --build $(1) --parallel $(JOBS)

.PHONY: build test test-services test-sanitizers demo lint format clean bench \
	$(addprefix bench-,cold commits filtered ingest life load parquet recall registry scale scan \
		service storage writes)
.NOTPARALLEL: # apt-get and pip cannot run twice at once
.SUFFIXES: # or make would build the folder server/assets from assets.c

build: needs-build
	$(call compile,build,$(WITH_PYTHON))

test: build needs-test .venv/installed
	$(CTEST) build
	$(PYTEST) tests/python tests/scripts

test-services: needs-test needs-services .venv/installed
	$(WITH_SERVICES) $(BIN)/pytest tests/services

# Python itself leaks, so only the C tests and the server are checked for that. ASan must find C++'s
# exceptions when it starts, and it would spoil measurements and caps of memory.
PYTHON_UNDER_ASAN = ASAN_OPTIONS=detect_leaks=0 PYTHONMALLOC=malloc \
	LD_PRELOAD="$(shell $(CC) -print-file-name=libasan.so) libstdc++.so.6" \
	PYTHONPATH=$(CURDIR)/build-asan/python VECBERG_COMMAND=build-asan/cli/vecberg
# The service has its own run, and the manual and the examples only repeat other tests.
NOT_UNDER_ASAN := -k "not (memory or test_limits or test_service or test_manual or test_examples)"

test-sanitizers: needs-build needs-test .venv/installed
	$(call compile,build-asan,$(WITH_ASAN) $(WITH_PYTHON))
	$(CTEST) build-asan
	VECBERG_COMMAND=build-asan/cli/vecberg $(BIN)/pytest tests/python/test_service*.py -k "not memory"
	$(PYTHON_UNDER_ASAN) $(PYTEST) --capture=sys tests/python $(NOT_UNDER_ASAN)
	$(call compile,build-tsan,$(WITH_TSAN))
	@echo "Under TSan, ann_recall_test is left out: it takes minutes, and others cover its threads"
	$(CTEST) build-tsan --exclude-regex ann_recall_test
	VECBERG_COMMAND=build-tsan/cli/vecberg $(BIN)/pytest tests/python/test_service_soak.py -k "not memory"

FUZZ := scripts/fuzz.sh build-fuzz/tests/fuzz/fuzzer
FUZZ_SECONDS ?= 120

.PHONY: fuzzer test-fuzz fuzz
fuzzer: needs-fuzz
	$(call configure,build-fuzz,-DCMAKE_C_COMPILER=clang $(WITH_FUZZER))
	cmake --build build-fuzz --parallel $(JOBS) --target fuzzer

test-fuzz: fuzzer
	rm -rf build-fuzz/short
	$(FUZZ) build-fuzz/short "-seed=1 -runs=20000 -max_total_time=1"

fuzz: fuzzer
	$(FUZZ) build-fuzz/corpus -max_total_time=$(FUZZ_SECONDS) $(TARGETS)

.PHONY: test-arm
test-arm: needs-arm
	scripts/test-arm.sh

.PHONY: wheel deb test-install test-fresh-debian
wheel: needs-package
	PATH="$(CURDIR)/$(BIN):$$PATH" scripts/wheel.sh

deb: needs-package
	cmake -S . -B build-deb -G Ninja --log-level=WARNING -DCMAKE_INSTALL_PREFIX=/usr $(CMAKE_ARGS)
	cmake --build build-deb --parallel $(JOBS) --target package
	mkdir -p dist && rm -f dist/*.deb && mv build-deb/*.deb dist

test-install: build wheel deb needs-test needs-services needs-install .venv/installed
	$(WITH_SERVICES) $(BIN)/pytest tests/install --ignore tests/install/test_fresh_debian.py

test-fresh-debian: wheel deb needs-test needs-services needs-install .venv/installed
	$(WITH_SERVICES) $(BIN)/pytest tests/install/test_fresh_debian.py

demo: needs-demo .venv/installed
	$(BIN)/python examples/demo.py

# Faiss's OpenBLAS does not know newer processors, and would fall back to kernels a quarter as fast.
BEST_BLAS = env -u OPENBLAS_L2_SIZE OPENBLAS_CORETYPE=$(shell \
	grep -qw avx512vl /proc/cpuinfo && echo SkylakeX || { grep -qw avx2 /proc/cpuinfo && echo Haswell; })

bench: needs-bench .venv/installed
	$(BEST_BLAS) \
		$(BIN)/python bench/search.py $(if $(QUICK),--quick) $(if $(SETS),--sets $(SETS)) \
		$(if $(PEERS),--peers $(PEERS)) $(if $(AVX2),--avx2)

bench-cold bench-filtered bench-life bench-scale: bench-%: needs-bench .venv/installed
	$(BEST_BLAS) $(BIN)/python bench/$*.py

bench-storage: needs-bench needs-services .venv/installed
	$(WITH_SERVICES) $(BIN)/python bench/storage.py

bench-ingest: needs-test needs-services .venv/installed
	$(BIN)/python bench/ingest.py $(if $(QUICK),--quick)

bench-parquet: needs-test .venv/installed
	$(BIN)/python bench/parquet.py

bench-scan: needs-test .venv/installed
	$(BIN)/python bench/scan.py

bench-commits: needs-test .venv/installed
	$(BIN)/python bench/commits.py $(if $(QUICK),--quick)

.PHONY: bench-width
bench-width: build needs-test needs-services .venv/installed
	$(BIN)/python bench/width $(if $(QUICK),--quick)

bench-load: needs-bench .venv/installed
	$(BIN)/python bench/load.py $(if $(QUICK),--quick)

bench-writes: needs-test .venv/installed
	$(BIN)/python bench/writes.py $(if $(QUICK),--quick)

bench-recall: needs-bench .venv/installed
	$(BIN)/python bench/recall.py $(if $(SETS),--sets $(SETS))

bench-registry: build needs-services .venv/installed
	$(BIN)/python bench/registry.py $(if $(QUICK),--quick)

bench-service: needs-bench .venv/installed
	$(BIN)/python bench/service.py $(if $(QUICK),--quick)

lint: needs-lint
	$(BIN)/python scripts/check_layers.py
	@clang-format --dry-run --Werror $(C_FILES) && echo "clang-format: $(words $(C_FILES)) files pass"
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	$(call configure,build,$(WITH_PYTHON))
	@scripts/tidy.sh build $(JOBS) $(filter-out %_neon.c,$(filter %.c,$(C_FILES)))
	clang-tidy --quiet $(filter %_neon.c,$(C_FILES)) -- --target=aarch64-linux-gnu -std=c11 \
		-isystem /usr/aarch64-linux-gnu/include -D_GNU_SOURCE -Isrc -Iinclude

format: needs-lint
	@clang-format -i $(C_FILES)
	$(BIN)/ruff check --quiet --select I --fix
	$(BIN)/ruff format

clean:
	rm -rf build build-*/ dist .venv

needs-%:
	@scripts/install.sh build $*

.venv/installed: $(PACKAGE_FILES) | needs-build
	SKBUILD_BUILD_DIR=build-python $(BIN)/pip install .
	@touch $@
