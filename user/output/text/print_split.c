// SPDX-License-Identifier: GPL-2.0
#include "output/text/print_split.h"

#include <ctype.h>

#include "util/span.h"

/* Take what precedes the first comma that is outside all quotes and brackets. */
static struct span take_arg(struct span *text)
{
	struct span arg = { text->ptr, 0 };
	char quote = 0;
	int depth = 0;

	for (; arg.len < text->len; arg.len++) {
		char c = arg.ptr[arg.len];

		if (quote && c == '\\' && arg.len + 1 < text->len)
			arg.len++;
		else if (quote ? c == quote : c == '"' || c == '\'')
			quote = (char)(quote ? 0 : c);
		else if (!quote && c == ',' && !depth)
			break;
		else if (!quote)
			depth += !!strchr("([{", c) - !!strchr(")]}", c);
	}
	*text = span_from(*text, MIN(arg.len + 1, text->len));
	return arg;
}

bool print_split_start(struct print_split *split, const char *file, const char *format)
{
	struct span fields = span_after(span_of(file), "\nformat:\n");
	struct span args = span_after(fields, "\nprint fmt: ");

	if (!args.ptr || !format || strchr(format, '\\') || strstr(format, "%%"))
		return false;
	fields.len = args.ptr - fields.ptr;
	args = span_take(&args, '\n');
	take_arg(&args);
	*split = (struct print_split){ fields, span_of(format), args };
	return true;
}

bool print_split_next(struct print_split *split, struct conversion_text *next)
{
	const char *start = strchrnul(split->format.ptr, '%');
	const char *end = start;

	*next = (struct conversion_text){ .literal = { split->format.ptr,
						       start - split->format.ptr } };
	if (!*start)
		return !split->args.len;
	end += 1 + strspn(start + 1, "-#.0123456789hlLz");
	if (!*end || !strchr("diuxXosp", *end))
		return false;

	/* Letters after %p choose how it is printed. The library prints any others as they are. */
	if (*end++ == 'p')
		while (isalnum((u8)*end))
			end++;
	next->conversion = (struct span){ start, end - start };
	next->arg = take_arg(&split->args);
	split->format = span_of(end);
	return next->arg.len;
}
