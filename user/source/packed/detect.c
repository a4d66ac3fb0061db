// SPDX-License-Identifier: GPL-2.0
/* Tells archives and mail from their first bytes, so that other files need neither library. */
#include <strings.h>

#include "source/containers.h"
#include "source/packed/packed.h"
#include "source/text/columns.h"
#include "source/text/scan.h"
#include "util/clock.h"

/* A list's mail can have 10 KiB of headers, and prose before the trace. */
#define PEEK_SIZE (64 << 10)

/* A pipe from a live trace is not held up for longer. */
#define PEEK_NS (250 * NS_PER_MS)

#define MIN_BASE64_LINE 60
#define MAX_BASE64_LINE 76

static const struct magic {
	size_t offset;
	const char *bytes;
	enum packing packing;
} magics[] = {
	{ 0, "\xfd\x37zXZ", PACKING_COMPRESSED },
	{ 4, "1AY&SY", PACKING_COMPRESSED }, /* bzip2 */
	{ 0, "\x04\x22\x4d\x18", PACKING_COMPRESSED }, /* lz4 */
	{ 0, "PK\x03\x04", PACKING_ARCHIVE },
	{ 0, "7z\xbc\xaf\x27\x1c", PACKING_ARCHIVE },
	{ 257, "ustar", PACKING_ARCHIVE },
};

static struct span take_line(struct span *text)
{
	struct span line = span_take(text, '\n');

	chop_char(&line, '\r');
	return line;
}

static bool starts_any_case(struct span text, const char *prefix)
{
	return text.len >= strlen(prefix) && !strncasecmp(text.ptr, prefix, strlen(prefix));
}

static bool is_header(struct span line)
{
	size_t len = 0;

	while (len < line.len && line.ptr[len] > ' ' && line.ptr[len] != ':')
		len++;
	return len && len < line.len && line.ptr[len] == ':';
}

/* An indented event looks like the second line of a header, and a MIME parser would drop it. */
static bool starts_with_headers(struct span text)
{
	static const char *const known[] = { "From:", "Subject:", "Received:", "Content-Type:",
					     "Content-Transfer-Encoding:" };
	struct columns columns = { 0 };
	bool is_known = false;
	struct span line;

	if (!is_header(text))
		return false;
	while ((line = take_line(&text)).len && text.len) {
		if ((!is_header(line) && *line.ptr != ' ' && *line.ptr != '\t') ||
		    columns_parse(&columns, line) == LINE_EVENT)
			return false;
		for (size_t i = 0; i < ARRAY_SIZE(known); i++)
			is_known |= starts_any_case(line, known[i]);
	}
	return is_known;
}

/* In quoted-printable, "=" comes only before two hexadecimal digits or a line's end. */
static bool is_quoted_printable(struct span text)
{
	size_t encoded = 0, plain = 0;

	while ((text = span_after(text, "=")).len > 1) {
		if (span_starts(text, "3D"))
			encoded++;
		else if (!strchr("\r\n", *text.ptr) && !span_starts(text, "20") &&
			 !(strchr("0ABCDEF", text.ptr[0]) &&
			   strchr("0123456789ABCDEF", text.ptr[1])))
			plain++;
	}
	return encoded > 4 * plain;
}

static bool is_base64(struct span text)
{
	size_t nr_lines = 0, width = 0;

	for (; text.len && nr_lines < 4; nr_lines++) {
		struct span line = take_line(&text);

		for (size_t i = 0; i < line.len; i++)
			if (!is_name_char(line.ptr[i]) && !strchr("+/=", line.ptr[i]))
				return false;
		width = MAX(width, line.len);
	}
	return width >= MIN_BASE64_LINE && width <= MAX_BASE64_LINE && width % 4 == 0;
}

static enum packing mail_packing(struct span text)
{
	struct span rest = text;

	if (span_starts(take_line(&rest), "From ") && starts_with_headers(rest))
		return PACKING_MAILBOX;
	if (starts_with_headers(text))
		return PACKING_MAIL;
	if (is_base64(text))
		return PACKING_BASE64;
	return is_quoted_printable(text) ? PACKING_QUOTED_PRINTABLE : PACKING_NONE;
}

static bool mail_is_encoded(const struct input *in)
{
	for (struct span text = in->head; text.len;) {
		struct span line = take_line(&text);

		if (starts_any_case(line, "Content-Type: multipart") ||
		    (starts_any_case(line, "Content-Transfer-Encoding:") && !span_has(line, "bit")))
			return true;
	}
	return false;
}

enum packing packing_of(struct input *in)
{
	enum packing packing;

	if (input_is_tracedat(in) || input_is_perfdata(in))
		return PACKING_NONE;
	input_extend_head(in, PEEK_SIZE, monotonic_ns() + PEEK_NS);
	for (const struct magic *at = magics; at < magics + ARRAY_SIZE(magics); at++)
		if (in->head.len > at->offset &&
		    span_starts(span_from(in->head, at->offset), at->bytes))
			return at->packing;
	if (memchr(in->head.ptr, '\0', in->head.len))
		return PACKING_NONE;
	packing = mail_packing(in->head);

	/* Plain mail is text like any other, so it needs no library. */
	if ((packing == PACKING_MAIL || packing == PACKING_MAILBOX) && !mail_is_encoded(in) &&
	    mail_library_missing())
		return PACKING_NONE;
	return packing;
}
