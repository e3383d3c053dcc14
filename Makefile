# Every target sets up .venv and compiles what has changed. Needs Python 3.11+ and a C compiler.
#
#   make demo           simplify an example
#   make test           run the tests; ARGS goes to pytest
#   make test-checked   run them under AddressSanitizer and UBSan
#   make fuzz           fuzz the parser for ten minutes; needs clang; ARGS goes to libFuzzer
#   make lint           ruff, cython-lint, mypy and stubtest
#   make site           build the manual as a web site, in build/site
#   make benchmark      time each stage beside MLIR 22; ARGS names .mlir files
#   make profile ARGS="PASS FILE"    line_profiler on one pass
#   make build, make traced, make checked    only compile
#   make clean

PYTHON ?= python3
CLANG ?= clang
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check

# Prints the requirements of pyproject.toml, for the build or for an extra, one a line.
REQUIREMENTS := $(BIN)/python -c 'import sys, tomllib; \
  p = tomllib.load(open("pyproject.toml", "rb")); \
  groups = {"build": p["build-system"]["requires"], **p["project"]["optional-dependencies"]}; \
  print(*groups[sys.argv[1]], sep="\n")'

# Python itself is not instrumented, so the runtime is preloaded, and Python's own allocator is
# turned off. Python does not free everything at exit, so the tests count nodes to find leaks.
# Without libstdc++ beside it, the runtime would abort when JAX throws an exception.
CHECKED := PYTHONPATH=$(CURDIR)/build/checked/lib PYTHONSAFEPATH=1 PYTHONMALLOC=malloc \
  ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 UBSAN_OPTIONS=print_stacktrace=1 \
  LD_PRELOAD="$$($(CC) -print-file-name=libasan.so) $$($(CC) -print-file-name=libstdc++.so)"

.PHONY: demo test test-checked fuzz lint site benchmark profile build traced checked clean
.PRECIOUS: $(VENV)/%.installed

demo: build
	@cat examples/demo.mlir
	@printf '\n// After pyir-opt --simplify-regions:\n\n'
	@$(BIN)/pyir-opt examples/demo.mlir --simplify-regions

test: build $(VENV)/test.installed
	$(BIN)/python -m pytest $(ARGS)

# The sanitizers write to the process's standard error, which pytest must leave alone.
test-checked: checked $(VENV)/test.installed
	$(CHECKED) $(BIN)/python -m pytest --capture=sys -m "not unsanitized" $(ARGS)

# Recording where each allocation was made would slow the fuzzer fifty-fold.
fuzz: $(VENV)/build.installed $(VENV)/test.installed $(VENV)/fuzz.installed
	@CC=$(CLANG) LDSHARED="$(CLANG) -shared" PYIR_BUILD=fuzzed $(BIN)/python setup.py --quiet build
	PYTHONPATH=$(CURDIR)/build/fuzzed/lib PYTHONMALLOC=malloc \
	  ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1:malloc_context_size=0 \
	  LD_PRELOAD=$$($(BIN)/python -c 'import atheris; print(atheris.path())')/asan_with_fuzzer.so \
	  $(BIN)/python tests/fuzz/fuzz_text.py build/fuzzed/inputs -artifact_prefix=build/fuzzed/ \
	  -max_total_time=600 -max_len=4000 -timeout=25 -print_final_stats=1 $(ARGS)

# cython-lint looks for pycodestyle on the PATH.
lint: build $(VENV)/lint.installed $(VENV)/test.installed $(VENV)/profile.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(abspath $(BIN)):$$PATH" cython-lint $$(find pyir -name '*.pyx' -o -name '*.pxd')
	$(BIN)/mypy --strict pyir profiling
	$(BIN)/python -m mypy.stubtest --allowlist .ci/stubtest-allowlist \
	  $$(find pyir -name '*.pyx' | sed 's/\.pyx$$//; s,/,.,g')

site: build $(VENV)/site.installed
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build --strict
	@echo "Open build/site/index.html"

benchmark: build
	$(BIN)/python profiling/benchmark.py $(ARGS)

profile: $(VENV)/build.installed $(VENV)/profile.installed
	$(BIN)/python profiling/lines.py $(ARGS)

# Bytecode is written here, as pip would, since PYTHONDONTWRITEBYTECODE would triple the start-up.
build: $(VENV)/pyir.linked
	@$(BIN)/python setup.py --quiet build_ext --inplace
	@$(BIN)/python -m compileall -q pyir

traced checked: $(VENV)/build.installed
	@PYIR_BUILD=$@ $(BIN)/python setup.py --quiet build

clean:
	rm -rf build dist *.egg-info $(VENV)/pyir.linked
	find pyir -name '*.so' -delete

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit( \
	  "pyir needs Python 3.11 or newer: name one with make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/%.installed: pyproject.toml | $(BIN)/pip
	@echo "Installing the $* requirements in $(VENV)"
	@$(REQUIREMENTS) $* > $@.txt
	@$(PIP) -r $@.txt
	@mv $@.txt $@

$(VENV)/pyir.linked: $(VENV)/build.installed
	@echo "Compiling pyir; the first time takes a few minutes"
	@$(BIN)/python setup.py --quiet build_ext --inplace
	@$(PIP) --no-build-isolation --editable .
	@touch $@
