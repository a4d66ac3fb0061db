/* SPDX-License-Identifier: GPL-2.0 */
/* top's screen and keys, through ncurses. */
#ifndef OUTPUT_TOP_TERMINAL_H
#define OUTPUT_TOP_TERMINAL_H

#include "output/top/view.h"
#include "util/error.h"

/* Fails in a build without ncurses, and on a terminal that cannot move its cursor. */
int terminal_open(struct error *err);
void terminal_show(const struct top_view *view);

/* A character or a KEY_* of view.h. KEY_NONE if none comes within @wait_ms. */
int terminal_key(int wait_ms);

/* Give the terminal back as it was. The next terminal_show() takes it again. */
void terminal_release(void);
void terminal_close(void);

#endif
