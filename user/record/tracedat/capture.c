// SPDX-License-Identifier: GPL-2.0
/*
 * Events are packed into new pages instead of copying the kernel's. Every live
 * source can then be recorded, and a page that was read early wastes nothing.
 */
#include "record/tracedat/capture.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/tracedat/file.h"
#include "record/tracedat/pages.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/span.h"

/* As many as the kernel can keep. */
#define MAX_NAMES 32768
#define NR_RECENT_PIDS 256

/* A loss takes a note, and a new page with another. */
#define PAGES_FOR_LOSS 2

#define NOTE_FORMAT                                                          \
	"name: xprt_record_note\nID: %u\nformat:\n" FORMAT_COMMON_FIELDS     \
	"\tfield:__data_loc char[] text;\toffset:8;\tsize:4;\tsigned:1;\n\n" \
	"print fmt: \"%%s\", __get_str(text)\n"

struct note_record {
	u16 type;
	u8 flags;
	u8 preempt_count;
	s32 pid;
	u32 text_loc;
	char text[2048];
};

struct capture {
	struct capture_config config;
	struct dat_file file;
	struct pages *cpus; /* and one more, for losses that belong to no CPU */
	struct comms comms;
	s32 recent_pids[NR_RECENT_PIDS]; /* those looked up since the last flush */
	bool comms_changed;
	u16 note_id;
	s32 note_pid;
	s64 now;
	s64 lost_from; /* to the end; or NONE */
	u64 events;
	u64 events_offered; /* to the file */
	u64 events_stored;
};

bool capture_is_idle(const struct capture *capture)
{
	return capture->events == capture->events_offered;
}

bool capture_flush(struct capture *capture)
{
	if (capture_is_idle(capture))
		return !capture->file.error;
	for (s32 cpu = 0; cpu <= capture->config.nr_cpus; cpu++)
		if (capture->cpus[cpu].len)
			dat_file_append(&capture->file, cpu, pages_take(&capture->cpus[cpu]));
	dat_file_commit(&capture->file, capture->comms_changed ? &capture->comms : NULL);
	memset(capture->recent_pids, 0, sizeof(capture->recent_pids));
	capture->comms_changed = false;
	capture->events_offered = capture->events;
	if (!capture->file.error)
		capture->events_stored = capture->events;
	return !capture->file.error;
}

/* All CPUs are flushed together, so that the file never has a gap on one of them. */
static struct pages *pages_for(struct capture *capture, s32 cpu, size_t count)
{
	s32 spare = capture->config.nr_cpus;
	struct pages *pages = &capture->cpus[cpu >= 0 && cpu < spare ? cpu : spare];

	if (unlikely(!pages_have_room(pages, count)))
		capture_flush(capture);
	return pages;
}

static void add_note(struct capture *capture, struct pages *pages, s64 ts, const char *text)
{
	struct note_record note = { .type = capture->note_id, .pid = capture->note_pid };
	size_t offset = offsetof(struct note_record, text);
	size_t size;

	span_copy(note.text, sizeof(note.text), span_of(text));
	size = strlen(note.text) + 1;
	note.text_loc = size << 16 | offset;
	pages_add_record(pages, ts, &note, offset + size);
	capture->events++;
}

void capture_note(struct capture *capture, const char *format, ...)
{
	char text[sizeof(((struct note_record *)0)->text)];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	add_note(capture, pages_for(capture, 0, 1), capture->now, text);
}

/* A page can only say that events were lost since the record before it. */
static void add_loss(struct capture *capture, s32 cpu, s64 from, s64 until, s64 count)
{
	struct pages *pages = pages_for(capture, cpu, PAGES_FOR_LOSS);

	add_note(capture, pages, from, "events are lost from here");
	pages_add_loss(pages, until, count);
	add_note(capture, pages, until, "events were lost up to here");
}

static void learn_name(struct capture *capture, const struct event *ev)
{
	const char *name = source_comm(capture->config.source, ev);
	const char *known = comms_get(&capture->comms, ev->pid);

	if (!name || (known ? !strcmp(known, name) : capture->comms.by_pid.count >= MAX_NAMES))
		return;
	comms_set(&capture->comms, ev->pid, span_of(name));
	capture->comms_changed = true;
}

static void add_record(struct capture *capture, const struct event *ev)
{
	s32 *recent = &capture->recent_pids[(u32)ev->pid % NR_RECENT_PIDS];

	if (unlikely(ev->size > PAGES_MAX_RECORD)) {
		add_loss(capture, ev->cpu, ev->ts, ev->ts, 1);
		return;
	}
	pages_add_record(pages_for(capture, ev->cpu, 1), ev->ts, ev->data, ev->size);
	capture->events++;
	if (unlikely(*recent != ev->pid && ev->pid > 0)) {
		*recent = ev->pid;
		learn_name(capture, ev);
	}
}

