// SPDX-License-Identifier: GPL-2.0
#include "output/top/terminal.h"

#include <curses.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>

#define ESCAPE_DELAY_MS 50

static SCREEN *terminal;

void terminal_release(void)
{
	if (terminal && !isendwin())
		endwin();
}

/* The handler has been reset, so the signal then has its usual effect. */
static void release_and_die(int number)
{
	terminal_release();
	raise(number);
}

/* ncurses restores the terminal for SIGINT, SIGTERM and SIGTSTP, unless the caller catches them. */
static void release_on_fatal_signals(void)
{
	static const int fatal[] = { SIGQUIT, SIGABRT, SIGSEGV, SIGBUS, SIGFPE,
				     SIGILL,  SIGUSR1, SIGUSR2, SIGALRM };
	struct sigaction action = { .sa_handler = release_and_die, .sa_flags = SA_RESETHAND };

	for (size_t i = 0; i < ARRAY_SIZE(fatal); i++)
		sigaction(fatal[i], &action, NULL);
	atexit(terminal_release);
}

int terminal_open(struct error *err)
{
	const char *type = getenv("TERM");

	terminal = newterm(NULL, stdout, stdin);
	if (!terminal || !tigetstr("cup")) {
		terminal_close();
		return fail(err, "a terminal of the type '%s' cannot be redrawn", type ? type : "");
	}
	release_on_fatal_signals();
	cbreak();
	noecho();
	keypad(stdscr, TRUE);
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
	return 0;
}

void terminal_show(const struct top_view *view)
{
	static const attr_t looks[] = {
		[LINE_PLAIN] = A_NORMAL,
		[LINE_HEADING] = A_REVERSE,
		[LINE_SELECTED] = A_UNDERLINE,
		[LINE_ALERT] = A_BOLD,
	};
	struct screen screen;

	screen_init(&screen, COLS, LINES);
	top_draw(view, &screen);
	erase();
	for (int i = 0; i < MIN(screen.nr_lines, screen.height); i++) {
		mvaddstr(i, 0, screen.lines[i].text);
		mvchgat(i, 0, -1, looks[screen.lines[i].style], 0, NULL);
	}
	refresh();
	screen_free(&screen);
}

int terminal_key(int wait_ms)
{
	int key;

	timeout(wait_ms);
	key = getch();
	switch (key) {
	case ERR:
		return KEY_NONE;
	case KEY_UP:
		return KEY_ROW_UP;
	case KEY_DOWN:
		return KEY_ROW_DOWN;
	case KEY_ENTER:
	case '\r':
		return '\n';
	default:
		return key > UCHAR_MAX ? KEY_REDRAW : key;
	}
}

void terminal_close(void)
{
	terminal_release();
	if (terminal)
		delscreen(terminal);
	terminal = NULL;
}
