// SPDX-License-Identifier: GPL-2.0
#include "analysis/explain/prose.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "util/alloc.h"
#include "util/append.h"

#define MAX_PIECE 1024

static void append(char **text, const char *format, va_list args) PRINTF(2, 0);

static void append(char **text, const char *format, va_list args)
{
	size_t len = *text ? strlen(*text) : 0;
	bool new_sentence = !len || (*text)[len - 1] == '.';
	char piece[MAX_PIECE];

	vsnprintf(piece, sizeof(piece), format, args);
	if (new_sentence)
		*piece = (char)toupper((u8)*piece);
	*text = xrealloc(*text, len + strlen(piece) + 2, 1);
	stpcpy(stpcpy(*text + len, len && new_sentence ? " " : ""), piece);
}

void say(struct finding *f, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	append(&f->summary, format, args);
	va_end(args);
}

void advise(struct finding *f, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	append(&f->next_step, format, args);
	va_end(args);
}

static void advise_command(struct finding *f, const char *groups, const char *rest)
{
	char command[128];

	snprintf(command, sizeof(command), "trace-reader record -g %s %s", groups, rest);
	free(f->command);
	f->command = xstrdup(command);
}

void advise_server_capture(struct finding *f)
{
	advise(f, "Record the server at the same time, and give explain both files:");
	advise_command(f, "server", "-o server.dat");
}

void advise_capture(struct finding *f, const char *why, const char *groups)
{
	advise(f, "%s:", why);
	advise_command(f, groups, "-o client.dat");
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

static void cite(struct finding *f, const char *key, enum evidence_type type, s64 number,
		 const char *text)
{
	if (f->nr_evidence < FINDING_MAX_EVIDENCE)
		f->evidence[f->nr_evidence++] = (struct evidence){ key, type, number,
								   text ? xstrdup(text) : NULL };
}

void cite_number(struct finding *f, const char *key, s64 number)
{
	cite(f, key, EVIDENCE_NUMBER, number, NULL);
}

void cite_duration(struct finding *f, const char *key, s64 ns)
{
	cite(f, key, EVIDENCE_DURATION, ns, NULL);
}

void cite_time(struct finding *f, const char *key, s64 ts)
{
	cite(f, key, EVIDENCE_TIME, ts, NULL);
}

void cite_text(struct finding *f, const char *key, const char *text)
{
	cite(f, key, EVIDENCE_TEXT, NONE, text && *text ? text : NULL);
}

struct phrase phrase_number(u64 count)
{
	static const char *const words[] = { "no",   "one", "two",   "three", "four",
					     "five", "six", "seven", "eight", "nine" };
	struct phrase phrase = { "" };

	APPEND_TEXT(phrase.text, "%s", count < ARRAY_SIZE(words) ? words[count] : COUNT(count));
	return phrase;
}

struct phrase phrase_times(u64 count)
{
	struct phrase phrase = { "" };

	if (count == 1 || count == 2)
		APPEND_TEXT(phrase.text, "%s", count == 1 ? "once" : "twice");
	else
		APPEND_TEXT(phrase.text, "%s times", NUMBER(count));
	return phrase;
}

struct phrase phrase_request(const struct sample *s)
{
	struct phrase phrase = { "" };

	APPEND_TEXT(phrase.text, "%s%.64s", s->xid == NONE ? "one " : "",
		    s->proc ? s->proc : "request");
	if (s->xid != NONE)
		APPEND_TEXT(phrase.text, " 0x%08" PRIx32, (u32)s->xid);
	return phrase;
}

struct phrase phrase_counted(const struct crowd *crowd)
{
	const char *proc = crowd->mixed_procs ? NULL : crowd->worst.proc;
	struct phrase phrase = phrase_number(crowd->count);

	APPEND_TEXT(phrase.text, " %.64s%s", proc ? proc : "request", PLURAL(crowd->count));
	return phrase;
}

/* A server does not know an RDMA client's port. */
static int length_without_port_0(const char *address)
{
	const char *port = strrchr(address, ':');

	return (int)(port && !strcmp(port, ":0") ? (size_t)(port - address) : strlen(address));
}

struct phrase phrase_crowd(const struct crowd *crowd)
{
	const struct sample *s = &crowd->worst;
	struct phrase phrase = crowd->count == 1 ? phrase_request(s) : phrase_counted(crowd);
	bool has_task = !crowd->mixed_tasks && *s->comm && s->pid != NONE;
	bool has_file = !crowd->mixed_files && s->fileid != NONE;

	if (s->sender && !crowd->mixed_tasks)
		APPEND_TEXT(phrase.text, " from %.*s", length_without_port_0(s->sender), s->sender);
	if (has_task)
		APPEND_TEXT(phrase.text, " (%s[%" PRId64 "]", s->comm, s->pid);
	if (has_file)
		APPEND_TEXT(phrase.text, "%sfile %" PRIu64, has_task ? ", " : " (", (u64)s->fileid);
	if (has_task || has_file)
		APPEND_TEXT(phrase.text, ")");
	return phrase;
}

const char *peer_name(const struct peer *peer)
{
	return peer->name ? peer->name : "the server";
}

void finding_init(struct finding *f, enum finding_kind kind, const struct crowd *crowd)
{
	*f = (struct finding){
		.kind = kind_name(kind),
		.caused_by = NONE,
		.time_ns = crowd->time_ns,
		.start_ns = NONE,
		.end_ns = NONE,
		.requests = (s64)crowd->count,
		.nr_examples = crowd->nr_xids,
	};
	memcpy(f->examples, crowd->xids, sizeof(f->examples));
}
