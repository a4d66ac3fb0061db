// SPDX-License-Identifier: GPL-2.0
#include "source/bpf/host.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "source/tracefs.h"
#include "util/file.h"

#define BTF_DIR "/sys/kernel/btf"
#define INSTEAD "use a kernel that has it, or --source ftrace"

bool host_has_module(const char *module)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/module/%s", module);
	if (access(path, F_OK))
		return false;
	snprintf(path, sizeof(path), "/sys/module/%s/initstate", module);
	return file_has(path, "live");
}

int host_check_bpf(struct error *err)
{
	u32 id;

	if (access(BTF_DIR "/vmlinux", F_OK))
		return fail(err, "bpf: there is no " BTF_DIR "/vmlinux, so this kernel lacks "
				 "CONFIG_DEBUG_INFO_BTF; " INSTEAD);

	/* Finding a module's BTF takes more privilege than loading a program. */
	if (bpf_btf_get_next_id(0, &id) && errno != ENOENT)
		return fail(err,
			    "bpf: %s; BPF needs root, with CAP_SYS_ADMIN: run sudo trace-reader",
			    errno == EPERM ? "permission denied" : strerror(errno));
	if (live_check_lockdown(err))
		return -1;
	if (!host_has_module("sunrpc"))
		return fail(err, "bpf: the sunrpc module is not loaded; run: sudo modprobe sunrpc");
	if (!access("/sys/module/sunrpc/initstate", F_OK) && access(BTF_DIR "/sunrpc", F_OK))
		return fail(err, "bpf: there is no " BTF_DIR "/sunrpc, so that module was built "
				 "without CONFIG_DEBUG_INFO_BTF_MODULES; " INSTEAD);
	return 0;
}
