/* SPDX-License-Identifier: GPL-2.0 */
/* The names of a flight recorder's files, and the room that is left for them. */
#ifndef RECORD_SNAPSHOT_NAMES_H
#define RECORD_SNAPSHOT_NAMES_H

#include <limits.h>

#include "util/error.h"

/* For "x.dat": x.dat and x.txt, then x-2.dat and x-2.txt, and so on. */
struct snapshot_names {
	struct span stem;
	const char *extension;
	s64 number; /* of the latest */
	s64 bytes_left;
	char capture[PATH_MAX];
	char report[PATH_MAX];
};

/*
 * Numbering continues after the files that exist, which count against @max_bytes.
 * With @afresh it starts again.
 */
void snapshot_names_open(struct snapshot_names *names, const char *path, s64 max_bytes,
			 bool afresh);

/* Move on to the next two names. Unless @afresh, neither is in use. */
void snapshot_names_advance(struct snapshot_names *names, bool afresh);

/* Count the files of the current names. Returns their size. */
s64 snapshot_names_charge(struct snapshot_names *names);

/* Delete the files with the lowest number, and count their room as free. False if there is none. */
bool snapshot_names_delete_oldest(struct snapshot_names *names);

#endif
