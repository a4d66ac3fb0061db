// SPDX-License-Identifier: GPL-2.0
/* The counters of RDMA ports that rise when packets are lost. No event reports such a loss. */
#include <glob.h>
#include <stdlib.h>

#include "source/listing/records.h"
#include "util/alloc.h"
#include "util/span.h"

#define DEVICES "/sys/class/infiniband/"

/* Those of mlx5, and then of Soft-RoCE. */
#define COUNTERS                                                                     \
	DEVICES "*/ports/*/hw_counters/{local_ack_timeout_err,packet_seq_err,"       \
		"out_of_sequence,roce_adp_retrans,completer_retry_err,rcvd_seq_err," \
		"out_of_seq_request}"

struct port_counter {
	char *path;
	s64 value;
};

static s64 read_counter(const char *path)
{
	FILE *file = fopen(path, "re");
	char text[32] = "";

	if (!file)
		return NONE;
	if (!fgets(text, sizeof(text), file))
		*text = '\0';
	fclose(file);
	return span_number((struct span){ text, strcspn(text, "\n") });
}

void ports_open(struct port_counters *ports)
{
	glob_t found;

	if (glob(COUNTERS, GLOB_BRACE, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++)
		*APPEND(ports->at,
			ports->count) = (struct port_counter){ xstrdup(found.gl_pathv[i]),
							       read_counter(found.gl_pathv[i]) };
	globfree(&found);
}

void ports_close(struct port_counters *ports)
{
	while (ports->count)
		free(ports->at[--ports->count].path);
	free(ports->at);
}

static void report(struct listed_set *records, const char *path, s64 increase)
{
	struct listed *record = APPEND(records->at, records->count);
	struct span rest = span_of(path + strlen(DEVICES));

	*record = (struct listed){ .type = LISTED_PORT,
				   .port.increase = MIN(increase, UINT32_MAX) };
	span_copy(record->port.device, sizeof(record->port.device), span_take(&rest, '/'));
	span_take(&rest, '/');
	record->port.port = span_number(span_take(&rest, '/'));
	span_take(&rest, '/');
	span_copy(record->port.counter, sizeof(record->port.counter), rest);
}

void ports_check(struct port_counters *ports, struct listed_set *records)
{
	for (struct port_counter *at = ports->at; at < ports->at + ports->count; at++) {
		s64 value = read_counter(at->path);

		if (value != NONE && at->value != NONE && value > at->value)
			report(records, at->path, value - at->value);
		at->value = value;
	}
}
