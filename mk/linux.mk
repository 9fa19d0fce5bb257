# How the libraries are linked on Linux.

SHARED := libpraxo.so.$(MAJOR)
SHARED_DIR = $(LIBDIR)
LINK_NAME := libpraxo.so
SYSTEM_LIBS := -lpthread -ldl -lresolv -lm

# Packed relocations make the library a tenth smaller. glibc reads them from 2.36 on.
PACK_FLAGS := -Wl,-z,pack-relative-relocs
PACK_RELOCS ?= $(shell echo 'char new_enough[__GLIBC_PREREQ(2, 36) ? 1 : -1];' | \
	$(CC) -include features.h -x c - -shared -Wl,--fatal-warnings $(PACK_FLAGS) -o /dev/null 2>/dev/null && echo yes)
SHARED_FLAGS := -Wl,-soname,$(SHARED),-z,now -Xlinker "--version-script=$(CURDIR)/mk/exports.map" \
	$(if $(filter yes,$(PACK_RELOCS)),$(PACK_FLAGS))

define link_shared
$(GO_LIBRARY) -buildmode=c-shared -ldflags=$(call quote,$(GO_STRIP) -extldflags '$(SHARED_FLAGS) $(LDFLAGS)') \
	-o $(OUT)/obj/$(SHARED) ./capi
mv $(OUT)/obj/$(SHARED) $(OUT)/$(SHARED)
ln -sf $(SHARED) $(OUT)/$(LINK_NAME)
endef

# One object whose only global symbols are ours: the Go runtime's cannot meet those of a host.
define merge_archive
$(CC) -r -nostdlib -Wl,-T,mk/constructors.ld,-d,--force-group-allocation,--whole-archive $(OUT)/obj/go.a \
	-o $(OUT)/obj/praxo.o
$(call tool,objcopy) $(KEEP_OURS) $(OUT)/obj/praxo.o
endef
