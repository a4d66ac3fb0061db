// SPDX-License-Identifier: GPL-2.0
/* Names, fields and print formats are the module's: see include/trace/events. */
#include "source/bpf/records.h"

#include <stdio.h>

#define MAX_FIELDS 20
#define FORMAT_SIZE 4096

struct field_row {
	const char *name;
	const char *c_type;
	u32 offset;
	u32 size;
	const char *print;
	const char *symbols;
};

struct type_row {
	const char *system;
	const char *name;
	struct field_row fields[MAX_FIELDS]; /* in the order of printing */
};

/* clang-format off */
#define MEMBER(record, member) (((struct record *)NULL)->member)
#define C_TYPE(value) _Generic(value, u8: "u8", u16: "u16", u32: "u32", s32: "s32", s64: "s64", \
			       char *: "char")
#define PRINT(value) _Generic(value, s32: "%d", s64: "%lld", char *: "%s", default: "%u")

#define ROW(record, member, name, print, symbols) \
	{ #name, C_TYPE(MEMBER(record, member)), offsetof(struct record, member), \
	  sizeof(MEMBER(record, member)), print, symbols }
#define NAMED(record, member, name) ROW(record, member, name, PRINT(MEMBER(record, member)), NULL)
#define FIELD(record, name) NAMED(record, name, name)
#define PART(record, part, name) NAMED(record, part.name, name) /* NOLINT(*-macro-parentheses) */
#define SYMBOL(record, name, symbols) ROW(record, name, name, "%s", symbols)

#define TRANSPORTS "{ 0, \"other\" }, { 1, \"rdma\" }, { 2, \"tcp\" }, { 3, \"udp\" }, " \
		   "{ 4, \"local\" }"
#define CAUSES "{ 0, \"unknown\" }, { 1, \"idle\" }, { 2, \"unmount\" }, { 3, \"peer\" }, " \
	       "{ 4, \"timeout\" }, { 5, \"completion_error\" }, { 6, \"device_removal\" }, " \
	       "{ 7, \"injected\" }, { 8, \"connect_failed\" }"
#define QP_KINDS "{ 0, \"cm\" }, { 1, \"completion\" }"

#define KEY(record)	PART(record, key, xprt_id), PART(record, key, generation), \
			PART(record, key, client_id), PART(record, key, task_id), \
			ROW(record, key.xid, xid, "0x%08x", NULL)
#define NAME(record)	PART(record, name, program), PART(record, name, version), \
			PART(record, name, proc)
#define ALLOCATE(name)	FIELD(xprt_bpf_allocate, name)
#define SEND(name)	FIELD(xprt_bpf_send, name)
#define REPLY(name)	FIELD(xprt_bpf_reply, name)
#define FREE(name)	FIELD(xprt_bpf_free, name)
#define PASS(name)	PART(xprt_bpf_free, pass, name)
#define CONN(name)	FIELD(conn_record, name)
#define CONN_KEY	CONN(xprt_id), CONN(generation), SYMBOL(conn_record, transport, TRANSPORTS)
#define CLOSE		CONN(connected), SYMBOL(conn_record, cause, CAUSES), CONN(detail)

#define OP_TYPE(name, ...)	{ "xprt_op", "xprt_op_" name, { __VA_ARGS__ } }
#define CONN_TYPE(name, ...)	{ "xprt_conn", "xprt_conn_" name, { CONN_KEY, __VA_ARGS__ } }

