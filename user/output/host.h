/* SPDX-License-Identifier: GPL-2.0 */
/* The traced host in the outputs: its name, its time of day and its mounts. */
#ifndef OUTPUT_HOST_H
#define OUTPUT_HOST_H

#include "output/output.h"
#include "util/units.h"

/* When the trace starts, as "2026-12-25 19:08:48 CET". Empty if the trace does not say. */
struct short_text format_start_date(const struct trace_info *info);

/* From now on TIMESTAMP() gives the time of day, if @info has it. */
void use_time_of_day(const struct trace_info *info);

/* Does that, and then writes the first lines of a text output. */
void text_write_host(const struct output_config *config, const struct trace_info *info);

/* The members "base_wall", "host" and "mounts". */
void json_write_host(struct out *out, const struct trace_info *info);

#endif
