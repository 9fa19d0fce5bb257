# Builds and installs libpraxo. docs/install.md lists the targets and the variables.

PREFIX ?= /usr/local
LIBDIR ?= lib
BUILD ?= build
GO ?= go
PYTHON ?= python3

# $(call quote,TEXT) is one word for the shell; $(call escape,PATH) is one for make as well.
space := $(subst ,, )
quote = '$(subst ','\'',$(1))'
escape = $(subst $(space),\ ,$(1))

OUT := $(call escape,$(BUILD))
ABSOLUTE_BUILD := $(if $(filter /%,$(firstword $(BUILD))),,$(CURDIR)/)$(BUILD)
VERSION := $(shell sed -n 's/^.define PRAXO_VERSION "\([^"]*\)".*/\1/p' include/praxo.h)
MAJOR := $(firstword $(subst ., ,$(VERSION)))

# The C compiler says what the target is, so that `make CC=aarch64-linux-gnu-gcc` is a whole cross build.
MACHINE := $(shell $(CC) -dumpmachine)
export GOOS := $(if $(findstring mingw,$(MACHINE)),windows,$(if $(findstring darwin,$(MACHINE)),darwin,linux))
export GOARCH := $(patsubst x86_64,amd64,$(patsubst aarch64,arm64,$(firstword $(subst -, ,$(MACHINE)))))
export GOFLAGS := $(filter-out -trimpath -buildvcs=%,$(GOFLAGS)) -trimpath -buildvcs=false
export CGO_ENABLED := 1
export CC

.DEFAULT_GOAL := shared
.DELETE_ON_ERROR:
.SUFFIXES:
MAKEFLAGS += --no-print-directory

include mk/$(GOOS).mk
include mk/build.mk
include mk/install.mk
-include mk/check.mk mk/cross.mk mk/wheels.mk
