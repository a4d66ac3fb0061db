// SPDX-License-Identifier: GPL-2.0
/* Names, fields and print formats are the module's: see kmod/shared/events.h. */
#include "source/bpf/records.h"

#include <stdio.h>

#include "kmod/shared/wait_events.h"
#include "source/bpf/bpf.h"
#include "util/span.h"

#define TEXT_LOC "__data_loc char[]"
#define MAX_FIELDS 20
#define FORMAT_SIZE 4096

struct symbol {
	int value;
	const char *word;
};

struct field_row {
	const char *name;
	const char *c_type;
	u32 offset;
	u32 size;
	const char *print;
	const struct symbol *symbols;
};

struct type_row {
	const char *system;
	const char *name;
	struct field_row fields[MAX_FIELDS]; /* in the order of printing */
};

/* clang-format off */
#define MEMBER(record, member) (((struct record *)NULL)->member)
#define C_TYPE(value) _Generic(value, u8: "u8", u32: "u32", s32: "s32", s64: "s64", u64: "u64", \
			       char *: "char", struct text_loc: TEXT_LOC)

#define WORD(value, word) { value, word },
static const struct symbol transports[] = { XPRT_TRACE_TRANSPORTS(WORD, WORD) { 0 } };
static const struct symbol causes[] = { XPRT_TRACE_CAUSES(WORD, WORD) { 0 } };
static const struct symbol qp_kinds[] = { XPRT_TRACE_QP_KINDS(WORD, WORD) { 0 } };
static const struct symbol app_ops[] = { XPRT_APP_OPS(WORD, WORD) { 0 } };
static const struct symbol app_waits[] = { XPRT_APP_WAITS(WORD, WORD) { 0 } };
static const struct symbol wait_kinds[] = { XPRT_WAIT_KINDS(WORD, WORD) { 0 } };

#define SYMBOLS_U64 NULL
#define SYMBOLS_HASH NULL
#define SYMBOLS_INT NULL
#define SYMBOLS_UINT NULL
#define SYMBOLS_XID NULL
#define SYMBOLS_NS NULL
#define SYMBOLS_STRING NULL
#define SYMBOLS_COMM NULL
#define SYMBOLS_TRANSPORT transports
#define SYMBOLS_CAUSE causes
#define SYMBOLS_QP_KIND qp_kinds
#define SYMBOLS_APP_OP app_ops
#define SYMBOLS_APP_WAIT app_waits
#define SYMBOLS_WAIT_KIND wait_kinds

#define FIELD(record, print, symbols, name) \
	{ #name, C_TYPE(MEMBER(record, name)), offsetof(struct record, name), \
	  sizeof(MEMBER(record, name)), print, symbols },
