/* SPDX-License-Identifier: GPL-2.0 */
/* The state of the kernel's NFS modules and of xprt_trace, in words for the user. */
#ifndef CLI_KERNEL_MODULES_H
#define CLI_KERNEL_MODULES_H

#include "util/base.h"

enum module_state {
	MODULE_ABSENT,
	MODULE_STOCK, /* the kernel's own, loaded or built in */
	MODULE_REPLACED, /* built apart from the kernel */
	MODULE_STUB, /* it has the name, and none of the code */
};

enum module_state module_state(const char *module);

/* Why the kernel lacks @group's events, with the remedy if there is one. */
const char *why_group_is_absent(unsigned int group);

/* The calls that xprt_trace's probes have missed since it was loaded. */
u64 xprt_trace_missed_calls(void);

#endif
