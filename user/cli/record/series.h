/* SPDX-License-Identifier: GPL-2.0 */
/* The names of a flight recorder's files, and the room that is left for them. */
#ifndef CLI_RECORD_SERIES_H
#define CLI_RECORD_SERIES_H

#include <limits.h>

#include "util/error.h"

/* For "x.dat": x.dat and x.txt, then x-2.dat and x-2.txt, and so on. */
struct series {
	struct span stem;
	const char *extension;
	s64 number; /* of the latest */
	s64 bytes_left;
	char capture[PATH_MAX];
	char report[PATH_MAX];
};

/* Unless @afresh, it goes on after the files that are there, which count against @max_bytes. */
void series_open(struct series *series, const char *path, s64 max_bytes, bool afresh);

/* Move on to the next two names. Unless @afresh, neither is in use. */
void series_advance(struct series *series, bool afresh);

/* Count the files of the current names. Returns their size. */
s64 series_charge(struct series *series);

#endif
