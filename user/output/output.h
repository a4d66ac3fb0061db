/* SPDX-License-Identifier: GPL-2.0 */
/* The sinks that write a format. Each leaves flushing and closing @out to its caller. */
#ifndef OUTPUT_OUTPUT_H
#define OUTPUT_OUTPUT_H

#include "model/sink.h"
#include "output/out.h"

struct output_config {
	struct out *out;
	char **inputs; /* their paths; none for a live trace */
	int nr_inputs;
	bool verbose;
	bool of_calls; /* CSV and statistics are about calls, not requests */
	bool histograms; /* one for each row of statistics */
	bool bare; /* no lines about the host, and times in seconds */
	bool colour;
	bool ascii; /* draw bars without block characters */
};

struct sink *text_output(const struct output_config *config);
struct sink *json_output(const struct output_config *config);
struct sink *json_output_with_findings(const struct output_config *config);
struct sink *csv_output(const struct output_config *config);
struct sink *perfetto_output(const struct output_config *config);
struct sink *html_output(const struct output_config *config);

#endif
