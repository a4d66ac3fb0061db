// SPDX-License-Identifier: GPL-2.0
#include "source/bpf/host.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "source/bpf/bpf.h"
#include "source/tracefs.h"
#include "util/file.h"

#define BTF_DIR "/sys/kernel/btf"
#define INSTEAD "use the module, or --source ftrace"

u64 host_module_instance(const char *module)
{
	struct stat status;
	char path[64];

	snprintf(path, sizeof(path), "/sys/module/%s", module);
	if (stat(path, &status))
		return 0;
	snprintf(path, sizeof(path), "/sys/module/%s/initstate", module);
	return file_has(path, "live") ? status.st_ino : 0;
}

bool host_is_built_in(const char *module)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/module/%s/initstate", module);
	return access(path, F_OK);
}

struct btf *host_module_btf(const char *module, struct btf *kernel)
{
	char path[64];

	snprintf(path, sizeof(path), BTF_DIR "/%s", module);
	return access(path, F_OK) ? NULL : btf__parse_raw_split(path, kernel);
}

/* Tracepoints became preemptible by moving to SRCU-fast, which brought this structure. */
bool host_preempts_tracepoints(const struct btf *kernel)
{
	return btf__find_by_name_kind(kernel, "srcu_ctr", BTF_KIND_STRUCT) > 0;
}

static bool any_module_has_btf(void)
{
	glob_t files = { 0 };
	bool found = !glob(BTF_DIR "/*", GLOB_NOSORT, NULL, &files) && files.gl_pathc > 1;

	globfree(&files);
	return found;
}

static int check_sunrpc(struct error *err)
{
	if (!host_module_instance("sunrpc"))
		return fail(err, "bpf: the sunrpc module is not loaded; run: sudo modprobe sunrpc");
	if (host_is_built_in("sunrpc") || !access(BTF_DIR "/sunrpc", F_OK))
		return 0;
	if (any_module_has_btf())
		return fail(err, "bpf: this sunrpc has no BTF, though other modules do, so it was "
				 "built apart from the kernel and its structures are not known; "
				 "use --source ftrace");
	return fail(err, "bpf: this kernel has no BTF for modules, so sunrpc's structures are not "
			 "known; the programs need Linux 5.14 or later with "
			 "CONFIG_DEBUG_INFO_BTF_MODULES; " INSTEAD);
}

int host_check_bpf(struct error *err)
{
	u32 id;

	if (access(BTF_DIR "/vmlinux", F_OK))
		return fail(err, "bpf: there is no " BTF_DIR "/vmlinux, so this kernel lacks "
				 "CONFIG_DEBUG_INFO_BTF; " INSTEAD);

	/* A call that changes nothing, and that needs the privilege. */
	if (bpf_btf_get_next_id(0, &id) && errno != ENOENT)
		return fail(err,
			    "bpf: %s; BPF needs root, with CAP_SYS_ADMIN: run sudo trace-reader",
			    errno == EPERM ? "permission denied" : strerror(errno));
	if (live_check_lockdown(err))
		return -1;
	if (!file_has(KPROBES_SWITCH, "1"))
		return fail(err, "bpf: " KPROBES_ARE_OFF);
	return check_sunrpc(err);
}
