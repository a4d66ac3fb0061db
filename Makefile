# SPDX-License-Identifier: GPL-2.0
#
#   make              the reader and the module
#   make user         build/trace-reader
#   make kmod         xprt_trace.ko, for the kernel headers in KDIR
#   make sanitized    build/sanitized/trace-reader, with ASan and UBSan
#   make fuzzers      build/fuzz/*, with clang; scripts/fuzz runs them
#   make tidy         clang-tidy
#   make install      and uninstall, dist, deb: see docs/guide/install.md
#
# WERROR=1 turns warnings into errors.  "--source bpf" is built if clang and libbpf
# are there; BPF=1 insists on it, and BPF=0 leaves it out.

VERSION := 0.1.0
KDIR ?= /lib/modules/$(shell uname -r)/build
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g -flto=auto
CLANG ?= clang

LIBRARIES := libtracefs libtraceevent libzstd zlib
LIBRARY_PACKAGES := pkg-config libtracefs-dev libtraceevent-dev libzstd-dev zlib1g-dev

# A trial link, because pkg-config may answer for another architecture than $(CC)'s.
BPF_NEEDS := clang and libbpf 1.1 or later; on Debian: sudo apt install clang libbpf-dev
BPF_FOUND := $(if $(filter 0,$(BPF)),,$(shell { \
	$(PKG_CONFIG) --atleast-version=1.1 libbpf && \
	$(CLANG) -target bpf -mcpu=v3 -fsyntax-only -x c /dev/null && \
	echo 'int main(void) { return 0; }' | \
	$(CC) $(LDFLAGS) -x c -o /dev/null - $$($(PKG_CONFIG) --libs libbpf); \
	} >/dev/null 2>&1 && echo 1))
