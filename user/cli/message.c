// SPDX-License-Identifier: GPL-2.0
/* Everything that goes to standard error. */
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/cli.h"
#include "output/escape.h"
#include "output/top/terminal.h"
#include "util/span.h"

#define PROGRESS_WIDTH 30
#define PROGRESS_NAME_LEN 36
#define CLEAR_LINE "\r\033[K"

static struct out errors;
static bool progress_shown;

static void start_line(void)
{
	out_init(&errors, STDERR_FILENO);
	if (progress_shown)
		out_string(&errors, CLEAR_LINE);
	progress_shown = false;
}

static void PRINTF(1, 0) write_message(const char *format, va_list args, const char *end)
{
	char text[2048];

	vsnprintf(text, sizeof(text), format, args);
	terminal_release();
	start_line();
	out_string(&errors, "trace-reader: ");
	out_text(&errors, span_of(text));
	out_string(&errors, end);
	out_flush(&errors);
}

void message(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	write_message(format, args, "\n");
	va_end(args);
}

int usage_error(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	write_message(format, args, "; see trace-reader --help\n");
	va_end(args);
	return STATUS_USAGE;
}

void progress_show(const char *name, u64 done, u64 total)
{
	start_line();
	if (total) {
		double share = (double)MIN(done, total) / (double)total;
		struct span tail = span_of(name);

		out_char(&errors, '[');
		for (int i = 0; i < PROGRESS_WIDTH; i++)
			out_char(&errors, i < share * PROGRESS_WIDTH ? '#' : ' ');
		out_printf(&errors, "] %3d%%  ", (int)(share * 100));
		out_text(&errors, span_from(tail, tail.len - MIN(tail.len, PROGRESS_NAME_LEN)));
		progress_shown = true;
	}
	out_flush(&errors);
}
