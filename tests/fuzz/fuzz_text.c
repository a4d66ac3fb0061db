// SPDX-License-Identifier: GPL-2.0
/* Traces in text, plain or compressed. */
#include "harness.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	if (!is_tracedat(data, size) && !is_perfdata(data, size))
		read_capture(data, size);
	return 0;
}
