// SPDX-License-Identifier: GPL-2.0
#include "analysis/activity.h"

#include <stdio.h>

#include "decode/codes.h"
#include "model/attribute.h"
#include "util/alloc.h"

#define NAME_SIZE 1024
#define OTHERS_KEY 0

/* What a request's row is called: "TEXT", "TEXT[NUMBER]" or "PREFIX NUMBER". */
struct row_name {
	const char *prefix;
	const char *text;
	s64 number;
};

/* What requests and calls have in common. */
struct subject {
	const struct operation *op;
	struct owner owner;
	const char *name;
	s64 dev;
	s64 fileid;
	bool is_server;
};

static struct subject subject_of(const struct operation *op)
{
	const struct request *req = as_request(op);
	const struct call *call = as_call(op);
	struct subject subject;

	if (call)
		return (struct subject){
			op, call->owner, call->name, call->dev, call->fileid, false
		};
	subject = (struct subject){ op,	      req->owner,  req->proc,
				    req->dev, req->fileid, req->side == SIDE_SERVER };
	if (subject.owner.pid == NONE) {
		subject.owner.pid = req->pid;
		subject.owner.comm = *req->comm ? req->comm : NULL;
	}
	return subject;
}

static struct row_name name_under(const struct subject *subject, enum grouping grouping)
{
	const struct owner *owner = &subject->owner;

	switch (grouping) {
	case BY_MOUNT:
		if (subject->is_server)
			return (struct row_name){ "from ", peer_host(subject->op->peer), NONE };
		return (struct row_name){ "", owner->mount ? owner->mount : subject->op->peer,
					  NONE };
	case BY_PROCESS:
		if (subject->is_server)
			return (struct row_name){ "uid ", NULL, owner->uid };
		return (struct row_name){ "", owner->comm, owner->pid };
	case BY_JOB:
		return (struct row_name){ "", subject->is_server ? owner->mount : owner->cgroup,
					  NONE };
	case BY_FILE:
		if (owner->path)
			return (struct row_name){ "", owner->path, NONE };
		return (struct row_name){ "file ", NULL, subject->fileid };
	default:
		return (struct row_name){ "", subject->name, NONE };
	}
}

/* FNV-1a. The device keeps equal file ids on two mounts apart. */
static u64 key_of(struct row_name name, s64 dev)
{
	const u64 prime = 0x100000001b3ULL;
	u64 key = (0xcbf29ce484222325ULL ^ (u64)name.number) * prime;

	key = (key ^ (u64)(name.text ? *name.prefix : dev)) * prime;
	for (const char *at = name.text; at && *at; at++)
		key = (key ^ (u8)*at) * prime;
	return key == OTHERS_KEY ? 1 : key;
}

static char *format_name(struct row_name name)
{
	unsigned long long number = name.number;
	char text[NAME_SIZE];

	if (!name.text)
		snprintf(text, sizeof(text), "%s%llu", *name.prefix ? name.prefix : "pid ", number);
	else if (name.number != NONE)
		snprintf(text, sizeof(text), "%s[%llu]", name.text, number);
	else
		snprintf(text, sizeof(text), "%s%s", name.prefix, name.text);
	return xstrdup(text);
}

/* NULL if @subject has nothing to be grouped by. Each has a row under BY_MOUNT. */
static struct activity_row *row_of(struct activity *activity, const struct subject *subject,
				   enum grouping grouping)
{
	struct row_name name = name_under(subject, grouping);
	struct map *rows = &activity->rows[grouping];
	struct activity_row *row;
	u64 key;

	if (!name.text && name.number == NONE) {
		if (grouping != BY_MOUNT)
			return NULL;
		name = (struct row_name){ "", "(not known)", NONE };
	}
	key = key_of(name, grouping == BY_FILE ? subject->dev : 0);
	if (rows->count >= ACTIVITY_MAX_ROWS && !map_get(rows, key)) {
		name = (struct row_name){ "", "(others)", NONE };
		key = OTHERS_KEY;
	}
	row = map_get(rows, key);
	if (!row) {
		row = xcalloc(1, sizeof(*row));
		row->key = key;
		row->name = format_name(name);
		map_put(rows, key, row);
	}
	return row;
}

