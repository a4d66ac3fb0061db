// SPDX-License-Identifier: GPL-2.0
#include "cli/kernel_modules.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/live.h"
#include "decode/rules.h"
#include "util/file.h"

#define PATH_SIZE 128
#define LINE_SIZE 512

/* Every rpcrdma that can connect has this function. In doubt, true. */
static bool rpcrdma_has_code(void)
{
	FILE *file = fopen("/proc/kallsyms", "re");
	char line[LINE_SIZE];
	bool found = false;

	if (!file)
		return true;
	while (!found && fgets(line, sizeof(line), file))
		found = strstr(line, " xprt_rdma_");
	fclose(file);
	return found;
}

enum module_state module_state(const char *module)
{
	char path[PATH_SIZE];

	snprintf(path, sizeof(path), "/sys/module/%s", module);
	if (access(path, F_OK))
		return MODULE_ABSENT;
	snprintf(path, sizeof(path), "/sys/module/%s/taint", module);
	if (file_has(path, "O") != 1)
		return MODULE_STOCK;
	return strcmp(module, "rpcrdma") != 0 || rpcrdma_has_code() ? MODULE_REPLACED : MODULE_STUB;
}

const char *why_group_is_absent(unsigned int group)
{
	static char text[LINE_SIZE];
	const char *module = group == GROUP_RDMA	     ? "rpcrdma" :
			     group & (GROUP_NFS | GROUP_APP) ? "nfs" :
							       "sunrpc";

	if (group & GROUPS_OF_MODULE)
		return "the xprt_trace module is not loaded; run: " LOAD_MODULE_COMMAND;
	if (group & (GROUP_APP | GROUP_WAIT) && module_state(module) == MODULE_STOCK)
		return "they need the xprt_trace module, or --source bpf";
	switch (module_state(module)) {
	case MODULE_ABSENT:
		snprintf(text, sizeof(text), "the %s module is not loaded; run: sudo modprobe %s",
			 module, module);
		return text;
	case MODULE_STUB:
		return "the rpcrdma that is loaded is an empty stub, so NFS cannot use RDMA; "
		       "install the vendor's NFS over RDMA package, or the kernel's own module";
	default:
		snprintf(text, sizeof(text), "the %s that is loaded was built without them",
			 module);
		return text;
	}
}

u64 xprt_trace_missed_calls(void)
{
	FILE *file = fopen("/sys/module/xprt_trace/status/missed_calls", "re");
	char line[LINE_SIZE];
	u64 count;

	if (!file)
		return 0;
	count = fgets(line, sizeof(line), file) ? strtoull(line, NULL, 10) : 0;
	fclose(file);
	return count;
}