void capture_add(struct capture *capture, const struct event *ev)
{
	capture->now = MAX(capture->now, ev->ts);
	if (likely(ev->kind == EVENT_RECORD))
		add_record(capture, ev);
	else if (ev->kind == EVENT_LOSS && ev->until != TIME_MAX)
		add_loss(capture, ev->cpu, ev->ts, ev->until, ev->lost);
	else if (ev->kind == EVENT_LOSS && capture->lost_from == NONE)
		capture->lost_from = ev->ts;
}

/* The source's formats, and the note's under an id that none of them has. */
static void list_formats(struct capture *capture, struct format_table *formats)
{
	const struct format_table *given = capture->config.source->formats;
	char text[sizeof(NOTE_FORMAT) + 8];

	capture->note_id = 1;
	for (u32 id = 0; id < given->nr_ids; id++) {
		const struct event_type *type = given->stored[id];

		if (!type)
			continue;
		format_table_add(formats, type->system,
				 (struct span){ type->format, type->format_len });
		capture->note_id += id == capture->note_id;
	}
	snprintf(text, sizeof(text), NOTE_FORMAT, capture->note_id);
	format_table_add(formats, "xprt_record", span_of(text));
	formats->long_size = given->long_size;
}

struct capture *capture_begin(int fd, const struct capture_config *config)
{
	struct capture *capture = xcalloc(1, sizeof(*capture));
	struct format_table formats = { 0 };

	capture->config = *config;
	capture->lost_from = NONE;
	list_formats(capture, &formats);
	capture->cpus = xcalloc(config->nr_cpus + 1, sizeof(struct pages));
	for (s32 cpu = 0; cpu <= config->nr_cpus; cpu++)
		capture->cpus[cpu].long_size = formats.long_size;
	if (config->source->info.live) {
		capture->note_pid = getpid();
		comms_read_proc(&capture->comms, capture->note_pid);
	}
	capture->comms_changed = true;
	dat_file_begin(&capture->file, fd, &formats, &config->source->info, config->nr_cpus + 1,
		       config->max_bytes);
	format_table_clear(&formats);
	return capture;
}

/* Someone who has moved the file may have put another in its place. */
static bool may_replace(const struct capture *capture)
{
	struct stat ours, there;

	if (fstat(capture->file.fd, &ours))
		return false;
	if (lstat(capture->config.path, &there))
		return errno == ENOENT && !ours.st_nlink;
	return ours.st_dev == there.st_dev && ours.st_ino == there.st_ino;
}

/* Replace the file by a copy without holes. Returns its size, or -1 with errno set. */
static off_t compact(struct capture *capture)
{
	struct successor copy;
	off_t size = -1;

	if (successor_open(&copy, capture->config.path))
		return -1;
	if (!dat_file_copy(&capture->file, copy.fd) && !fsync(copy.fd))
		size = lseek(copy.fd, 0, SEEK_END);
	return successor_close(&copy, size < 0 ? errno : 0) ? -1 : size;
}

static int finish(struct capture *capture, struct capture_result *result)
{
	struct dat_file *file = &capture->file;
	off_t size = -1;

	if (file->error && !result->full)
		return file->error;
	if (may_replace(capture)) {
		size = compact(capture);
		if (size < 0)
			error_set(&result->notice,
				  "%s: it is whole, but has holes, as it could not be copied: %s",
				  capture->config.path, strerror(errno));
	}
	if (size >= 0)
		result->bytes = size;
	return size < 0 && fsync(file->fd) ? errno : 0;
}

int capture_end(struct capture *capture, struct capture_result *result, struct error *err)
{
	const char *path = capture->config.path;
	int error;

	if (capture->lost_from != NONE)
		add_loss(capture, -1, capture->lost_from, capture->now, NONE);
	capture_flush(capture);
	*result = (struct capture_result){
		.events = capture->events_stored,
		.bytes = capture->file.bytes,
		.full = capture->file.error == DAT_FILE_FULL,
	};
	error = finish(capture, result);

	dat_file_close(&capture->file);
	for (s32 cpu = 0; cpu <= capture->config.nr_cpus; cpu++)
		free(capture->cpus[cpu].data);
	free(capture->cpus);
	comms_clear(&capture->comms);
	free(capture);
	return error ? fail(err, "%s: cannot write it: %s", path, strerror(error)) : 0;
}
