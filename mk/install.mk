# The installed tree. No file in it names the prefix, so it can be moved.

ROOT = $(call quote,$(DESTDIR)$(PREFIX))
PUBLIC_HEADERS := $(HEADERS) $(wildcard include/*.hpp)
FORTRAN := $(wildcard bindings/fortran/*.f90)
OBJC := $(wildcard bindings/objc/*.[hm])
PACKAGE := $(LIBDIR)/cmake/praxo

INSTALLED := $(SHARED_DIR)/$(SHARED) $(PUBLIC_HEADERS) $(addprefix bin/,$(COMMANDS)) share/praxo/LICENSE \
	$(addprefix $(LIBDIR)/,$(LINK_NAME) libpraxo.a libpraxo_core.a pkgconfig/praxo.pc) \
	$(PACKAGE)/praxoConfig.cmake $(PACKAGE)/praxoConfigVersion.cmake \
	$(addprefix share/praxo/fortran/,$(notdir $(FORTRAN))) $(addprefix share/praxo/objc/,$(notdir $(OBJC)))

ifneq ($(filter /%,$(LIBDIR)),)
$(error LIBDIR is relative to PREFIX, as in lib64)
endif
LIBDIR_TO_PREFIX := $(subst $(space),/,$(patsubst %,..,$(subst /, ,$(LIBDIR))))

# $(call fill,TEMPLATE,FOLDER) installs a template with its @NAMES@ filled in.
fill = sed -e 's|@VERSION@|$(VERSION)|' -e 's|@MAJOR@|$(MAJOR)|' -e 's|@LIBDIR@|$(LIBDIR)|' \
	-e 's|@LIBDIR_TO_PREFIX@|$(LIBDIR_TO_PREFIX)|' -e 's|@SHARED_DIR@|$(SHARED_DIR)|' -e 's|@SHARED@|$(SHARED)|' \
	-e 's|@LINK_NAME@|$(LINK_NAME)|' -e 's|@SYSTEM_LIBS@|$(SYSTEM_LIBS)|' \
	$(1).in >$(ROOT)/$(2)/$(notdir $(1)) && chmod 644 $(ROOT)/$(2)/$(notdir $(1))

.PHONY: install install-shared install-lean install-worker uninstall
install-shared: shared
	umask 022 && mkdir -p $(foreach folder,$(sort $(dir $(INSTALLED))),$(ROOT)/$(folder))
	install -p -m 755 $(OUT)/$(SHARED) $(ROOT)/$(SHARED_DIR)
	cp -Pf $(OUT)/$(LINK_NAME) $(ROOT)/$(LIBDIR)
	install -p -m 644 $(PUBLIC_HEADERS) $(ROOT)/include
	install -p -m 644 LICENSE $(ROOT)/share/praxo

install: all install-shared
	install -p -m 644 $(OUT)/libpraxo.a $(ROOT)/$(LIBDIR)
	ln -sf libpraxo.a $(ROOT)/$(LIBDIR)/libpraxo_core.a
	rm -f $(ROOT)/share/praxo/fortran/[0-9][0-9]_praxo_*.f90 # users compile *.f90, so an older release's must go
	for file in $(FORTRAN); do install -p -m 644 $$file $(ROOT)/share/praxo/fortran || exit; done
	install -p -m 644 $(OBJC) $(ROOT)/share/praxo/objc
	for file in $(COMMANDS); do install -p -m 755 $(OUT)/bin/$$file $(ROOT)/bin || exit; done
	@$(call fill,mk/praxo.pc,$(LIBDIR)/pkgconfig)
	@$(call fill,cmake/praxoConfig.cmake,$(PACKAGE))
	@$(call fill,cmake/praxoConfigVersion.cmake,$(PACKAGE))

install-lean:
	$(MAKE) $(LEAN) install

install-worker: worker
	umask 022 && mkdir -p $(ROOT)/bin
	install -p -m 755 $(OUT)/bin/praxo-worker$(EXE) $(ROOT)/bin

uninstall:
	for file in $(INSTALLED) bin/praxo-worker$(EXE); do rm -f $(ROOT)/$$file || exit; done
	for folder in $(PACKAGE) share/praxo/fortran share/praxo/objc share/praxo; do rmdir $(ROOT)/$$folder 2>/dev/null || true; done
