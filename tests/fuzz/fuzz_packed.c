// SPDX-License-Identifier: GPL-2.0
/* Archives and mail. The libraries are not instrumented, so the seeds lead the way into them. */
#include "harness.h"
#include "source/source.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	source_is_capture(input_file(data, size));
	read_capture(data, size);
	return 0;
}
