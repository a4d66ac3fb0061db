// SPDX-License-Identifier: GPL-2.0
#include "analysis/explain/prose.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "analysis/explain/rule.h"
#include "util/alloc.h"
#include "util/append.h"

#define MAX_PIECE 2048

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

static void advise_command(struct finding *f, const char *options)
{
	free(f->command);
	f->command = xstrdup(PHRASE("trace-reader record %s", options));
}

void advise_server_capture(struct finding *f)
{
	advise(f, "Record the server at the same time, and give explain both files:");
	advise_command(f, "--group all -o server.dat");
}

void advise_server_events(struct finding *f)
{
	advise(f, "Record the server again, with the events that show each step:");
	advise_command(f, "--group all -o server.dat");
}

void advise_capture(struct finding *f, const char *why)
{
	advise(f, "%s:", why);
	advise_command(f, "--group all -o client.dat");
}

void advise_cause_first(struct finding *f, const struct incident *inc, const char *then)
{
	advise(f, "Fix the cause, %s, first. Then %s.", rules[inc->cause->kind]->name, then);
}

void advise_flight_recorder(struct finding *f, const char *why, const char *groups)
{
	advise(f, "%s:", why);
	advise_command(f, PHRASE("-g %s --ring 64M --trigger disconnect -o rpc.dat", groups));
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
	const char *any = set->worst.is_call ? "call" : "request";

	return phrase_format("%s %.64s%s", NUMBER(set->count), proc ? proc : any,
			     PLURAL(set->count));
}

struct phrase phrase_process(const struct caller *caller, bool with_pid)
{
	const char *job = caller->cgroup ? strrchr(caller->cgroup, '/') : NULL;
	struct phrase phrase = phrase_format("%.32s", caller->comm ? caller->comm : "a process");

	if (with_pid && caller->pid)
		APPEND_TEXT(phrase.text, "[%d]", caller->pid);
	if (job && job[1])
		APPEND_TEXT(phrase.text, " in %.64s", job + 1);
	return phrase;
}

/* The process that they were for, or else the thread that began them. Empty if they differ. */
static struct phrase phrase_who(const struct request_set *set)
{
	const struct sample *s = &set->worst;

	if (s->caller.comm && !set->mixed_owners)
		return phrase_process(&s->caller, true);
	if (!s->caller.comm && !set->mixed_tasks && *s->comm && s->pid)
		return phrase_format("%s[%d]", s->comm, s->pid);
	return (struct phrase){ "" };
}

static struct phrase phrase_file(const struct request_set *set)
{
	const struct sample *s = &set->worst;

	if (!set->mixed_files && s->caller.path)
		return phrase_format("%.300s", s->caller.path);
	if (!set->mixed_files && s->fileid != NONE)
		return phrase_format("file %" PRIu64, (u64)s->fileid);
	return (struct phrase){ "" };
}

struct phrase phrase_requests(const struct request_set *set)
{
	const struct sample *s = &set->worst;
	struct phrase phrase = set->count == 1 ? phrase_request(s) : phrase_counted(set);
	struct phrase who = phrase_who(set);
	struct phrase file = phrase_file(set);

	if (without_port_0(s->sender) && !set->mixed_tasks)
		APPEND_TEXT(phrase.text, " from %s", without_port_0(s->sender));
	if (*who.text || *file.text)
		APPEND_TEXT(phrase.text, " (%s%s%s)", who.text, *who.text && *file.text ? ", " : "",
			    file.text);
	return phrase;
}

void say_callers(struct finding *f, const struct calls *calls)
{
	const struct caller *worst = &calls->worst;
	const char *name = calls->mixed_names || !worst->call_name ? "call" : worst->call_name;

	if (calls->count > MAX_COUNTED_CALLS)
		say(f, "More than %s %ss", NUMBER(MAX_COUNTED_CALLS), name);
	else
		say(f, "%s %s%s", NUMBER(calls->count), name, PLURAL(calls->count));
	if (!calls->mixed_comms && worst->comm)
		say(f, " of %s", PROCESS(worst, !calls->mixed_pids));
	if (!calls->mixed_paths && worst->path)
		say(f, " on %.300s", worst->path);
	say(f, " waited %s for this%s", DURATION(calls->waited_ns),
	    calls->count > 1 ? " in all" : "");
	if (calls->mixed_comms && worst->comm)
		say(f, "; %s waited longest", PROCESS(worst, true));
	say(f, ".");
}

const char *peer_name(const struct peer *peer)
{
	return peer->label ? peer->label : "the server";
}

void finding_count(struct finding *f, const struct request_set *set)
{
	f->time_ns = set->waited_ns;
	f->requests = (s64)set->count;
	f->nr_examples = set->nr_xids;
	memcpy(f->examples, set->xids, sizeof(f->examples));
}
