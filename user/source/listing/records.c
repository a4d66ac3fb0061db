// SPDX-License-Identifier: GPL-2.0
#include "source/listing/records.h"

#include "util/alloc.h"

/* Above the ids of the BPF source. The kernel's own ids matter only where they are enabled. */
#define FIRST_ID 1000

struct listed_field {
	const char *name;
	const char *c_type;
	const char *print;
	u32 offset;
	u32 size;
};

/* clang-format off */
#define MEMBER(member) (((struct listed *)NULL)->member)
#define C_TYPE(value) _Generic(value, u32: "u32", s32: "s32", s64: "s64", char *: "char")
/* NOLINTBEGIN(bugprone-macro-parentheses): these are member names */
#define FIELD(kind, name, print) \
	{ #name, C_TYPE(MEMBER(kind.name)), print, offsetof(struct listed, kind.name), \
	  sizeof(MEMBER(kind.name)) }
/* NOLINTEND(bugprone-macro-parentheses) */

static const struct listed_type {
	const char *name;
	size_t size;
	struct listed_field fields[14];
} types[NR_LISTED_KINDS] = {
	[LISTED_TASK] = { "xprt_listed_task", sizeof(struct listed_task), {
		FIELD(task, client_id, "%d"), FIELD(task, task_id, "%u"), FIELD(task, xid, "0x%08x"),
		FIELD(task, flags, "0x%04x"), FIELD(task, status, "%d"), FIELD(task, progname, "%s"),
		FIELD(task, version, "%u"), FIELD(task, procname, "%s"), FIELD(task, action, "%s"),
		FIELD(task, netid, "%s"), FIELD(task, addr, "%s"), FIELD(task, port, "%s"),
		FIELD(task, q_name, "%s") } },
	[LISTED_THREAD] = { "xprt_listed_thread", sizeof(struct listed_thread), {
		FIELD(thread, age_ns, "%lld"), FIELD(thread, op, "%s"), FIELD(thread, wait, "%s"),
		FIELD(thread, function, "%s"), FIELD(thread, tgid, "%d"), FIELD(thread, uid, "%u"),
		FIELD(thread, comm, "%s"), FIELD(thread, cgroup, "%s") } },
	[LISTED_WAKE] = { "xprt_listed_wake", sizeof(struct listed_wake), {
		FIELD(wake, tgid, "%d") } },
	[LISTED_CALL] = { "xprt_listed_call", sizeof(struct listed_call), {
		FIELD(call, xid, "0x%08x"), FIELD(call, age_ns, "%lld"), FIELD(call, prog, "%u"),
		FIELD(call, version, "%u"), FIELD(call, proc, "%u"), FIELD(call, addr, "%s"),
		FIELD(call, port, "%s"), FIELD(call, ops, "%s") } },
	[LISTED_PORT] = { "xprt_listed_port", sizeof(struct listed_port), {
		FIELD(port, increase, "%u"), FIELD(port, device, "%s"), FIELD(port, port, "%u"),
		FIELD(port, counter, "%s") } },
};
/* clang-format on */

static void write_format(FILE *to, const struct listed_type *type, u32 id)
{
	const struct listed_field *field;

	fprintf(to, "name: %s\nID: %u\nformat:\n" FORMAT_COMMON_FIELDS, type->name, id);
	for (field = type->fields; field->name; field++) {
		fprintf(to, "\tfield:%s %s", field->c_type, field->name);
		if (*field->c_type == 'c')
			fprintf(to, "[%u]", field->size);
		fprintf(to, ";\toffset:%u;\tsize:%u;\tsigned:%d;\n", field->offset, field->size,
			*field->c_type == 's');
	}
	fputs("\nprint fmt: \"", to);
	for (field = type->fields; field->name; field++)
		fprintf(to, "%s%s=%s", field == type->fields ? "" : " ", field->name, field->print);
	fputc('"', to);
	for (field = type->fields; field->name; field++)
		fprintf(to, ", REC->%s", field->name);
	fputc('\n', to);
}

/* The id that @kind has in @formats, or else the first that is free. */
static u32 id_of(const struct format_table *formats, enum listed_kind kind)
{
	u32 id = FIRST_ID;

	while (id < formats->nr_ids && formats->stored[id] &&
	       strcmp(formats->stored[id]->name, types[kind].name) != 0)
		id++;
	return id;
}

void listed_add_format(struct format_table *formats, enum listed_kind kind)
{
	struct span text;
	FILE *to = xmemstream(&text);

	write_format(to, &types[kind], id_of(formats, kind));
	fclose(to);
	format_table_add(formats, "xprt_listed", text);
	free((char *)text.ptr);
}

struct event listed_event(struct format_table *formats, struct listed *record, s64 ts)
{
	enum listed_kind kind = record->type;
	const struct event_type *type;

	record->type = id_of(formats, kind);
	type = format_table_get(formats, record->type);
	return (struct event){
		.kind = EVENT_RECORD,
		.cpu = -1,
		.ts = ts,
		.type = type && type->binding ? type : NULL,
		.data = (const u8 *)record,
		.size = offsetof(struct listed, task) + types[kind].size,
		.pid = record->pid,
	};
}
