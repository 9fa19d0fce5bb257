# How the libraries are linked for Windows, with mingw-w64.

EXE := .exe
SHARED := libpraxo-$(MAJOR).dll
SHARED_DIR := bin
LINK_NAME := libpraxo.dll.a
SYSTEM_LIBS := -lws2_32 -lwinmm -lntdll

# cgo marks its own exports for every DLL, in the .drectve section. Linking the archive lets us drop the marks.
define link_shared
$(GO_LIBRARY) -buildmode=c-archive -ldflags=-w -o $(OUT)/obj/dll.a ./capi
$(call tool,objcopy) --remove-section=.drectve $(OUT)/obj/dll.a
$(CC) -shared -static -s $(LDFLAGS) -Wl,--version-script=mk/exports.map,--out-implib=$(OUT)/$(LINK_NAME) \
	-Wl,--whole-archive $(OUT)/obj/dll.a -Wl,--no-whole-archive $(SYSTEM_LIBS) -pthread -o $(OUT)/$(SHARED)
rm $(OUT)/obj/dll.a
endef

define merge_archive
$(CC) -r -nostdlib -Wl,--whole-archive $(OUT)/obj/go.a -o $(OUT)/obj/praxo.o
$(call tool,objcopy) --remove-section=.drectve $(KEEP_OURS) $(OUT)/obj/praxo.o
endef
