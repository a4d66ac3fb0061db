// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdio.h>

#include "decode/codes.h"
#include "output/stats/stats.h"
#include "util/span.h"
#include "util/units.h"

static struct stats_label name_label(const char *name)
{
	struct stats_label label;

	span_copy(label.text, sizeof(label.text), span_of(name && *name ? name : "-"));
	return label;
}

static struct stats_label id_label(s64 id)
{
	struct stats_label label = name_label(NULL);

	if (id != NONE)
		snprintf(label.text, sizeof(label.text), "%" PRIu64, (u64)id);
	return label;
}

struct stats_label stats_label(const struct stats_key *key, enum stats_field field)
{
	switch (field) {
	case BY_PROC:
		return name_label(key->proc);
	case BY_XPRT:
		return id_label(key->xprt);
	case BY_PEER:
		return name_label(key->peer);
	case BY_COMM:
		return name_label(key->comm);
	case BY_FILE:
		return id_label(key->fileid);
	default:
		return name_label(key->status == NONE ? NULL : format_status(key->status).text);
	}
}
