// SPDX-License-Identifier: GPL-2.0
#include "source/text/remarks.h"

#include <inttypes.h>
#include <string.h>

#include "util/append.h"
#include "util/units.h"

void remarks_add_unparsed(struct remarks *remarks, u64 line_number, bool is_unterminated)
{
	if (!remarks->nr_unparsed++ || line_number < remarks->first_unparsed)
		remarks->first_unparsed = line_number;
	remarks->ends_open |= is_unterminated;
}

static void write_times(const struct remarks *remarks, struct error *all)
{
	if (remarks->nr_repeats)
		APPEND_TEXT(all->text, "; %s line%s came twice, and counted once",
			    COUNT(remarks->nr_repeats), PLURAL(remarks->nr_repeats));
	if (remarks->first_backwards)
		APPEND_TEXT(all->text, "; time goes backwards at line %" PRIu64 ", so %s: %s",
			    remarks->first_backwards,
			    remarks->was_sorted ?
				    "the lines were sorted" :
				    "the requests there are partial and may count twice",
			    "give each host's trace a file of its own");
	if (remarks->has_delta_times)
		APPEND_TEXT(all->text,
			    "; its times are from perf script --deltatime, and their sums "
			    "are not exact, so every request is partial: print it again "
			    "without that option");
	if (remarks->has_no_times)
		APPEND_TEXT(all->text, "; its lines lack the kernel's time: print the log with "
				       "dmesg, or with journalctl -k -o short-monotonic");
}

void remarks_write(const struct remarks *remarks, const char *name, struct error *notice)
{
	struct error all = { 0 };

	if (remarks->nr_unparsed == 1)
		APPEND_TEXT(all.text, "; 1 line was not understood: line %" PRIu64,
			    remarks->first_unparsed);
	else if (remarks->nr_unparsed)
		APPEND_TEXT(all.text,
			    "; %" PRIu64 " lines were not understood; the first is line %" PRIu64,
			    remarks->nr_unparsed, remarks->first_unparsed);
	if (remarks->ends_open)
		APPEND_TEXT(
			all.text,
			"; the last line may be cut short: if it is whole, end it with a newline");
	write_times(remarks, &all);
	if (remarks->first_late_loss)
		APPEND_TEXT(
			all.text, "; a loss that began before line %" PRIu64 " %s",
			remarks->first_late_loss,
			"came too late in the pipe to mark all its requests: name the file itself");
	if (error_is_set(&all))
		error_set(notice, "%s: %s", name, all.text + strlen("; "));
}