#define REQUEST_FIELD(event, type, name) \
	FIELD(xprt_bpf_##event, XPRT_TRACE_PRINT_##type, SYMBOLS_##type, name)
#define CONN_FIELD(event, type, name) \
	FIELD(conn_record, XPRT_TRACE_PRINT_##type, SYMBOLS_##type, name)
#define TYPE(system, event, field) \
	{ #system, #system "_" #event, { XPRT_TRACE_FIELDS(event, field, field) } }
#define APP_FIELD(event, type, name) \
	FIELD(app_record, XPRT_TRACE_PRINT_##type, SYMBOLS_##type, name)
#define APP_TYPE(event) \
	{ "xprt_app", "xprt_app_" #event, { XPRT_APP_FIELDS(event, APP_FIELD, APP_FIELD) } }
#define WAIT_TYPE(event) \
	{ "xprt_wait", "xprt_wait_" #event, { XPRT_WAIT_FIELDS(event, APP_FIELD, APP_FIELD) } }

static const struct type_row types[XPRT_BPF_NR_TYPES] = {
	[XPRT_BPF_BEGIN] = TYPE(xprt_op, begin, REQUEST_FIELD),
	[XPRT_BPF_ALLOCATE] = TYPE(xprt_op, allocate, REQUEST_FIELD),
	[XPRT_BPF_SEND] = TYPE(xprt_op, send, REQUEST_FIELD),
	[XPRT_BPF_REPLY] = TYPE(xprt_op, reply, REQUEST_FIELD),
	[XPRT_BPF_FREE] = TYPE(xprt_op, free, REQUEST_FIELD),
	[XPRT_BPF_CONNECT] = TYPE(xprt_op, connect, CONN_FIELD),
	[XPRT_BPF_CLOSE] = TYPE(xprt_op, close, CONN_FIELD),
	[XPRT_BPF_DESTROY] = TYPE(xprt_op, destroy, CONN_FIELD),
	[XPRT_BPF_CREATE] = TYPE(xprt_conn, create, CONN_FIELD),
	[XPRT_BPF_START] = TYPE(xprt_conn, start, CONN_FIELD),
	[XPRT_BPF_DONE] = TYPE(xprt_conn, done, CONN_FIELD),
	[XPRT_BPF_RECONNECT] = TYPE(xprt_conn, reconnect, CONN_FIELD),
	[XPRT_BPF_REMOVE] = TYPE(xprt_conn, remove, CONN_FIELD),
	[XPRT_BPF_REINSERT] = TYPE(xprt_conn, reinsert, CONN_FIELD),
	[XPRT_BPF_QP_EVENT] = TYPE(xprt_conn, qp_event, CONN_FIELD),
	[XPRT_BPF_STATE] = TYPE(xprt_conn, state, CONN_FIELD),
	[XPRT_BPF_APP_BEGIN] = APP_TYPE(begin),
	[XPRT_BPF_APP_FILE] = APP_TYPE(file),
	[XPRT_BPF_APP_WAIT] = APP_TYPE(wait),
	[XPRT_BPF_APP_END] = APP_TYPE(end),
	[XPRT_BPF_APP_REQUEST] = APP_TYPE(request),
	[XPRT_BPF_APP_OPEN] = APP_TYPE(open),
	[XPRT_BPF_WAIT_SERVER] = WAIT_TYPE(server),
	[XPRT_BPF_WAIT_SERVED] = WAIT_TYPE(served),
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

static void write_symbolic(FILE *file, const struct field_row *field)
{
	fprintf(file, ", __print_symbolic(REC->%s", field->name);
	for (const struct symbol *symbol = field->symbols; symbol->word; symbol++)
		fprintf(file, ", { %d, \"%s\" }", symbol->value, symbol->word);
	fputc(')', file);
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
			write_symbolic(file, field);
		else if (!strcmp(field->c_type, TEXT_LOC))
			fprintf(file, ", __get_str(%s)", field->name);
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
	fprintf(file, "name: %s\nID: %u\nformat:\n", types[id].name, XPRT_BPF_FORMAT_ID(id));
	write_fields(file, common_fields);
	write_fields(file, types[id].fields);
	write_print_format(file, types[id].fields);
	len = ftell(file);
	return !fclose(file) &&
	       format_table_add(table, types[id].system, (struct span){ text, len });
}

/* 0 if there is none. */
static u32 type_of(const struct event_name *event)
{
	for (u32 id = 0; id < XPRT_BPF_NR_TYPES; id++)
		if (types[id].name && !strcmp(types[id].name, event->name))
			return id;
	return 0;
}

bool source_bpf_has_event(const struct event_name *event)
{
	return type_of(event);
}

u32 records_add_formats(struct format_table *table, const struct source_config *config)
{
	u32 added = 0;

	for (size_t i = 0; i < config->nr_events; i++) {
		u32 id = type_of(&config->events[i]);

		if (id && add_format(table, id))
			added |= BIT(id);
	}
	return added;
}

struct text_loc record_add_text(struct app_record *rec, const char *text)
{
	char *to = rec->text + rec->text_len;
	struct text_loc loc = { record_size(rec), 0 };

	span_copy(to, MIN(XPRT_APP_PATH_SIZE, sizeof(rec->text) - rec->text_len), span_of(text));
	loc.size = strlen(to) + 1;
	rec->text_len = MIN(rec->text_len + loc.size, sizeof(rec->text) - 1);
	return loc;
}

void record_start(struct app_record *rec, const struct xprt_bpf_head *head)
{
	memset(rec, 0, offsetof(struct app_record, text));
	rec->head = *head;
	rec->cgroup = record_add_text(rec, "");
	rec->mount = rec->path = rec->program = rec->proc = rec->queue = rec->cgroup;
	rec->device = rec->export = rec->cgroup;
}
