/* SPDX-License-Identifier: GPL-2.0 */
/* Unnamed files, for what does not fit in memory or has to be read twice. */
#ifndef UTIL_FILE_H
#define UTIL_FILE_H

#include "util/base.h"

const char *temporary_dir(void);

/* Both return -1 and set errno if they fail. */
int temporary_file(void);
int write_all(int fd, const void *data, size_t len);

#endif
