// SPDX-License-Identifier: GPL-2.0
/* trace.dat, and every stage behind it. */
#include "harness.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	if (is_tracedat(data, size))
		read_capture(data, size);
	return 0;
}
