// SPDX-License-Identifier: GPL-2.0
#include "model/request.h"

const char *failure_name(enum failure failure)
{
	static const char *const names[] = {
		[FAILURE_DECODE] = "decode",	 [FAILURE_SIGNAL] = "signal",
		[FAILURE_TIMEOUT] = "timeout",	 [FAILURE_NOT_CONNECTED] = "not_connected",
		[FAILURE_REJECTED] = "rejected",
	};

	return names[failure];
}