static void count(struct activity_totals *totals, const struct request *req)
{
	s64 length = operation_total(&req->op);
	u64 weight = 1 + req->others;

	totals->requests += weight;
	totals->bytes += MAX(req->bytes_sent, 0) + MAX(req->bytes_received, 0);
	totals->errors += request_failed(req) && !status_is_routine(req->status) ? weight : 0;
	if (req->op.missing)
		return;
	totals->timed += weight;
	totals->total_ns += length * (s64)weight;
	totals->max_ns = MAX(totals->max_ns, length);
}

static void count_procedure(struct activity_row *row, const struct request *req)
{
	size_t i = 0;

	while (i < ROW_MAX_PROCS - 1 && row->procs[i] && row->procs[i] != req->proc)
		i++;
	if (!req->proc)
		i = ROW_MAX_PROCS - 1;
	row->procs[i] = i == ROW_MAX_PROCS - 1 ? "(others)" : req->proc;
	count(&row->proc_totals[i], req);
}

static void add_ended(struct activity *activity, const struct request *req)
{
	struct subject subject = subject_of(&req->op);
	s64 phases[NR_PHASES] = { 0 };
	u64 present = req->op.missing ? 0 : path_totals(&req->op.path, phases);

	count(&activity->totals, req);
	for (enum grouping grouping = 0; grouping < NR_GROUPINGS; grouping++) {
		struct activity_row *row = row_of(activity, &subject, grouping);

		if (!row)
			continue;
		count(&row->totals, req);
		count_procedure(row, req);
		for (u64 left = present; left; left &= left - 1)
			row->phases[__builtin_ctzll(left)] += phases[__builtin_ctzll(left)] *
							      (s64)(1 + req->others);
	}
}

/* A request that was open before the trace, for a time that is not known, is the oldest. */
static int oldest_first(const void *a, const void *b)
{
	const struct open_request *x = a, *y = b;
	s64 x_age = x->age_ns == NONE ? INT64_MAX : x->age_ns;
	s64 y_age = y->age_ns == NONE ? INT64_MAX : y->age_ns;

	if (x_age != y_age)
		return x_age < y_age ? 1 : -1;
	return (x->id > y->id) - (x->id < y->id);
}

void activity_finish(struct activity *activity)
{
	if (activity->nr_open)
		qsort(activity->open, activity->nr_open, sizeof(*activity->open), oldest_first);
	activity->nr_open = MIN(activity->nr_open, ACTIVITY_MAX_OPEN);
}

static void add_open(struct activity *activity, const struct operation *op)
{
	struct subject subject = subject_of(op);
	const struct path *path = &op->path;
	struct open_request *open;

	if (!activity->open)
		activity->open = xcalloc(2 * (size_t)ACTIVITY_MAX_OPEN, sizeof(*open));
	if (activity->nr_open == 2 * (size_t)ACTIVITY_MAX_OPEN)
		activity_finish(activity);
	open = &activity->open[activity->nr_open++];
	*open = (struct open_request){
		.waits_for = phase_name(path_phase(path)),
		.id = op->id,
		.age_ns = path_length(path) || !(op->missing & MISSING_START) ? path_length(path) :
										NONE,
		.is_older = op->missing & MISSING_START,
	};
	activity->in_flight++;
	for (enum grouping grouping = 0; grouping < NR_GROUPINGS; grouping++) {
		struct activity_row *row = row_of(activity, &subject, grouping);

		open->rows[grouping] = row;
		if (row)
			row->in_flight++;
	}
}

void activity_add(struct activity *activity, const struct operation *op)
{
	/* If events were lost, or ends were not recorded, nothing says that it is still open. */
	bool is_open = (op->missing & ~MISSING_START) == MISSING_END;

	if (op->kind == OPERATION_CONNECTION || operation_is_local(op))
		return;
	if (is_open && (as_request(op) || path_phase(&op->path) != PHASE_RPC))
		add_open(activity, op);
	else if (as_request(op) && !(op->missing & MISSING_END))
		add_ended(activity, as_request(op));
}

static void free_row(void *value)
{
	free(((struct activity_row *)value)->name);
	free(value);
}

void activity_clear(struct activity *activity)
{
	for (enum grouping grouping = 0; grouping < NR_GROUPINGS; grouping++)
		map_clear(&activity->rows[grouping], free_row);
	free(activity->open);
	*activity = (struct activity){ 0 };
}
