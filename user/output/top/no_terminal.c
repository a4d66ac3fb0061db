// SPDX-License-Identifier: GPL-2.0
/* Takes the place of terminal.c in a build without ncurses. */
#include "output/top/terminal.h"

int terminal_open(struct error *err)
{
	return fail(err, "this trace-reader was built without ncurses");
}

void terminal_show(const struct top_view *view UNUSED)
{
}

int terminal_key(int wait_ms UNUSED)
{
	return KEY_NONE;
}

void terminal_release(void)
{
}

void terminal_close(void)
{
}
