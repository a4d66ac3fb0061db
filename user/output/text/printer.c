// SPDX-License-Identifier: GPL-2.0
#include "output/text/printer.h"

#include <unistd.h>

#include "decode/rules.h"
#include "output/escape.h"
#include "output/fields.h"
#include "output/text/print_check.h"
#include "output/text/print_plan.h"
#include "util/alloc.h"
#include "util/map.h"
#include "util/span.h"

typedef signed char bytes16 __attribute__((vector_size(16)));

struct prepared {
	struct tep_event *format; /* NULL if it cannot be used */
	struct print_plan *plan;
	bool has_dynamic_fields;
};

struct printer {
	struct print_library library;
	struct source *source;
	struct tep_handle *tep;
	struct trace_seq text;
	struct map formats; /* by event type */
	u16 last_id; /* of the formats for single conversions, which count down from the highest */
	bool has_tables;
	const struct event *on_trial;
	u8 record[PRINT_BUFFER_SIZE];
};

static void load_table(struct printer *printer, enum source_table which,
		       int (*parse)(struct tep_handle *tep, const char *text))
{
	struct source *src = printer->source;
	char *text = src->ops->table ? src->ops->table(src, which) : NULL;

	if (text)
		parse(printer->tep, text);
	free(text);
}

/* The kernel's symbols take megabytes, so they are loaded only for a format that needs them. */
static void load_tables(struct printer *printer, const struct event_type *type)
{
	for (size_t i = 0; i < type->nr_fields && !printer->has_tables; i++)
		printer->has_tables = type->fields[i].is_pointer || strstr(type->format, "%p");
	if (!printer->has_tables)
		return;
	load_table(printer, SOURCE_KALLSYMS, tep_parse_kallsyms);
	load_table(printer, SOURCE_PRINTK_FORMATS, tep_parse_printk_formats);
}

static void define_constants(char *format)
{
	for (const struct format_constant *constant = format_constants; constant->name;
	     constant++) {
		size_t len = strlen(constant->name);

		for (char *at = format; (at = strstr(at, constant->name)); at += len) {
			if (at[len] != ')')
				continue;
			memset(at, ' ', len);
			*put_unsigned(at, constant->value) = ' ';
		}
	}
}

