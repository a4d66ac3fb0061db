// SPDX-License-Identifier: GPL-2.0
/*
 * A mail program wraps at a blank, and drops it. A terminal wraps at its last
 * column, also inside a number. So there are two questions: whether the next
 * line belongs to the event, and whether a blank stood between them. The look
 * of the lines gives a guess, and the event's printed forms then decide.
 */
#include "source/text/rejoin.h"

#include "source/text/scan.h"

/* The guesses that are tried both ways, if the line does not fit as guessed. */
#define MAX_DOUBTED 5

static bool is_lower(char c)
{
	return (u8)(c - 'a') < 26;
}

static bool has_any(struct span text, const char *set)
{
	for (size_t i = 0; i < text.len; i++)
		if (strchr(set, text.ptr[i]))
			return true;
	return false;
}

static bool is_plain_word(struct span word)
{
	return word.len && is_lower(word.ptr[word.len / 2]) && !has_any(word, "=_|/([0123456789");
}

static bool is_prose(struct span text)
{
	struct span first = span_take(&text, ' ');
	size_t run = is_plain_word(first);

	if ((run && first.len > 1 && !is_lower(*first.ptr) && is_name_char(*first.ptr)) ||
	    has_any(first, "^~`!") || span_starts(first, "--") || span_starts(first, "<-"))
		return true;
	while (text.len && run < 3)
		run = is_plain_word(span_take(&text, ' ')) ? run + 1 : 0;
	return run == 3;
}

/* Whether @next starts a new value, as against going on inside the last word of @before. */
static bool starts_value(struct span before, struct span next)
{
	char last = last_char(before);

	if (*next.ptr == '(' || *next.ptr == '[')
		return last != '=' && (last != ':' || span_starts(next, "[FAILED"));
	if (starts_with_pair(next) || span_starts(next, "task:"))
		return has_any(chop_word(&before), "=:,)]") && last != '=';
	return false;
}

static bool shows_blank(const struct line *line, const struct line *next)
{
	return line->width > line->text.len || *next->text.ptr == ' ';
}

/* Only the widest lines can end inside a word. Earlier wraps show who has wrapped them. */
static bool guess_blank(const struct rejoiner *joiner, const struct line *line,
			const struct line *next)
{
	if (shows_blank(line, next) || line->width < joiner->widest || next->width > line->width ||
	    joiner->nr_dropped > 2 * joiner->nr_split + 2)
		return true;
	return joiner->nr_split <= 2 * joiner->nr_dropped &&
	       starts_value(joiner->pieces[joiner->nr_pieces - 1].text, next->text);
}

/* An event that is whole without @next takes it only if it looks like more values. */
static bool may_extend(const struct rejoiner *joiner, const struct line *line,
		       const struct line *next)
{
	const struct line_piece *piece = &joiner->pieces[joiner->nr_pieces - 1];
	struct span text = piece->text;

	if (is_prose(text) || (piece->follows_blank && next->unterminated) ||
	    (is_plain_word(text) && last_char(text) == ':'))
		return false;
	if (!piece->follows_blank || has_any(text, "=|/([0123456789"))
		return true;

	/* Words can end an event too, as in "(2 SGEs) signaled", if they did not fit its line. */
	return is_name_char(last_char(text)) && line->width + 1 + text.len >= joiner->widest &&
	       (!joiner->has_forms || last_char(piece[-1].text) == ')');
}

static bool add_piece(struct rejoiner *joiner, struct span text, bool follows_blank)
{
	const struct line_piece *last = joiner->pieces + joiner->nr_pieces;
	char *to = joiner->nr_pieces ? (char *)last[-1].text.ptr + last[-1].text.len :
				       joiner->stored;

	if (joiner->nr_pieces)
		scan_blanks(&text);
	if (joiner->nr_pieces == REJOIN_MAX_PIECES ||
	    text.len > (size_t)(joiner->stored + sizeof(joiner->stored) - to))
		return false;
	joiner->pieces[joiner->nr_pieces++] =
		(struct line_piece){ { memcpy(to, text.ptr, text.len), text.len }, follows_blank };
	return true;
}

/* Whether a blank goes before piece @i. Bit N of @flips reverses the guess for piece N + 1. */
static bool has_blank(const struct rejoiner *joiner, size_t i, u64 flips)
{
	return i && joiner->pieces[i].follows_blank != (flips >> (i - 1) & 1);
}

/* Join the first @count pieces. */
static struct span assemble(struct rejoiner *joiner, size_t count, u64 flips)
{
	char *to = joiner->joined;

	for (size_t i = 0; i < count; i++) {
		const struct line_piece *piece = &joiner->pieces[i];

		if (has_blank(joiner, i, flips))
			*to++ = ' ';
		to = mempcpy(to, piece->text.ptr, piece->text.len);
	}
	memset(to, '\n', LINE_SLACK);
	return (struct span){ joiner->joined, to - joiner->joined };
}

