// SPDX-License-Identifier: GPL-2.0
#include "source/text/remarks.h"

#include <inttypes.h>
#include <string.h>

#include "util/append.h"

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
	if (remarks->first_backwards)
		APPEND_TEXT(all.text, "; time goes backwards at line %" PRIu64 ": %s",
			    remarks->first_backwards,
			    "give each trace a file of its own, in time order");
	if (remarks->first_late_loss)
		APPEND_TEXT(
			all.text, "; a loss that began before line %" PRIu64 " %s",
			remarks->first_late_loss,
			"came too late in the pipe to mark all its requests: name the file itself");
	if (error_is_set(&all))
		error_set(notice, "%s: %s", name, all.text + strlen("; "));
}
