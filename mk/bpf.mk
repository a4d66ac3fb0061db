# SPDX-License-Identifier: GPL-2.0
#
# The BPF programs, and the parts of the reader that load them.

# A kprobe's arguments are in registers, which kmod/bpf/program.h knows for two architectures.
BPF_MACHINE := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))
BPF_ARCH := $(if $(filter x86_64,$(BPF_MACHINE)),x86,$(if $(filter aarch64,$(BPF_MACHINE)),arm64))

# A trial link, because pkg-config may answer for another architecture than $(CC)'s.
BPF_NEEDS := clang and libbpf 1.1 or later, on x86-64 or arm64; \
	on Debian: sudo apt install clang libbpf-dev
BPF_FOUND := $(if $(filter 0,$(BPF)),,$(shell { test -n "$(BPF_ARCH)" && \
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
LEFT_OUT += user/source/bpf/absent.c
else
LEFT_OUT += $(filter-out %/absent.c,$(wildcard user/source/bpf/*.c)) kmod/shared/fsm.c
endif

ALL_SOURCES += kmod/shared/fsm.c
LINK_STAMPS += build/gen/with-bpf

# The programs take only types and constants from the headers in asm/, so this machine's will do.
BPF_ASM_DIR = $(patsubst %/asm/types.h,%,$(filter %/asm/types.h,\
	$(shell $(CLANG) -M -include asm/types.h -x c /dev/null)))
BPF_FLAGS = -target bpfel -mcpu=v3 -D__TARGET_ARCH_$(BPF_ARCH) -std=gnu11 -Iinclude -iquote . \
	$(LIBRARY_CFLAGS) $(addprefix -idirafter ,$(BPF_ASM_DIR)) \
	-Wall -Wextra -Wno-unused-parameter $(filter -Werror,$(WARNINGS))
BPF_SOURCE := kmod/bpf/probes.c
BPF_HEADERS := $(wildcard kmod/bpf/* kmod/shared/*.h include/*.h)

.PHONY: bpf-libraries
libraries: bpf-libraries
bpf-libraries:
	@test "$(BPF)" != 1 || test "$(BPF_FOUND)" || { \
		echo "BPF=1 needs $(BPF_NEEDS)" >&2; exit 1; }

# It changes when BPF comes or goes, so that the programs are linked again.
build/gen/with-bpf: FORCE | libraries
	@mkdir -p $(@D)
	@test "$$(cat $@ 2>/dev/null)" = "$(or $(BPF_FOUND),0)" || { \
		echo $(or $(BPF_FOUND),0) >$@; \
		test "$(BPF)$(BPF_FOUND)" || echo "leaving out --source bpf, which needs $(BPF_NEEDS)" >&2; }

build/gen/source/bpf/probes.o: $(BPF_SOURCE) $(BPF_HEADERS) Makefile | libraries
	@mkdir -p $(@D)
	@echo "  CC [B]  $<"
	@$(CLANG) $(BPF_FLAGS) -O2 -g -fdebug-compilation-dir=. -c -o $@.$$$$ $< && mv $@.$$$$ $@

build/gen/source/bpf/probes.inc: build/gen/source/bpf/probes.o
	$(as_array)

build/obj/user/source/bpf/image.o build/sanitized/obj/user/source/bpf/image.o \
build/fuzz/obj/user/source/bpf/image.o build/tidy/user/source/bpf/image.ok: \
	build/gen/source/bpf/probes.inc

# Addresses are numbers where the verifier must not follow them, and libbpf's macros have
# reserved names and unused parameters.  probes.c includes the other programs.
BPF_TIDY_CHECKS := -performance-no-int-to-ptr,-bugprone-reserved-identifier,-misc-unused-parameters
BPF_TIDY_CHECKS := $(BPF_TIDY_CHECKS),-bugprone-suspicious-include

$(BPF_SOURCE:%.c=build/tidy/%.ok): $(BPF_SOURCE) $(BPF_HEADERS) .clang-tidy
	@mkdir -p $(@D)
	@echo "  TIDY    $<"
	@clang-tidy --quiet --checks=$(BPF_TIDY_CHECKS) $< -- $(BPF_FLAGS) -g $(TIDY_FLAGS)
	@touch $@

tidy: $(BPF_SOURCE:%.c=build/tidy/%.ok)