static enum line_kind kind_of(struct span text, struct columns *columns, enum log_events log_events)
{
	*columns = (struct columns){ .log_events = log_events };
	return columns_parse(columns, text);
}

/* The flips with which all the pieces are a readable event; -1 if there are none. */
static int find_fit(struct rejoiner *joiner, struct catalog *catalog)
{
	struct columns columns;

	for (int flips = 0; flips < 1 << MIN(joiner->nr_pieces - 1, MAX_DOUBTED); flips++) {
		struct span text = assemble(joiner, joiner->nr_pieces, flips);
		struct catalog_entry *entry;

		if (kind_of(text, &columns, joiner->log_events) != LINE_EVENT ||
		    !(entry = catalog_find(catalog, columns.system, columns.name)))
			continue;
		joiner->has_forms = entry->nr_forms;
		if (entry->nr_forms ? !!catalog_read(catalog, entry, columns.payload, false) :
				      !!columns.payload.len)
			return flips;
	}
	return -1;
}

/* A line that starts with the time continues one that was wrapped just before its time. */
static bool is_piece(const struct rejoiner *joiner, const struct line *next, bool has_name)
{
	struct columns columns;
	enum line_kind kind = kind_of(next->text, &columns,
				      has_name ? joiner->log_events : LOG_NO_EVENTS);

	if (kind == LINE_UNKNOWN)
		return !has_name || !columns_may_start(next->text);
	return kind == LINE_EVENT && !has_name && columns.origin.pid < 0;
}

static void count_wrap(struct rejoiner *joiner, const struct line *line, const struct line *next,
		       u64 flips)
{
	if (!has_blank(joiner, joiner->nr_pieces - 1, flips))
		joiner->nr_split++;
	else if (!shows_blank(line, next))
		joiner->nr_dropped++;
}

/* A way to read the line: how many pieces it takes, and where they end. */
struct joining {
	size_t nr_pieces;
	int flips; /* -1 if the event is not readable */
	size_t nr_lines;
	u64 end;
	bool unterminated;
};

static struct joining find_joining(struct rejoiner *joiner, struct catalog *catalog,
				   const struct lines *lines, struct line line, bool has_name)
{
	struct joining best = { .nr_pieces = 1, .flips = find_fit(joiner, catalog) };
	bool is_tidy = has_name;
	struct line next;

	for (size_t nr_lines = 1; nr_lines < 2 * REJOIN_MAX_PIECES; nr_lines++) {
		bool is_whole = best.flips >= 0 && best.nr_pieces == joiner->nr_pieces;
		int flips;

		if (!lines_take(lines, &joiner->peek, &next) || next.zeroed || next.too_long)
			break;

		/* Some programs put an empty line after every line. */
		if (!next.text.len && best.flips < 0)
			continue;
		if (!is_piece(joiner, &next, has_name || joiner->nr_pieces > 1) ||
		    !add_piece(joiner, next.text, guess_blank(joiner, &line, &next)) ||
		    (is_whole && !may_extend(joiner, &line, &next)))
			break;
		flips = find_fit(joiner, catalog);
		if (flips >= 0)
			count_wrap(joiner, &line, &next, flips);
		line = next;

		/* An unreadable event is still one event, however many lines it has. */
		is_tidy &= !is_prose(joiner->pieces[joiner->nr_pieces - 1].text);
		if (flips >= 0 || (best.flips < 0 && is_tidy))
			best = (struct joining){ joiner->nr_pieces, flips, nr_lines,
						 joiner->peek.offset, next.unterminated };
		else if (!is_tidy && (best.flips >= 0 || joiner->nr_pieces > MAX_DOUBTED))
			break;
	}
	return best;
}

static void peek_from(struct rejoiner *joiner, const struct line_cursor *cursor)
{
	joiner->peek.offset = cursor->offset;
	joiner->peek.in_long_line = false;
}

size_t rejoin(struct rejoiner *joiner, struct catalog *catalog, const struct lines *lines,
	      struct line_cursor *cursor, struct line *line, bool has_name)
{
	struct joining best;
	struct line next;

	/* Mostly the next line is another event, with its time in other columns. */
	peek_from(joiner, cursor);
	if (!lines_take(lines, &joiner->peek, &next) ||
	    (next.text.len && !is_piece(joiner, &next, has_name)))
		return 0;
	peek_from(joiner, cursor);
	joiner->nr_pieces = 0;
	add_piece(joiner, line->text, false);
	best = find_joining(joiner, catalog, lines, *line, has_name);
	if (best.nr_lines) {
		line->text = assemble(joiner, best.nr_pieces, MAX(best.flips, 0));
		line->unterminated = best.unterminated;
		cursor->offset = best.end;
	}
	return best.nr_lines;
}
