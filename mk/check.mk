# Tests, linters and measurements. All but Go's own tests see the library only through an installed prefix.

STAGE := $(ABSOLUTE_BUILD)/prefix
SHARED_VECTORS := $(wildcard $(call escape,$(or $(PRAXO_SHARED),../shared))/contract/vectors)
VECTORS ?= spec/vectors

# Tests run make themselves, as a user would: not with this one's options.
STAGED := env -u MAKEFLAGS -u MAKELEVEL -u BUILD -u TAGS -u GOOS -u GOARCH PRAXO_PREFIX=$(call quote,$(STAGE)) \
	PRAXO_LIBRARY=$(call quote,$(STAGE)/$(SHARED_DIR)/$(SHARED)) PRAXO_BUILD=$(call quote,$(ABSOLUTE_BUILD)) \
	PYTHONPATH=$(call quote,$(CURDIR)/bindings/python:$(CURDIR)/tests)
GO_TEST := $(PYTHON) tests/run_go.py $(GO) test
UNITTEST := $(STAGED) $(PYTHON) tests/run.py

# `make test-tests/install` runs one suite.
SUITES := $(patsubst %/,test-%,$(sort $(dir $(wildcard $(addsuffix /test*.py,bindings/*/tests api/tests tests/*)))))
CHECKS := test-go $(SUITES) test-sanitizers abi test-vectors

.PHONY: stage test $(CHECKS) test-programs test-lean baseline conformance demo bench bench-durable bench-wide eval soak fuzz race
.PHONY: lint lint-go lint-c lint-python

stage: all
	@$(MAKE) -s install DESTDIR= PREFIX=$(call quote,$(STAGE)) LIBDIR=lib

test:
	$(MAKE) --keep-going $(CHECKS)

test-go:
	$(GO_TEST) ./...

$(SUITES): test-%: stage
	@echo "== $*"
	@$(UNITTEST) $*

abi: stage
	$(PYTHON) api/gate.py check $(call quote,$(STAGE))

baseline: stage
	$(PYTHON) api/gate.py record $(call quote,$(STAGE))

conformance: stage
	@$(STAGED) $(PYTHON) spec/runner/run.py $(call quote,$(VECTORS))

test-vectors: stage
	@$(STAGED) $(PYTHON) spec/runner/run.py spec/vectors
ifneq ($(SHARED_VECTORS),)
	@$(STAGED) $(PYTHON) spec/runner/run.py $(call quote,$(SHARED_VECTORS))
else
	@echo 'SKIP the published vectors: needs contract/vectors under $$PRAXO_SHARED' && test -z "$$PRAXO_NO_SKIP"
endif

# The C and C++ tests on the shared library alone: what the sanitizer, race and cross builds run.
test-programs: shared
	@$(MAKE) -s install-shared DESTDIR= PREFIX=$(call quote,$(STAGE)) LIBDIR=lib
	@WINEPATH=$(call quote,$(STAGE)/bin) $(UNITTEST) bindings/c/tests SharedLibraryTest

# The packages with C code.
C_FOLDERS := $(sort $(dir $(wildcard capi/*.c capi/internal/*/*.c)))

# The overlay adds a file of cgo flags to each of those. CGO_CFLAGS would compile every other package again too.
# The underscore hides those files from `go vet ./...`.
SANITIZE := -fsanitize=address,undefined
$(OUT)/obj/overlay.json: FORCE
	@mkdir -p $(OUT)/obj
	@$(GO) list -f '{{.Name}} {{.Dir}}' $(addprefix ./,$(C_FOLDERS)) | while read -r name folder; do \
		printf 'package %s\n// #cgo CFLAGS: %s -fno-omit-frame-pointer\n// #cgo LDFLAGS: %s\nimport "C"\n' \
			$$name $(SANITIZE) $(SANITIZE) >$(OUT)/obj/_$$name.go; \
		printf '"%s/sanitize.go": "%s"\n' "$$folder" $(OUT)/obj/_$$name.go; \
	done | paste -sd, - | sed 's/.*/{"Replace": {&}}/' >"$@"

test-sanitizers: $(OUT)/obj/overlay.json
	@echo "== sanitizers"
	@if echo 'int main(void) { return 0; }' | $(CC) $(SANITIZE) -x c - -o $(OUT)/obj/probe 2>/dev/null; then \
		UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1 PRAXO_TEST_FLAGS=$(SANITIZE) \
		$(MAKE) -s BUILD=$(OUT)/sanitized GO_STRIP= GO_BUILD_FLAGS=$(call quote,-overlay=$(OUT)/obj/overlay.json) test-programs; \
	else echo 'SKIP the sanitizers: needs $(CC) $(SANITIZE)' && test -z "$$PRAXO_NO_SKIP"; fi

# The race detector can watch only data at low addresses, so the library asks to be loaded there.
race:
	GOEXPERIMENT=cgocheck2 $(GO_TEST) -race ./...
	GOEXPERIMENT=cgocheck2 GORACE=halt_on_error=1 $(MAKE) BUILD=$(OUT)/race GO_BUILD_FLAGS=-race \
		LDFLAGS=-Wl,-Ttext-segment=0x10000000 test-programs

test-lean:
	$(MAKE) $(LEAN) abi
	$(GO_TEST) -tags='$(LEAN_TAGS)' ./config/...

# $(call example,NAME,PROGRAM) builds examples/NAME.c on the staged library.
example = $(CC) -std=c99 -Wall -Wextra examples/$1.c -o $2 -I$(OUT)/prefix/include -L$(OUT)/prefix/lib -lpraxo \
	-Wl,-rpath,$(call quote,$(STAGE)/lib)

demo: stage
	$(call example,demo,$(OUT)/demo)
	@$(OUT)/demo

bench: stage
	@$(STAGED) $(PYTHON) bench/run.py $(ARGS)
	@$(if $(ARGS),,echo && $(STAGED) $(PYTHON) bench/durable/run.py)

bench-durable: stage
	@$(STAGED) $(PYTHON) bench/durable/run.py $(ARGS)

bench-wide: stage
	@$(STAGED) $(PYTHON) bench/wide/run.py $(call quote,$(value ARGS))

# The copy of the requirements marks a finished install.
eval: stage
	@cmp -s bench/eval/requirements.txt $(OUT)/eval/venv/requirements.txt || { \
		$(PYTHON) -m venv $(OUT)/eval/venv && $(OUT)/eval/venv/bin/python -m pip install -q -r bench/eval/requirements.txt && \
		cp bench/eval/requirements.txt $(OUT)/eval/venv; }
	@$(call example,add,$(OUT)/eval/add)
	@$(STAGED) $(OUT)/eval/venv/bin/python bench/eval/run.py $(OUT)/eval $(ARGS)

soak: stage
	@$(STAGED) $(PYTHON) tests/soak/run.py --full $(ARGS)
	$(GO) test ./core -run WholeLife -whole-sweep

# Go fuzzes one target at a time. FUZZ chooses among them, as an extended regular expression.
FUZZ ?= .
FUZZ_TIME ?= 20s
fuzz:
	@grep -roE --include='*_test.go' '^func Fuzz[A-Za-z0-9]+' adapters cmd config core internal | sed 's|/[^/]*:func | |' | \
	grep -E $(call quote,$(FUZZ)) | sort | { failed=0; while read -r folder name; do \
		echo "== $$folder $$name"; \
		$(GO) test ./$$folder -run '^$$' -fuzz "^$$name\$$" -fuzztime $(FUZZ_TIME) -fuzzminimizetime 50x $(ARGS) </dev/null || failed=1; \
	done; exit $$failed; }

lint:
	$(MAKE) --keep-going lint-go lint-c lint-python

lint-go:
	golangci-lint run --allow-parallel-runners
	cd worker && golangci-lint run --allow-parallel-runners

# cgo runs only to write the header of Go's exports.
lint-c:
	mkdir -p $(OUT)/obj/cgo
	export CPATH=$(call quote,$(CURDIR)/include:$(CURDIR)/capi/internal/bridge); for folder in $(C_FOLDERS); do \
		(cd $$folder && $(GO) tool cgo -objdir $(call quote,$(ABSOLUTE_BUILD)/obj/cgo) $$($(GO) list -f '{{join .CgoFiles " "}}') && \
		$(CC) -Wall -Wextra -Wno-unused-parameter -Werror -fsyntax-only \
			-isystem $(call quote,$(ABSOLUTE_BUILD)/obj/cgo) -I. $$($(GO) list -f '{{join .CFiles " "}}')) || exit; \
	done

# mypy takes only one module named run at a time.
lint-python:
	ruff check .
	ruff format --check .
	mypy
	pyright
	mypy bench/*.py
	mypy bench/durable/*.py
	MYPYPATH=bindings/python mypy bench/wide/*.py
	MYPYPATH=bindings/python mypy --ignore-missing-imports bench/eval/*.py
	MYPYPATH=bindings/python mypy examples/*.py
	MYPYPATH=bindings/python mypy examples/support_service/*.py
	MYPYPATH=bindings/python mypy spec/runner/*.py
