/* SPDX-License-Identifier: GPL-2.0 */
/* Colour and bars, for text that goes to a terminal. */
#ifndef OUTPUT_STYLE_H
#define OUTPUT_STYLE_H

#include "output/output.h"

enum style {
	STYLE_PLAIN,
	STYLE_BOLD,
	STYLE_FAINT,
	STYLE_GOOD,
	STYLE_WARNING,
	STYLE_BAD,
	STYLE_REMOTE, /* time spent at the other end, or on the way */
};

/* Writes nothing unless @config asks for colour. */
void style_set(const struct output_config *config, enum style style);
enum style phase_style(enum phase phase);

/* "journal 1.02 s, disk 450.00 ms": the largest of @waits, by enum server_wait, first. */
void write_server_waits(struct out *out, const s64 *waits);

/* A bar for @share, from 0 to 1, of @width columns, after two spaces. Nothing if too short. */
void style_bar(const struct output_config *config, double share, int width, enum style style);

#endif
