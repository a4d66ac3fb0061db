// SPDX-License-Identifier: GPL-2.0
/*
 * Mail, through GMime. Each attachment is a part of its own. The bodies of all
 * messages become one text, so that a trace which replies quote counts once.
 */
#include <fcntl.h>
#include <gmime/gmime.h>

/* GLib has macros of these names too. */
#undef MIN
#undef MAX

#include "source/packed/library.h"
#include "source/packed/packed.h"
#include "util/alloc.h"

/* The text source takes this line to mean that time may be missing. */
#define BETWEEN_BODIES "\n[...]\n"

/* clang-format off */
#define FUNCTIONS(F) \
	F(g_mime_init) F(g_object_unref) F(g_type_check_instance_is_a) \
	F(g_mime_stream_fs_new_with_bounds) F(g_mime_stream_mem_new) \
	F(g_mime_stream_mem_get_byte_array) F(g_mime_stream_write_string) \
	F(g_mime_parser_new_with_stream) F(g_mime_parser_set_format) \
	F(g_mime_parser_construct_message) F(g_mime_message_foreach) F(g_mime_multipart_get_type) \
	F(g_mime_message_part_get_type) F(g_mime_message_part_get_message) \
	F(g_mime_part_get_type) F(g_mime_part_get_content) F(g_mime_part_get_filename) \
	F(g_mime_object_get_content_type) F(g_mime_content_type_is_type) \
	F(g_mime_data_wrapper_new_with_stream) F(g_mime_data_wrapper_write_to_stream)
/* clang-format on */

static struct {
	FUNCTIONS(LIBRARY_POINTER)
} lib;

struct mail_reader {
	struct unpacking *job;
	const struct input *in;
	GMimeStream *bodies;
	int status;
};

const char *mail_library_missing(void)
{
	static const char *const names[] = { FUNCTIONS(LIBRARY_NAME) NULL };
	static bool is_ready;
	const char *missing = is_ready ? NULL : library_load("libgmime-3.0.so.0", names, &lib);

	if (!missing && !is_ready)
		lib.g_mime_init();
	is_ready = !missing;
	return missing;
}

/* Takes over @decoded, which is in memory. */
static void add_part(struct mail_reader *reader, const char *name, GMimeStream *decoded)
{
	const GByteArray *bytes = lib.g_mime_stream_mem_get_byte_array((GMimeStreamMem *)decoded);
	u64 start = reader->job->files->spool.size;

	if (!reader->status && bytes->len)
		reader->status = spool_write(reader->job, reader->in->name, bytes->data,
					     bytes->len);
	lib.g_object_unref(decoded);
	if (!reader->status)
		member_done(reader->job, reader->in, name, start, (struct input_fault){ 0 });
}

static void add_decoded(struct mail_reader *reader, const char *name, GMimeDataWrapper *content)
{
	GMimeStream *decoded = lib.g_mime_stream_mem_new();

	lib.g_mime_data_wrapper_write_to_stream(content, decoded);
	add_part(reader, name, decoded);
}

static void add_body(struct mail_reader *reader, GMimeDataWrapper *content, bool is_in_multipart)
{
	if (lib.g_mime_stream_mem_get_byte_array((GMimeStreamMem *)reader->bodies)->len)
		lib.g_mime_stream_write_string(reader->bodies, BETWEEN_BODIES);
	lib.g_mime_data_wrapper_write_to_stream(content, reader->bodies);

	/* The newline before a boundary belongs to the boundary. */
	if (is_in_multipart)
		lib.g_mime_stream_write_string(reader->bodies, "\n");
}

static bool is_a(GMimeObject *object, GType type)
{
	return lib.g_type_check_instance_is_a((GTypeInstance *)object, type);
}

static bool is_text(GMimeObject *object, const char *subtype)
{
	return lib.g_mime_content_type_is_type(lib.g_mime_object_get_content_type(object), "text",
					       subtype);
}

static void visit_part(GMimeObject *parent, GMimeObject *object, void *context)
{
	GMimeDataWrapper *content;
	const char *name;

	if (is_a(object, lib.g_mime_message_part_get_type())) {
		GMimeMessage *inner =
			lib.g_mime_message_part_get_message((GMimeMessagePart *)object);

		if (inner)
			lib.g_mime_message_foreach(inner, visit_part, context);
	}
	if (!is_a(object, lib.g_mime_part_get_type()))
		return;
	content = lib.g_mime_part_get_content((GMimePart *)object);
	name = lib.g_mime_part_get_filename((GMimePart *)object);
	if (!content || is_text(object, "html"))
		return;
	if (!name && is_text(object, "plain"))
		add_body(context, content, is_a(parent, lib.g_mime_multipart_get_type()));
	else
		add_decoded(context, name ?: "attachment", content);
}

static void read_messages(struct mail_reader *reader, GMimeStream *stream, bool is_mailbox)
{
	GMimeParser *parser = lib.g_mime_parser_new_with_stream(stream);
	GMimeMessage *message;

	reader->bodies = lib.g_mime_stream_mem_new();
	lib.g_mime_parser_set_format(parser, is_mailbox ? GMIME_FORMAT_MBOX : GMIME_FORMAT_MESSAGE);
	while (!reader->status && (message = lib.g_mime_parser_construct_message(parser, NULL))) {
		lib.g_mime_message_foreach(message, visit_part, reader);
		lib.g_object_unref(message);
		if (!is_mailbox)
			break;
	}
	lib.g_object_unref(parser);
	add_part(reader, "body", reader->bodies);
}

static void read_bare_body(struct mail_reader *reader, GMimeStream *stream, bool is_base64)
{
	GMimeDataWrapper *content = lib.g_mime_data_wrapper_new_with_stream(
		stream,
		is_base64 ? GMIME_CONTENT_ENCODING_BASE64 : GMIME_CONTENT_ENCODING_QUOTEDPRINTABLE);

	add_decoded(reader, "", content);
	lib.g_object_unref(content);
}

int unpack_mail(struct unpacking *job, struct input *in, enum packing packing)
{
	struct mail_reader reader = { .job = job, .in = in };
	const char *missing = mail_library_missing();
	GMimeStream *stream;

	if (missing)
		return fail(job->err,
			    "%s: " NEEDS_GMIME "; install it, or save the trace from a mail "
			    "program (%s)",
			    in->name, missing);
	if (input_make_seekable(in, job->err))
		return -1;
	stream = lib.g_mime_stream_fs_new_with_bounds(fcntl(in->fd, F_DUPFD_CLOEXEC, 0),
						      (s64)in->start, (s64)(in->start + in->size));
	if (packing == PACKING_MAIL || packing == PACKING_MAILBOX)
		read_messages(&reader, stream, packing == PACKING_MAILBOX);
	else
		read_bare_body(&reader, stream, packing == PACKING_BASE64);
	lib.g_object_unref(stream);
	return reader.status;
}
