# SPDX-License-Identifier: GPL-2.0
#
# The screen of "trace-reader top".  Without ncurses, top prints one screen and ends.
#
# NCURSES=1 insists on this feature, and NCURSES=0 leaves it out.

NCURSES_NEEDS := ncurses; on Debian: sudo apt install libncurses-dev

# A trial link, because pkg-config may answer for another architecture than $(CC)'s.
NCURSES_FOUND := $(if $(filter 0,$(NCURSES)),,$(shell { \
	$(PKG_CONFIG) --exists ncursesw && \
	echo 'int main(void) { return 0; }' | \
	$(CC) $(LDFLAGS) -x c -o /dev/null - $$($(PKG_CONFIG) --libs ncursesw); \
	} >/dev/null 2>&1 && echo 1))
ifneq ($(filter-out 0 1,$(NCURSES)),)
$(error NCURSES must be 0 or 1)
endif
ifeq ($(NCURSES_FOUND),1)
LIBRARIES += ncursesw
LEFT_OUT += user/output/top/no_terminal.c
else
LEFT_OUT += user/output/top/terminal.c
endif

LINK_STAMPS += build/gen/with-ncurses

# It changes when the feature comes or goes, so that the programs are linked again.
build/gen/with-ncurses: FORCE
	@test "$(NCURSES)" != 1 || test "$(NCURSES_FOUND)" || { \
		echo "NCURSES=1 needs $(NCURSES_NEEDS)" >&2; exit 1; }
	@mkdir -p $(@D)
	@test "$$(cat $@ 2>/dev/null)" = "$(or $(NCURSES_FOUND),0)" || { \
		echo $(or $(NCURSES_FOUND),0) >$@; \
		test "$(NCURSES)$(NCURSES_FOUND)" || \
			echo "leaving out top's live screen, which needs $(NCURSES_NEEDS)" >&2; }
