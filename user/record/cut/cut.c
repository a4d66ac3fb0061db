// SPDX-License-Identifier: GPL-2.0
#include "record/cut/cut.h"

#include <time.h>

#include "engine/engine.h"
#include "record/cut/anonymize.h"
#include "record/cut/selection.h"
#include "record/new_capture.h"
#include "util/alloc.h"
#include "util/span.h"
#include "util/units.h"

struct cutter {
	const struct cut_config *config;
	struct cut_result *result;
	struct error *err;
	struct selection selection;
	struct reading reading;
	u64 nr_records;

	struct source output; /* what the writer takes for its source */
	struct capture *capture; /* created at the first event that is kept */
	s64 first_ts;
	struct event *early_losses; /* that began before that */
	size_t nr_early_losses;
	char comm[64];
	struct recoder recoder;
};

static const char *output_comm(struct source *src, const struct event *ev)
{
	struct cutter *cutter = container_of(src, struct cutter, output);
	const char *comm = source_comm(cutter->reading.source, ev);

	if (!comm || !cutter->config->pseudonyms)
		return comm;
	*cutter->comm = '\0';
	pseudonym_process(cutter->config->pseudonyms, span_of(comm), cutter->comm,
			  sizeof(cutter->comm));
	return cutter->comm;
}

static void note_host(struct capture *capture, const struct trace_info *info, s64 ts)
{
	s64 wall = ts + info->wall_offset_ns;
	struct tm parts;
	char date[32];

	if (info->has_wall && wall >= 0 && gmtime_r(&(time_t){ wall / NS_PER_S }, &parts) &&
	    strftime(date, sizeof(date), "%FT%T", &parts))
		capture_note(capture, "start: %s.%06dZ", date, (int)(wall % NS_PER_S / NS_PER_US));
	else
		capture_note(capture, "start: cut");
	for (size_t i = 0; i < info->nr_mounts; i++)
		capture_note(capture, "mount: %s", info->mounts[i]);
}

static void add_loss(struct cutter *cutter, struct event loss)
{
	loss.ts = MAX(loss.ts, cutter->first_ts);
	loss.until = MIN(loss.until, cutter->selection.to);
	if (loss.ts <= loss.until)
		capture_add(cutter->capture, &loss);
}

/* Events without a CPU get one of their own, after the others. */
static bool begin_capture(struct cutter *cutter, s64 ts)
{
	static const struct source_ops ops = { .comm = output_comm };
	const struct cut_config *cut = cutter->config;
	struct capture_config config = { cut->path, &cutter->output, cutter->selection.nr_cpus + 1,
					 UINT64_MAX };
	int fd = error_is_set(cutter->err) ?
			 -1 :
			 create_private_file(cut->path, cut->replace, cutter->err);

	if (fd < 0)
		return false;
	cutter->output.ops = &ops;
	cutter->output.info = cutter->selection.info;
	cutter->output.formats = &cutter->recoder.formats;
	if (cut->pseudonyms)
		anonymize_info(cut->pseudonyms, &cutter->output.info);
	cutter->capture = capture_begin(fd, &config);
	cutter->first_ts = ts = MIN(ts, MAX(cutter->selection.since, cutter->output.info.base_ns));
	capture_add(cutter->capture, &(struct event){ .kind = EVENT_QUIET, .ts = ts });
	note_host(cutter->capture, &cutter->output.info, ts);
	for (size_t i = 0; i < cutter->nr_early_losses; i++)
		add_loss(cutter, cutter->early_losses[i]);
	return true;
}

/* The notes about the host and about losses are written anew. */
static void copy_note(struct cutter *cutter, const struct event *ev)
{
	const struct field *field = event_type_field(ev->type, "text");
	struct span text = field ? field_string(field, ev) : span_of("");

	if (!cutter->capture || cutter->config->pseudonyms || !text.len ||
	    span_starts(text, "start: ") || span_starts(text, "mount: ") ||
	    span_starts(text, "events "))
		return;
	capture_add(cutter->capture, &(struct event){ .kind = EVENT_QUIET, .ts = ev->ts });
	capture_note(cutter->capture, "%.*s", (int)text.len, text.ptr);
}

static void copy_record(struct cutter *cutter, struct event ev)
{
	if (!selection_keeps(&cutter->selection, cutter->nr_records++, ev.ts) || ev.duplicate)
		return;
	if (!recode(&cutter->recoder, &ev)) {
		if (is_recorder_note(ev.type))
			copy_note(cutter, &ev);
		else
			cutter->result->dropped++;
		return;
	}
	if (ev.cpu < 0)
		ev.cpu = cutter->selection.nr_cpus;
	if (cutter->capture || begin_capture(cutter, ev.ts))
		capture_add(cutter->capture, &ev);
	cutter->result->events++;
}

static void copy_event(struct reading *reading, const struct event *ev)
{
	struct cutter *cutter = container_of(reading, struct cutter, reading);

	if (ev->kind == EVENT_RECORD)
		copy_record(cutter, *ev);
	else if (ev->kind != EVENT_LOSS || ev->until < cutter->selection.from)
		return;
	else if (cutter->capture)
		add_loss(cutter, *ev);
	else
		*APPEND(cutter->early_losses, cutter->nr_early_losses) = *ev;
}

static void *bind_all(void *recoder, const struct event_type *type)
{
	recoder_bind(recoder, type);
	return recoder;
}

/* A request that never ends must be as old at the end of the copy as it was by then. */
static void end_capture(struct cutter *cutter)
{
	struct capture_result result;

	capture_add(cutter->capture,
		    &(struct event){ .kind = EVENT_QUIET, .ts = cutter->selection.to });
	capture_note(cutter->capture, "end: cut");
	cutter->result->is_written = !capture_end(cutter->capture, &result, cutter->err);
	cutter->result->bytes = result.bytes;
}

static void write_selection(struct cutter *cutter, struct source_file *file)
{
	struct source_config config = {
		.binder = { bind_all, &cutter->recoder },
		.formats = cutter->config->formats,
		.text_patterns = text_patterns,
	};
	struct source *src;

	recoder_start_reading(&cutter->recoder);
	src = source_file_open(file, &config, cutter->err);
	if (!src)
		return;
	cutter->reading = (struct reading){ .source = src, .tap = copy_event };
	reading_drain(&cutter->reading);
	if (cutter->capture)
		end_capture(cutter);
	else if (cutter->result->dropped)
		error_set(cutter->err, "%s: none of its events can be anonymized", src->name);
	else
		error_set(cutter->err, "%s: it has no event to keep; it runs from %s to %s",
			  src->name, format_seconds(src->info.base_ns).text,
			  format_seconds(cutter->selection.last_ts).text);
	error_set(cutter->err, "%s", src->damage.text);
	cutter->result->notice = src->notice;
	source_close(src);
}

int cut_capture(struct source_file *file, const struct cut_config *config,
		struct cut_result *result, struct error *err)
{
	struct cutter *cutter = xcalloc(1, sizeof(*cutter));

	*result = (struct cut_result){ 0 };
	cutter->config = config;
	cutter->result = result;
	cutter->err = err;
	cutter->recoder.pseudonyms = config->pseudonyms;
	if (!source_file_keep(file, err) &&
	    !selection_make(&cutter->selection, file, config->window, config->formats,
			    &cutter->recoder, err))
		write_selection(cutter, file);
	selection_clear(&cutter->selection);
	recoder_clear(&cutter->recoder);
	free(cutter->early_losses);
	free(cutter);
	return error_is_set(err) ? -1 : 0;
}
