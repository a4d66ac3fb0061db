/* SPDX-License-Identifier: GPL-2.0 */
/* The kinds of capture file. */
#ifndef SOURCE_CONTAINERS_H
#define SOURCE_CONTAINERS_H

#include "source/input.h"
#include "source/source.h"

struct container {
	bool is_binary; /* so that its first bytes are proof */
	bool (*matches)(const struct input *in);
	/* Copies *@in and owns its descriptor, also when it fails. */
	struct source *(*open)(struct input *in, const struct source_config *config,
			       struct error *err);
};

extern const struct container tracedat_container;
extern const struct container perfdata_container;
extern const struct container text_container;

#endif