static const struct type_row types[XPRT_BPF_NR_TYPES] = {
	[XPRT_BPF_BEGIN] = OP_TYPE("begin", KEY(xprt_bpf_begin), NAME(xprt_bpf_begin),
		PART(xprt_bpf_begin, head, comm)),
	[XPRT_BPF_ALLOCATE] = OP_TYPE("allocate", KEY(xprt_bpf_allocate), ALLOCATE(call_size),
		ALLOCATE(reply_size), ALLOCATE(status)),
	[XPRT_BPF_SEND] = OP_TYPE("send", KEY(xprt_bpf_send), SEND(bytes), SEND(attempt),
		SEND(credits_used), SEND(credits_granted), SEND(status), SEND(send_ns)),
	[XPRT_BPF_REPLY] = OP_TYPE("reply", KEY(xprt_bpf_reply), REPLY(bytes), REPLY(rtt_ns),
		REPLY(reply_ns)),
	[XPRT_BPF_FREE] = OP_TYPE("free", KEY(xprt_bpf_free), NAME(xprt_bpf_free),
		SYMBOL(xprt_bpf_free, transport, TRANSPORTS), FREE(final), FREE(restart),
		PASS(status), PASS(attempts), PASS(bytes_sent), PASS(bytes_received),
		PASS(queue_ns), PASS(rtt_ns), PASS(execute_ns), FREE(total_ns)),

	[XPRT_BPF_CONNECT] = OP_TYPE("connect", CONN_KEY, CONN(peer)),
	[XPRT_BPF_CLOSE] = OP_TYPE("close", CONN_KEY, CLOSE, CONN(peer)),
	[XPRT_BPF_DESTROY] = OP_TYPE("destroy", CONN_KEY, CLOSE, CONN(failed_setup), CONN(peer)),

	[XPRT_BPF_CREATE] = CONN_TYPE("create", CONN(peer)),
	[XPRT_BPF_START] = CONN_TYPE("start", CONN(peer)),
	[XPRT_BPF_DONE] = CONN_TYPE("done", CONN(status), CONN(peer)),
	[XPRT_BPF_RECONNECT] = CONN_TYPE("reconnect", CONN(gap_ns), CONN(peer)),
	[XPRT_BPF_REMOVE] = CONN_TYPE("remove", CONN(peer)),
	[XPRT_BPF_REINSERT] = CONN_TYPE("reinsert", CONN(peer)),
	[XPRT_BPF_QP_EVENT] = CONN_TYPE("qp_event", SYMBOL(conn_record, kind, QP_KINDS), CONN(code),
		CONN(status), CONN(vendor_err), CONN(peer)),
	[XPRT_BPF_STATE] = CONN_TYPE("state", CONN(connected), CONN(peer)),
};

static const struct field_row common_fields[] = {
	{ .name = "common_type", .c_type = "unsigned short", .offset = 0, .size = 2 },
	{ .name = "common_flags", .c_type = "unsigned char", .offset = 2, .size = 1 },
	{ .name = "common_preempt_count", .c_type = "unsigned char", .offset = 3, .size = 1 },
	{ .name = "common_pid", .c_type = "int", .offset = 4, .size = 4 },
	{ 0 },
};
/* clang-format on */

static void write_fields(FILE *file, const struct field_row *field)
{
	for (; field->name; field++) {
		fprintf(file, "\tfield:%s %s", field->c_type, field->name);
		if (!strcmp(field->c_type, "char"))
			fprintf(file, "[%u]", field->size);
		fprintf(file, ";\toffset:%u;\tsize:%u;\tsigned:%d;\n", field->offset, field->size,
			*field->c_type == 's' || *field->c_type == 'i');
	}
	fputc('\n', file);
}

static void write_print_format(FILE *file, const struct field_row *fields)
{
	const struct field_row *field;

	fputs("print fmt: \"", file);
	for (field = fields; field->name; field++)
		fprintf(file, "%s%s=%s", field == fields ? "" : " ", field->name, field->print);
	fputc('"', file);
	for (field = fields; field->name; field++) {
		if (field->symbols)
			fprintf(file, ", __print_symbolic(REC->%s, %s)", field->name,
				field->symbols);
		else
			fprintf(file, ", REC->%s", field->name);
	}
	fputc('\n', file);
}

static bool add_format(struct format_table *table, u32 id)
{
	char text[FORMAT_SIZE];
	FILE *file = fmemopen(text, sizeof(text), "w");
	long len;

	if (!file)
		return false;
	fprintf(file, "name: %s\nID: %u\nformat:\n", types[id].name, id);
	write_fields(file, common_fields);
	write_fields(file, types[id].fields);
	write_print_format(file, types[id].fields);
	len = ftell(file);
	return !fclose(file) &&
	       format_table_add(table, types[id].system, (struct span){ text, len });
}

u32 records_add_formats(struct format_table *table, const struct source_config *config)
{
	u32 added = 0;

	for (size_t i = 0; i < config->nr_events; i++)
		for (u32 id = XPRT_BPF_BEGIN; id < XPRT_BPF_NR_TYPES; id++)
			if (!strcmp(types[id].name, config->events[i].name) &&
			    add_format(table, id))
				added |= BIT(id);
	return added;
}