ifneq ($(filter-out 0 1,$(BPF)),)
$(error BPF must be 0 or 1)
endif
ifeq ($(BPF_FOUND),1)
LIBRARIES += libbpf
LEFT_OUT := user/source/bpf/absent.c
else
LEFT_OUT := $(filter-out %/absent.c,$(wildcard user/source/bpf/*.c)) kmod/fsm.c
endif

LIBRARY_CFLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(LIBRARIES) 2>/dev/null))
LIBS := $(shell $(PKG_CONFIG) --libs $(LIBRARIES) 2>/dev/null) -lm

WARNINGS := -Wall -Wextra -Wshadow -Wmissing-prototypes -Wformat=2 -Wvla \
	$(if $(filter 1,$(WERROR)),-Werror)
USER_FLAGS := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DVERSION='"$(VERSION)"' \
	-Iuser -Iinclude -iquote . -Ibuild/gen $(LIBRARY_CFLAGS) $(WARNINGS) $(CPPFLAGS)
# The BPF object suits any architecture of $(CC)'s byte order.  It takes only types and
# constants from the headers in asm/, so this machine's will do.
BPF_TARGET = $(if $(shell $(CC) -dM -E -x c /dev/null | grep 'BYTE_ORDER__ .*BIG'),bpfeb,bpfel)
BPF_FLAGS = -target $(BPF_TARGET) -mcpu=v3 -std=gnu11 -Iuser -Iinclude -iquote . $(LIBRARY_CFLAGS) \
	-idirafter /usr/include/$(shell $(CLANG) -print-multiarch 2>/dev/null) \
	-Wall -Wextra -Wno-unused-parameter $(filter -Werror,$(WARNINGS))
BPF_SOURCE := user/source/bpf/kernel/probes.bpf.c
BPF_HEADERS := $(wildcard user/source/bpf/kernel/*.h include/*.h) user/source/bpf/layout.h kmod/fsm.h
SANITIZE := -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all

# The analyzer's default budget for each function makes it the slowest check by minutes.
TIDY_FLAGS := -fno-caret-diagnostics -Xclang -analyzer-config -Xclang max-nodes=25000

ALL_SOURCES := $(sort $(wildcard user/*/*.c user/*/*/*.c)) kmod/fsm.c
SOURCES := $(filter-out $(LEFT_OUT),$(ALL_SOURCES))
OBJECTS := $(SOURCES:%.c=build/obj/%.o)
SANITIZED_OBJECTS := $(SOURCES:%.c=build/sanitized/obj/%.o)
FUZZ_SOURCES := $(wildcard tests/fuzz/*.c)
FUZZ_OBJECTS := $(patsubst %.c,build/fuzz/obj/%.o,\
	$(filter-out user/cli/main.c,$(SOURCES)) tests/fuzz/harness.c)
FUZZERS := $(patsubst tests/fuzz/fuzz_%.c,build/fuzz/%,$(wildcard tests/fuzz/fuzz_*.c))

.PHONY: all user kmod sanitized fuzzers tidy clean libraries FORCE
all: user kmod
user: build/trace-reader
sanitized: build/sanitized/trace-reader
fuzzers: $(FUZZERS) build/fuzz/seeds

libraries:
	@$(PKG_CONFIG) --exists $(LIBRARIES) || { \
		echo "libraries are missing; on Debian: sudo apt install $(LIBRARY_PACKAGES)" >&2; \
		exit 1; }
	@test "$(BPF)" != 1 || test "$(BPF_FOUND)" || { \
		echo "BPF=1 needs $(BPF_NEEDS)" >&2; exit 1; }

# It changes when BPF comes or goes, so that the programs are linked again.
build/gen/with-bpf: FORCE | libraries
	@mkdir -p $(@D)
	@test "$$(cat $@ 2>/dev/null)" = "$(or $(BPF_FOUND),0)" || { \
		echo $(or $(BPF_FOUND),0) >$@; \
		test "$(BPF)$(BPF_FOUND)" || echo "leaving out --source bpf, which needs $(BPF_NEEDS)" >&2; }

build/obj/%.o: %.c Makefile | libraries
	@mkdir -p $(@D)
	@echo "  CC      $<"
	@$(CC) $(USER_FLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

build/sanitized/obj/%.o: %.c Makefile | libraries
	@mkdir -p $(@D)
	@echo "  CC [S]  $<"
	@$(CC) $(USER_FLAGS) $(SANITIZE) -MMD -MP -c -o $@ $<

build/fuzz/obj/%.o: %.c Makefile | libraries
	@mkdir -p $(@D)
	@echo "  CC [F]  $<"
	@clang $(USER_FLAGS) -w $(SANITIZE) -fsanitize=fuzzer-no-link -MMD -MP -c -o $@ $<

build/gen/source/bpf/probes.o: $(BPF_SOURCE) $(BPF_HEADERS) Makefile | libraries
	@mkdir -p $(@D)
	@echo "  CC [B]  $<"
	@$(CLANG) $(BPF_FLAGS) -O2 -g -fdebug-compilation-dir=. -c -o $@.$$$$ $< && mv $@.$$$$ $@

# A file as the bytes of a C array: the HTML report's style sheet, and the BPF object.
define as_array
@mkdir -p $(@D)
@echo "  GEN     $@"
@od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g' >$@.$$$$ && mv $@.$$$$ $@
endef

build/gen/%.inc: user/%
	$(as_array)

build/gen/source/bpf/probes.inc: build/gen/source/bpf/probes.o
	$(as_array)

build/obj/user/source/bpf/image.o build/sanitized/obj/user/source/bpf/image.o \
build/fuzz/obj/user/source/bpf/image.o build/tidy/user/source/bpf/image.ok: \
	build/gen/source/bpf/probes.inc

build/obj/user/output/html/page.o build/sanitized/obj/user/output/html/page.o \
build/fuzz/obj/user/output/html/page.o build/tidy/user/output/html/page.ok: \
	build/gen/output/html/report.css.inc

build/trace-reader: $(OBJECTS) build/gen/with-bpf
	@echo "  LD      $@"
	@$(CC) $(WARNINGS) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(LIBS)

build/sanitized/trace-reader: $(SANITIZED_OBJECTS) build/gen/with-bpf
	@echo "  LD      $@"
	@$(CC) $(SANITIZE) $(LDFLAGS) -o $@ $(filter %.o,$^) $(LIBS)

$(FUZZERS): build/fuzz/%: build/fuzz/obj/tests/fuzz/fuzz_%.o $(FUZZ_OBJECTS) build/gen/with-bpf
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

tidy: $(patsubst %.c,build/tidy/%.ok,$(ALL_SOURCES) $(BPF_SOURCE) $(FUZZ_SOURCES))

# Addresses are numbers where the verifier must not follow them, and libbpf's macros have
# reserved names and unused parameters.
BPF_TIDY_CHECKS := -performance-no-int-to-ptr,-bugprone-reserved-identifier,-misc-unused-parameters

$(BPF_SOURCE:%.c=build/tidy/%.ok): $(BPF_SOURCE) $(BPF_HEADERS) .clang-tidy
	@mkdir -p $(@D)
	@echo "  TIDY    $<"
	@clang-tidy --quiet --checks=$(BPF_TIDY_CHECKS) $< -- $(BPF_FLAGS) -g $(TIDY_FLAGS)
	@touch $@

build/tidy/%.ok: %.c .clang-tidy $(wildcard user/*/*.h user/*/*/*.h) kmod/fsm.h | libraries
	@mkdir -p $(@D)
	@echo "  TIDY    $<"
	@clang-tidy --quiet $< -- $(USER_FLAGS) $(TIDY_FLAGS)
	@touch $@

clean:
	rm -rf build
	rm -f xprt_trace.ko xprt_trace.mod* *.o .*.o .*.cmd Module.symvers modules.order
	rm -f kmod/*.o kmod/.*.cmd

-include $(OBJECTS:.o=.d) $(SANITIZED_OBJECTS:.o=.d) $(FUZZ_OBJECTS:.o=.d)

include packaging/packaging.mk
