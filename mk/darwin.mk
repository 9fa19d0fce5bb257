# How the libraries are linked on macOS. CI has no Mac, so nothing tests this file.

SHARED := libpraxo.$(MAJOR).dylib
SHARED_DIR = $(LIBDIR)
LINK_NAME := libpraxo.dylib
SYSTEM_LIBS := -lresolv -Wl,-framework,CoreFoundation -Wl,-framework,Security

EXPORTS := -Wl,-exported_symbol,_praxo_*,-exported_symbol,_px_*

define link_shared
$(GO_LIBRARY) -buildmode=c-shared -o $(OUT)/obj/$(SHARED) \
	-ldflags='$(GO_STRIP) -extldflags "-Wl,-install_name,@rpath/$(SHARED) $(EXPORTS)"' ./capi
mv $(OUT)/obj/$(SHARED) $(OUT)/$(SHARED)
ln -sf $(SHARED) $(OUT)/$(LINK_NAME)
endef

define merge_archive
$(CC) -r -nostdlib '$(EXPORTS)' -Wl,-force_load,$(OUT)/obj/go.a -o $(OUT)/obj/praxo.o
endef
