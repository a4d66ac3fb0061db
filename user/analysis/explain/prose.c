// SPDX-License-Identifier: GPL-2.0
#include "analysis/explain/prose.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "analysis/explain/rule.h"
#include "util/alloc.h"
#include "util/append.h"

#define MAX_PIECE 1024

void add_words(char **text, const char *format, ...)
{
	size_t len = *text ? strlen(*text) : 0;
	bool new_sentence = !len || (*text)[len - 1] == '.';
	char piece[MAX_PIECE];
	va_list args;

	va_start(args, format);
	vsnprintf(piece, sizeof(piece), format, args);
	va_end(args);
	if (new_sentence)
		*piece = (char)toupper((u8)*piece);
	*text = xrealloc(*text, len + strlen(piece) + 2, 1);
	stpcpy(stpcpy(*text + len, len && new_sentence ? " " : ""), piece);
}

static void advise_command(struct finding *f, const char *groups, const char *rest)
{
	free(f->command);
	f->command = xstrdup(PHRASE("trace-reader record -g %s %s", groups, rest));
}

void advise_server_capture(struct finding *f)
{
	advise(f, "Record the server at the same time, and give explain both files:");
	advise_command(f, "server", "-o server.dat");
}

void advise_server_events(struct finding *f)
{
	advise(f, "Record the server again, with the events that show each step:");
	advise_command(f, "server", "-o server.dat");
}

void advise_capture(struct finding *f, const char *why, const char *groups)
{
	advise(f, "%s:", why);
	advise_command(f, groups, "-o client.dat");
}

void advise_cause_first(struct finding *f, const struct incident *inc, const char *then)
{
	advise(f, "Fix the cause, %s, first. Then %s.", rules[inc->cause->kind]->name, then);
}

void advise_flight_recorder(struct finding *f, const char *why, const char *groups)
{
	advise(f, "%s:", why);
	advise_command(f, groups, "--ring 64M --trigger disconnect -o rpc.dat");
}

const char *stock_groups(const struct peer *peer)
{
	return peer->transport > XPRT_TRACE_TRANSPORT_RDMA ? "rpc" : "rpc,rdma";
}

void cite(struct finding *f, const char *key, enum evidence_type type, s64 number, const char *text)
{
	if (f->nr_evidence < FINDING_MAX_EVIDENCE)
		f->evidence[f->nr_evidence++] = (struct evidence){ key, type, number,
								   text && *text ? xstrdup(text) :
										   NULL };
}

s64 nfsd_thread_of(const struct sample *s)
{
	return s->has_server && s->server.thread ? s->server.thread : NONE;
}

struct phrase phrase_format(const char *format, ...)
{
	struct phrase phrase;
	va_list args;

	va_start(args, format);
	vsnprintf(phrase.text, sizeof(phrase.text), format, args);
	va_end(args);
	return phrase;
}

struct phrase phrase_number(u64 count)
{
	static const char *const words[] = { "no",   "one", "two",   "three", "four",
					     "five", "six", "seven", "eight", "nine" };

	return phrase_format("%s", count < ARRAY_SIZE(words) ? words[count] : COUNT(count));
}

struct phrase phrase_times(u64 count)
{
	if (count == 1 || count == 2)
		return phrase_format("%s", count == 1 ? "once" : "twice");
	return phrase_format("%s times", NUMBER(count));
}

struct phrase phrase_request(const struct sample *s)
{
	const char *proc = s->proc ? s->proc : "request";

	if (s->xid == NONE)
		return phrase_format("one %.64s", proc);
	return phrase_format("%.64s 0x%08" PRIx32, proc, (u32)s->xid);
}

struct phrase phrase_counted(const struct request_set *set)
{
	const char *proc = set->mixed_procs ? NULL : set->worst.proc;

	return phrase_format("%s %.64s%s", NUMBER(set->count), proc ? proc : "request",
			     PLURAL(set->count));
}

struct phrase phrase_requests(const struct request_set *set)
{
	const struct sample *s = &set->worst;
	struct phrase phrase = set->count == 1 ? phrase_request(s) : phrase_counted(set);
	bool has_task = !set->mixed_tasks && *s->comm && s->pid;
	bool has_file = !set->mixed_files && s->fileid != NONE;

	if (without_port_0(s->sender) && !set->mixed_tasks)
		APPEND_TEXT(phrase.text, " from %s", without_port_0(s->sender));
	if (has_task)
		APPEND_TEXT(phrase.text, " (%s[%d]", s->comm, s->pid);
	if (has_file)
		APPEND_TEXT(phrase.text, "%sfile %" PRIu64, has_task ? ", " : " (", (u64)s->fileid);
	if (has_task || has_file)
		APPEND_TEXT(phrase.text, ")");
	return phrase;
}

const char *peer_name(const struct peer *peer)
{
	return peer->label ? peer->label : "the server";
}

void finding_count(struct finding *f, const struct request_set *set)
{
	f->time_ns = set->time_ns;
	f->requests = (s64)set->count;
	f->nr_examples = set->nr_xids;
	memcpy(f->examples, set->xids, sizeof(f->examples));
}
