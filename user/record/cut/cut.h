/* SPDX-License-Identifier: GPL-2.0 */
/* Writes a time span of any capture as a trace.dat. */
#ifndef RECORD_CUT_CUT_H
#define RECORD_CUT_CUT_H

#include "analysis/filter.h"
#include "record/cut/pseudonyms.h"
#include "source/files.h"

struct cut_config {
	const char *path;
	bool replace;
	const struct filter *window; /* only its times are used */
	const char *formats; /* as in struct source_config */
	struct pseudonyms *pseudonyms; /* NULL unless the capture is to be anonymized */
};

struct cut_result {
	bool is_written;
	u64 events;
	u64 dropped; /* by anonymizing */
	u64 bytes;
	struct error notice;
};

/* A damaged input is an error, but what could be read of it is still written. */
int cut_capture(struct source_file *file, const struct cut_config *config,
		struct cut_result *result, struct error *err);

#endif
