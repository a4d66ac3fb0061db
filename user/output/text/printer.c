// SPDX-License-Identifier: GPL-2.0
#include "output/text/printer.h"

#include <unistd.h>

#include "decode/rules.h"
#include "output/escape.h"
#include "output/fields.h"
#include "output/text/print_check.h"
#include "util/alloc.h"
#include "util/map.h"
#include "util/span.h"

struct printer {
	struct source *source;
	struct tep_handle *tep;
	struct trace_seq text;
	struct map formats; /* by event type; a format that cannot be used maps to the printer */
	bool has_tables;
	const struct event *on_trial;
	u8 record[PRINT_BUFFER_SIZE];
};

struct printer *printer_create(struct source *src)
{
	struct printer *printer = xcalloc(1, sizeof(*printer));

	tep_set_loglevel(TEP_LOG_NONE);
	printer->source = src;
	printer->tep = tep_alloc();
	trace_seq_init(&printer->text);
	return printer;
}

void printer_destroy(struct printer *printer)
{
	if (!printer)
		return;
	map_clear(&printer->formats, NULL);
	trace_seq_destroy(&printer->text);
	tep_free(printer->tep);
	free(printer);
}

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

static struct tep_event *parse_format(struct printer *printer, const struct event_type *type)
{
	bool big_endian = type->swap != HOST_IS_BIG_ENDIAN;
	char *format = xmemdup0(type->format, type->format_len);
	struct tep_event *parsed = NULL;

	tep_set_long_size(printer->tep, type->long_size);
	tep_set_file_bigendian(printer->tep, big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	define_constants(format);
	if (tep_parse_format(printer->tep, &parsed, format, type->format_len, type->system))
		parsed = NULL;
	free(format);
	return parsed && print_is_bounded(parsed) ? parsed : NULL;
}

static void render(struct printer *printer, const struct event *ev)
{
	struct tep_record record = { .data = printer->record, .size = ev->size, .cpu = ev->cpu };

	memcpy(printer->record, ev->data, ev->size);
	trace_seq_reset(&printer->text);
	tep_print_event(printer->tep, &printer->text, &record, "%s", TEP_PRINT_INFO);
	memset(printer->record, 0, ev->size);
}

static void try_format(void *context)
{
	struct printer *printer = context;

	if (!parse_format(printer, printer->on_trial->type))
		_exit(1);
	render(printer, printer->on_trial);
}

static bool has_format(struct printer *printer, const struct event *ev)
{
	void *format = map_get(&printer->formats, (uintptr_t)ev->type);

	if (format)
		return format != printer;
	printer->on_trial = ev;
	if (printer->tep && survives_trial(try_format, printer))
		format = parse_format(printer, ev->type);
	if (format && !printer->has_tables)
		load_tables(printer, ev->type);
	map_put(&printer->formats, (uintptr_t)ev->type, format ? format : printer);
	return format;
}

static bool is_whole(const struct event *ev)
{
	for (size_t i = 0; i < ev->type->nr_fields; i++)
		if (!field_bytes(&ev->type->fields[i], ev).ptr)
			return false;
	return ev->size <= PRINT_BUFFER_SIZE / 2;
}

void printer_print(struct printer *printer, struct out *out, const struct event *ev)
{
	struct span text;

	if (ev->type->is_printed) {
		out_text(out, field_string(&ev->type->fields[0], ev));
		return;
	}
	if (!is_whole(ev) || !has_format(printer, ev)) {
		fields_as_text(out, ev);
		return;
	}
	render(printer, ev);
	text = (struct span){ printer->text.buffer, printer->text.len };
	while (text.len && (text.ptr[text.len - 1] == '\n' || text.ptr[text.len - 1] == ' '))
		text.len--;
	out_text(out, text);
}