static struct tep_event *parse_format(struct printer *printer, const struct event_type *type,
				      char **file)
{
	bool big_endian = type->swap != HOST_IS_BIG_ENDIAN;
	char *format = xmemdup0(type->format, type->format_len);
	struct tep_event *parsed = NULL;

	tep_set_long_size(printer->tep, type->long_size);
	tep_set_file_bigendian(printer->tep, big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	define_constants(format);
	if (tep_parse_format(printer->tep, &parsed, format, type->format_len, type->system))
		parsed = NULL;
	*file = format;
	return parsed && print_is_bounded(parsed) ? parsed : NULL;
}

static struct tep_event *parse_conversion(struct print_library *library, struct span fields,
					  struct span conversion, struct span arg)
{
	struct printer *printer = container_of(library, struct printer, library);
	struct tep_event *parsed = NULL;
	struct span file;
	FILE *to = xmemstream(&file);

	fprintf(to, "name: piece\nID: %u\nformat:\n%.*s\"%.*s\",%.*s\n", --printer->last_id,
		(int)fields.len, fields.ptr, (int)conversion.len, conversion.ptr, (int)arg.len,
		arg.ptr);
	fclose(to);
	if (tep_parse_format(printer->tep, &parsed, file.ptr, file.len, "piece"))
		parsed = NULL;
	free((char *)file.ptr);
	return parsed && !parsed->flags && print_is_bounded(parsed) ? parsed : NULL;
}

/* The library chooses the format by the id at the record's start. */
static struct span render(struct print_library *library, const struct tep_event *format,
			  const struct event *ev)
{
	struct printer *printer = container_of(library, struct printer, library);
	u16 id = load16(&(u16){ format->id }, ev->type->swap);
	struct tep_record record = { .data = printer->record, .size = ev->size, .cpu = ev->cpu };

	memcpy(printer->record, ev->data, ev->size);
	memcpy(printer->record, &id, sizeof(id));
	trace_seq_reset(&printer->text);
	tep_print_event(printer->tep, &printer->text, &record, "%s", TEP_PRINT_INFO);
	memset(printer->record, 0, ev->size);
	return (struct span){ printer->text.buffer, printer->text.len };
}

struct printer *printer_create(struct source *src)
{
	struct printer *printer = xcalloc(1, sizeof(*printer));

	tep_set_loglevel(TEP_LOG_NONE);
	printer->library = (struct print_library){ parse_conversion, render };
	printer->source = src;
	printer->tep = tep_alloc();
	trace_seq_init(&printer->text);
	return printer;
}

static void prepared_free(void *value)
{
	struct prepared *prepared = value;

	if (prepared->plan)
		print_plan_destroy(prepared->plan);
	free(prepared);
}

void printer_destroy(struct printer *printer)
{
	if (!printer)
		return;
	map_clear(&printer->formats, prepared_free);
	trace_seq_destroy(&printer->text);
	tep_free(printer->tep);
	free(printer);
}

static void try_format(void *context)
{
	struct printer *printer = context;
	char *file;
	struct tep_event *format = parse_format(printer, printer->on_trial->type, &file);

	free(file);
	if (!format)
		_exit(1);
	render(&printer->library, format, printer->on_trial);
}

static __attribute__((noinline)) struct prepared *prepare(struct printer *printer,
							  const struct event *ev)
{
	struct prepared *prepared = xcalloc(1, sizeof(*prepared));
	struct tep_event *format = NULL;
	char *file = NULL;

	printer->on_trial = ev;
	if (printer->tep && survives_trial(try_format, printer))
		format = parse_format(printer, ev->type, &file);
	if (format && !printer->has_tables)
		load_tables(printer, ev->type);
	if (format)
		prepared->plan = print_plan_create(&printer->library, format, file, ev->type);
	else
		free(file);
	prepared->format = format;
	for (size_t i = 0; i < ev->type->nr_fields; i++)
		prepared->has_dynamic_fields |= ev->type->fields[i].place != FIELD_FIXED;
	map_put(&printer->formats, (uintptr_t)ev->type, prepared);
	return prepared;
}

static inline bool is_whole(const struct prepared *prepared, const struct event *ev)
{
	for (size_t i = 0; (!prepared || prepared->has_dynamic_fields) && i < ev->type->nr_fields;
	     i++)
		if (ev->type->fields[i].place != FIELD_FIXED &&
		    !field_bytes(&ev->type->fields[i], ev).ptr)
			return false;
	return ev->size <= PRINT_BUFFER_SIZE / 2;
}

static inline struct span trimmed(struct span text)
{
	while (text.len && (text.ptr[text.len - 1] == '\n' || text.ptr[text.len - 1] == ' '))
		text.len--;
	return text;
}

/* Whether it is all printable ASCII. Overwrites the 16 bytes that follow it. */
static inline bool needs_no_escape(char *text, size_t len)
{
	bytes16 odd = { 0 };
	u64 halves[2];

	memset(text + len, ' ', sizeof(odd));
	for (size_t i = 0; i < len; i += sizeof(odd)) {
		bytes16 bytes;

		memcpy(&bytes, text + i, sizeof(bytes));
		odd |= (bytes < ' ') | (bytes == 0x7f);
	}
	memcpy(halves, &odd, sizeof(halves));
	return !(halves[0] | halves[1]);
}

/* Nearly every event is written straight into the output's buffer. */
static inline bool print_quickly(struct print_plan *plan, struct out *out, const struct event *ev)
{
	char *start = out_reserve(out, PLAN_MAX_TEXT + sizeof(bytes16));
	char *end = print_plan_run(plan, ev, start);
	size_t len = end ? trimmed((struct span){ start, end - start }).len : 0;

	if (unlikely(!end || !needs_no_escape(start, len)))
		return false;
	out->pos += len;
	return true;
}

void printer_print(struct printer *printer, struct out *out, const struct event *ev)
{
	struct prepared *prepared;

	if (ev->type->is_printed) {
		out_text(out, field_string(&ev->type->fields[0], ev));
		return;
	}
	prepared = map_get(&printer->formats, (uintptr_t)ev->type);
	if (unlikely(!is_whole(prepared, ev))) {
		fields_as_text(out, ev);
		return;
	}
	if (unlikely(!prepared))
		prepared = prepare(printer, ev);
	if (unlikely(!prepared->plan))
		fields_as_text(out, ev);
	else if (unlikely(!print_quickly(prepared->plan, out, ev)))
		out_text(out, trimmed(render(&printer->library, prepared->format, ev)));
}
