# Wheels for other machines, in $(BUILD)/wheels. `.ci/setup wheels` installs what they need.

PRAXO_CI_CACHE ?= /opt/praxo-ci
SYSROOTS ?= $(PRAXO_CI_CACHE)/sysroots
MANYLINUX := manylinux_2_28
# The oldest that Go 1.26 supports.
MACOS := 12

# $(call old_glibc_cc,ARCH) is Debian's compiler on glibc 2.28. Its cross compilers look in their own folders
# before the sysroot, so the headers and libraries are named as well.
sysroot = $(SYSROOTS)/$(1)-conda-linux-gnu/sysroot
old_glibc_cc = $(1)-linux-gnu-gcc --sysroot=$(sysroot) -B$(sysroot)/usr/lib64 \
	-nostdinc -iwithprefix include -isystem $(sysroot)/usr/include

# $(call pack,TAG,LIBRARY) works on a copy, as setuptools would add whatever an earlier build left in the tree.
define pack
rm -rf $(OUT)/obj/$(1) $(OUT)/wheels/*-$(1).whl && mkdir -p $(OUT)/obj/$(1)
tar -c -C bindings/python --exclude=praxo/lib LICENSE README.md pyproject.toml setup.py praxo | tar -x -C $(OUT)/obj/$(1)
PRAXO_WHEEL_TAG=$(1) PRAXO_WHEEL_LIBRARY=$(call quote,$(ABSOLUTE_BUILD)/$(2)) $(PYTHON) -m pip wheel --quiet \
	--disable-pip-version-check --no-build-isolation --no-index --no-deps -w $(OUT)/wheels $(call quote,$(ABSOLUTE_BUILD)/obj/$(1))
endef

.PHONY: wheels wheel-x86_64 wheel-aarch64 wheel-windows wheel-macos test-wheels lint-workflows
wheels: wheel-x86_64 wheel-aarch64 wheel-windows

wheel-x86_64 wheel-aarch64: wheel-%:
	@test -d $(call sysroot,$*) || { echo 'no glibc 2.28 in $(SYSROOTS): run `.ci/setup wheels`, or set SYSROOTS' >&2; exit 1; }
	$(MAKE) BUILD=$(OUT)/$(MANYLINUX)_$* CC='$(call old_glibc_cc,$*)' shared
	$(call pack,$(MANYLINUX)_$*,$(MANYLINUX)_$*/libpraxo.so.$(MAJOR))

wheel-windows:
	$(MAKE) BUILD=$(OUT)/windows CC=$(WINDOWS_CC) shared
	$(call pack,win_amd64,windows/libpraxo-$(MAJOR).dll)

# For the processor of the Mac that runs it. Go's cache sees the flags, and would not see MACOSX_DEPLOYMENT_TARGET.
wheel-macos:
	@test $(GOOS) = darwin || { echo 'wheel-macos needs a Mac' >&2; exit 1; }
	$(MAKE) BUILD=$(OUT)/macos CGO_CFLAGS='-O2 -g -mmacosx-version-min=$(MACOS).0' \
		CGO_LDFLAGS=-mmacosx-version-min=$(MACOS).0 shared
	$(call pack,macosx_$(MACOS)_0_$(subst amd64,x86_64,$(GOARCH)),macos/$(SHARED))

test-wheels: wheels
	PRAXO_CI_CACHE=$(call quote,$(PRAXO_CI_CACHE)) PRAXO_WHEELS=$(call quote,$(ABSOLUTE_BUILD)/wheels) \
		PYTHONPATH=tests $(PYTHON) tests/run.py tests/release/wheels

lint-workflows:
	$(call quote,$(PRAXO_CI_CACHE)/wheels/bin/actionlint) .github/workflows/*.yml
