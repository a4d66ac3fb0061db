// SPDX-License-Identifier: GPL-2.0
/* perf.data, in its file and pipe forms. */
#include "harness.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	if (is_perfdata(data, size))
		read_capture(data, size);
	return 0;
}
