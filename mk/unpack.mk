# SPDX-License-Identifier: GPL-2.0
#
# Reading archives and mail.  The reader loads libarchive and GMime when it meets such
# a file, so the build needs only their headers.  A static program cannot load them.
#
# UNPACK=1 insists on this feature, and UNPACK=0 leaves it out.

UNPACK_LIBRARIES := libarchive gmime-3.0
UNPACK_NEEDS := libarchive and GMime 3; on Debian: sudo apt install libarchive-dev libgmime-3.0-dev

# A trial link, because pkg-config may answer for another architecture than $(CC)'s.
UNPACK_FOUND := $(if $(filter 0,$(UNPACK))$(filter -static%,$(LDFLAGS)),,$(shell { \
	$(PKG_CONFIG) --exists $(UNPACK_LIBRARIES) && \
	echo 'int main(void) { return 0; }' | \
	$(CC) $(LDFLAGS) -x c -o /dev/null - $$($(PKG_CONFIG) --libs $(UNPACK_LIBRARIES)); \
	} >/dev/null 2>&1 && echo 1))
ifneq ($(filter-out 0 1,$(UNPACK)),)
$(error UNPACK must be 0 or 1)
endif
ifeq ($(UNPACK_FOUND),1)
UNPACK_FLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags-only-I $(UNPACK_LIBRARIES)))
FEATURE_FLAGS += $(UNPACK_FLAGS)
LEFT_OUT += user/source/packed/absent.c
else
LEFT_OUT += $(addprefix user/source/packed/,archive.c mail.c library.c)
endif

LINK_STAMPS += build/gen/with-unpack

# It changes when the feature comes or goes, so that the programs are linked again.
build/gen/with-unpack: FORCE
	@test "$(UNPACK)" != 1 || test "$(UNPACK_FOUND)" || { \
		echo "UNPACK=1 needs $(UNPACK_NEEDS)" >&2; exit 1; }
	@mkdir -p $(@D)
	@test "$$(cat $@ 2>/dev/null)" = "$(or $(UNPACK_FOUND),0)" || { \
		echo $(or $(UNPACK_FOUND),0) >$@; \
		test "$(UNPACK)$(UNPACK_FOUND)" || \
			echo "leaving out archives and mail, which need $(UNPACK_NEEDS)" >&2; }
