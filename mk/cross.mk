# Other platforms, from Linux: Debian's cross compilers build them, and emulators run the C tests.

WINDOWS_CC ?= x86_64-w64-mingw32-gcc-posix
ARM64_CC ?= aarch64-linux-gnu-gcc
ARM64_ROOT ?= /usr/aarch64-linux-gnu

# These need what Windows lacks, or what the emulator does not imitate.
NOT_ON_WINDOWS := *.cpp
NOT_ON_ARM64 := *.cpp

.PHONY: cross cross-windows cross-arm64 cross-macos
cross: cross-windows cross-arm64 cross-macos

cross-windows: export WINEPREFIX := $(ABSOLUTE_BUILD)/windows/wine
cross-windows: export WINEDEBUG := -all
cross-windows:
	$(MAKE) BUILD=$(OUT)/windows CC=$(WINDOWS_CC) shared
	WINEDLLOVERRIDES=mscoree,mshtml= wineboot --init
	$(WINDOWS_CC) -shared mk/wine/bcryptprimitives.c -o "$$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll"
	PRAXO_TEST_EMULATOR=wine PRAXO_TEST_FLAGS=-static-libgcc PRAXO_TEST_LEAVE_OUT='$(NOT_ON_WINDOWS)' \
		$(MAKE) BUILD=$(OUT)/windows CC=$(WINDOWS_CC) test-programs; status=$$?; wineserver --wait; exit $$status

cross-arm64:
	PRAXO_TEST_EMULATOR='qemu-aarch64 -L $(ARM64_ROOT)' PRAXO_TEST_LEAVE_OUT='$(NOT_ON_ARM64)' \
		$(MAKE) BUILD=$(OUT)/arm64 CC=$(ARM64_CC) test-programs

# There is no C compiler for macOS here, so capi is left out.
cross-macos:
	GOOS=darwin GOARCH=arm64 CGO_ENABLED=0 $(GO) vet $$($(GO) list ./... | grep -v /capi)
