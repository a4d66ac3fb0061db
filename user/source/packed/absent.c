// SPDX-License-Identifier: GPL-2.0
/* Takes the place of archive.c and mail.c in a build without libarchive and GMime. */
#include "source/packed/packed.h"

int unpack_archive(struct unpacking *job, struct input *in, enum packing packing UNUSED)
{
	return fail(job->err,
		    "%s: " NEEDS_LIBARCHIVE ", and this trace-reader was built without it; "
		    "unpack it first",
		    in->name);
}

const char *mail_library_missing(void)
{
	return "this trace-reader was built without it";
}

int unpack_mail(struct unpacking *job, struct input *in, enum packing packing UNUSED)
{
	return fail(job->err, "%s: " NEEDS_GMIME ", and %s; save the trace from a mail program",
		    in->name, mail_library_missing());
}
