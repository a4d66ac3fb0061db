# SPDX-License-Identifier: GPL-2.0
#
#   make              the reader and the module
#   make user         build/trace-reader
#   make kmod         xprt_trace.ko, for the kernel headers in KDIR
#   make static       build/static/trace-reader, one file that needs no library
#   make sanitized    build/sanitized/trace-reader, with ASan and UBSan
#   make unit         build/unit/*, the C unit tests; scripts/test runs them
#   make fuzzers      build/fuzz/*, with clang; scripts/fuzz runs them
#   make tidy         clang-tidy
#   make install      and uninstall, dist, deb, rpm: see docs/guide/install.md
#
# WERROR=1 turns warnings into errors.  "--source bpf" is built if clang and libbpf
# are there; BPF=1 insists on it, and BPF=0 leaves it out.

VERSION := 0.1.0
KDIR ?= /lib/modules/$(shell uname -r)/build
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g -flto=auto
CLANG ?= clang

LIBRARIES := libtracefs libtraceevent libzstd zlib
MINIMUM_VERSIONS := libtracefs=1.6 libtraceevent=1.5 libzstd=1.4 zlib=1.2

ALL_SOURCES := $(sort $(shell find -H user -name '*.c' ! -name '*.bpf.c'))

# An optional feature has a file in mk/.  It adds to LIBRARIES, FEATURE_FLAGS and
# ALL_SOURCES, puts the sources that cannot be built here in LEFT_OUT, and puts in
# LINK_STAMPS a file that changes when the feature comes or goes.
.DEFAULT_GOAL := all
include $(sort $(wildcard mk/*.mk))

LIBRARY_CFLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(LIBRARIES) 2>/dev/null))
LIBS := $(shell $(PKG_CONFIG) --libs $(LIBRARIES) 2>/dev/null) -lm

WARNINGS := -Wall -Wextra -Wshadow -Wmissing-prototypes -Wformat=2 -Wvla \
	$(if $(filter 1,$(WERROR)),-Werror)
USER_FLAGS := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DVERSION='"$(VERSION)"' \
	-Iuser -Iinclude -iquote . -Ibuild/gen $(LIBRARY_CFLAGS) $(WARNINGS) $(FEATURE_FLAGS) $(CPPFLAGS)
SANITIZE := -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all

# The analyzer's default budget for each function makes it the slowest check by minutes.
TIDY_FLAGS := -fno-caret-diagnostics -Xclang -analyzer-config -Xclang max-nodes=25000

SOURCES := $(filter-out $(LEFT_OUT),$(ALL_SOURCES))
OBJECTS := $(SOURCES:%.c=build/obj/%.o)
SANITIZED_OBJECTS := $(SOURCES:%.c=build/sanitized/obj/%.o)
FUZZ_SOURCES := $(wildcard tests/fuzz/*.c)
FUZZ_OBJECTS := $(patsubst %.c,build/fuzz/obj/%.o,\
	$(filter-out user/cli/main.c,$(SOURCES)) tests/fuzz/harness.c)
FUZZERS := $(patsubst tests/fuzz/fuzz_%.c,build/fuzz/%,$(wildcard tests/fuzz/fuzz_*.c))

# What a second tree needs links to, to build the reader in another way.
BUILD_INPUTS := Makefile include kmod mk packaging tests user

.PHONY: all user static kmod sanitized fuzzers tidy clean libraries FORCE
all: user kmod
user: build/trace-reader
sanitized: build/sanitized/trace-reader
fuzzers: $(FUZZERS) build/fuzz/seeds

libraries:
	@CC="$(CC)" PKG_CONFIG="$(PKG_CONFIG)" mk/check-libraries $(MINIMUM_VERSIONS)

# Other features are found for a static link, so it has objects of its own.
static:
	@mkdir -p build/static/tree
	@ln -sf $(addprefix ../../../,$(BUILD_INPUTS)) build/static/tree
	@$(MAKE) --no-print-directory -C build/static/tree user BPF=$(or $(BPF),1) \
		LDFLAGS="$(LDFLAGS) -static -s" PKG_CONFIG="$(PKG_CONFIG) --static"
	@cp -f build/static/tree/build/trace-reader build/static

build/obj/%.o: %.c Makefile | libraries
	@mkdir -p $(@D)
	@echo "  CC      $<"
	@$(CC) $(USER_FLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

build/sanitized/obj/%.o: %.c Makefile | libraries
	@mkdir -p $(@D)
	@echo "  CC [S]  $<"
	@$(CC) $(USER_FLAGS) $(SANITIZE) -MMD -MP -c -o $@ $<

# clang's check of pointers also refuses NULL + 0, the end of an empty array.  gcc's,
# in the sanitized build, does not.
build/fuzz/obj/%.o: %.c Makefile | libraries
	@mkdir -p $(@D)
	@echo "  CC [F]  $<"
	@clang $(USER_FLAGS) -w $(SANITIZE) -fno-sanitize=pointer-overflow \
		-fsanitize=fuzzer-no-link -MMD -MP -c -o $@ $<

# A file as the bytes of a C array: the HTML report's style sheet, and the BPF object.
define as_array
@mkdir -p $(@D)
@echo "  GEN     $@"
@od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g' >$@.$$$$ && mv $@.$$$$ $@
endef

build/gen/%.inc: user/%
	$(as_array)

build/obj/user/output/html/page.o build/sanitized/obj/user/output/html/page.o \
build/fuzz/obj/user/output/html/page.o build/tidy/user/output/html/page.ok: \
	build/gen/output/html/report.css.inc

build/trace-reader: $(OBJECTS) $(LINK_STAMPS)
	@echo "  LD      $@"
	@$(CC) $(WARNINGS) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(LIBS)

build/sanitized/trace-reader: $(SANITIZED_OBJECTS) $(LINK_STAMPS)
	@echo "  LD      $@"
	@$(CC) $(SANITIZE) $(LDFLAGS) -o $@ $(filter %.o,$^) $(LIBS)

$(FUZZERS): build/fuzz/%: build/fuzz/obj/tests/fuzz/fuzz_%.o $(FUZZ_OBJECTS) $(LINK_STAMPS)
	@echo "  LD      $@"
	@clang $(SANITIZE) -fsanitize=fuzzer $(LDFLAGS) -o $@ $(filter %.o,$^) $(LIBS)

build/fuzz/seeds: tests/fuzz/seeds.py $(wildcard tests/fixtures/*)
	@echo "  GEN     $@"
	@/usr/bin/python3 $< $@

kmod:
	@test -d "$(KDIR)" || { \
		echo "no kernel headers in $(KDIR); set KDIR, or on Debian:" \
			"sudo apt install linux-headers-$$(uname -r)" >&2; exit 1; }
	$(MAKE) -C "$(KDIR)" M="$(CURDIR)" modules

tidy: $(patsubst %.c,build/tidy/%.ok,$(ALL_SOURCES) $(FUZZ_SOURCES))

build/tidy/%.ok: %.c .clang-tidy $(shell find -H user kmod include -name '*.h') | libraries
	@mkdir -p $(@D)
	@echo "  TIDY    $<"
	@clang-tidy --quiet $< -- $(USER_FLAGS) $(TIDY_FLAGS)
	@touch $@

clean:
	rm -rf build
	rm -f xprt_trace.ko xprt_trace.mod* *.o .*.o .*.cmd Module.symvers modules.order
	rm -f kmod/*.o kmod/.*.cmd

-include $(OBJECTS:.o=.d) $(SANITIZED_OBJECTS:.o=.d) $(FUZZ_OBJECTS:.o=.d)

include tests/unit/unit.mk
include packaging/packaging.mk
