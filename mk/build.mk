# The libraries and the commands. mk/$(GOOS).mk gives link_shared and merge_archive.

LEAN_TAGS := praxo_no_sqlite praxo_no_postgres praxo_no_cel praxo_no_mcp praxo_no_otel
LEAN = BUILD=$(call quote,$(BUILD)/lean) TAGS=$(call quote,$(or $(TAGS),$(LEAN_TAGS)))

HEADERS := $(wildcard include/*.h)
COMMANDS := $(addsuffix $(EXE),$(notdir $(wildcard cmd/*)))
SOURCES := go.mod go.sum mk/build.mk mk/$(GOOS).mk mk/exports.map $(HEADERS) $(sort $(shell \
	find $(wildcard adapters capi cmd config core internal spec) \
	\( -name testdata -o -name vectors -o -path spec/runner -o -name '*_test.go' -o -name '.*' \) -prune -o -type f -print))

# The tag leaves out 1.4 MB of pgx's array types; adapters/sqlstore/postgres registers the types that it sends.
GO_BUILD = $(GO) build -tags=$(call quote,$(strip nopgxregisterdefaulttypes $(TAGS))) $(GO_BUILD_FLAGS)

# Go's cache does not see headers outside a package, so their checksum rides on a flag that changes nothing.
HEADER_SUM := $(firstword $(shell cat $(HEADERS) $(sort $(wildcard capi/internal/*/*.h)) | cksum))
GO_LIBRARY = $(GO_BUILD) -gcflags=./capi/...=-D=headers$(HEADER_SUM)
GO_STRIP := -s -w
tool = $(shell $(CC) -print-prog-name=$(1))
KEEP_OURS := --wildcard --keep-global-symbol='praxo_*' --keep-global-symbol='px_*'

.PHONY: shared static commands worker all lean clean facts FORCE
shared: $(OUT)/$(SHARED)
static: $(OUT)/libpraxo.a
commands: $(foreach command,$(COMMANDS),$(OUT)/bin/$(command))
all: shared static commands

lean:
	$(MAKE) $(LEAN) shared

clean:
	rm -rf $(OUT)

# What CMakeLists.txt needs to know, one a line.
facts:
	@printf '%s\n' $(SHARED) $(LINK_NAME) $(call quote,$(SYSTEM_LIBS))

# Links are slow. These files change only when the settings or the set of sources do.
SETTINGS := $(MACHINE) $(TAGS) $(GO_BUILD_FLAGS) $(GO_STRIP) $(GOEXPERIMENT) $(CGO_CFLAGS) $(SHARED_FLAGS) $(LDFLAGS) $(SOURCES)
$(OUT)/obj/shared.settings $(OUT)/obj/static.settings $(OUT)/obj/commands.settings: FORCE
	@mkdir -p $(OUT)/obj
	@settings=$(call quote,$(strip $(SETTINGS))); echo "$$settings" | cmp -s - "$@" || echo "$$settings" >"$@"

$(OUT)/$(SHARED): $(SOURCES) $(OUT)/obj/shared.settings
	$(link_shared)

# -w drops Go's debug information and keeps that of the C code, which the ABI gate reads.
$(OUT)/libpraxo.a: $(SOURCES) $(OUT)/obj/static.settings
	$(GO_LIBRARY) -buildmode=c-archive -ldflags=-w -o $(OUT)/obj/go.a ./capi
	$(merge_archive)
	rm -f "$@" && $(call tool,ar) rcs "$@" $(OUT)/obj/praxo.o
	rm $(OUT)/obj/go.a $(OUT)/obj/praxo.o

# As position-independent programs, the commands reuse the packages that were compiled for the libraries.
$(foreach command,$(COMMANDS),$(OUT)/bin/$(command)): $(SOURCES) $(OUT)/obj/commands.settings
	$(GO_BUILD) -buildmode=pie -ldflags='-s -w' -o "$@" ./cmd/$(basename $(lastword $(subst /, ,$@)))

# A module of its own, which `all` leaves out: only its users download the Temporal SDK.
worker:
	@mkdir -p $(OUT)/bin
	cd worker && $(GO_BUILD) -buildmode=pie -ldflags='-s -w' -o $(call quote,$(ABSOLUTE_BUILD)/bin/praxo-worker$(EXE)) .
