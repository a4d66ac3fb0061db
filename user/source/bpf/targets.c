// SPDX-License-Identifier: GPL-2.0
#include "source/bpf/targets.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define NAME_SIZE 128

static bool is_module(int fd, const char *module)
{
	char name[NAME_SIZE] = "";
	struct bpf_btf_info info = { .name = (uintptr_t)name, .name_len = sizeof(name) };
	u32 size = sizeof(info);

	return !bpf_obj_get_info_by_fd(fd, &info, &size) && info.kernel_btf &&
	       !strcmp(name, module);
}

void targets_open(struct targets *targets, struct btf *kernel, const char *module)
{
	*targets = (struct targets){ .kernel = kernel };
	for (u32 id = 0; !targets->module && !bpf_btf_get_next_id(id, &id);) {
		int fd = bpf_btf_get_fd_by_id(id);

		if (fd < 0)
			continue;
		if (is_module(fd, module))
			targets->module = btf__load_from_kernel_by_id_split(id, kernel);
		if (targets->module)
			targets->fd = fd;
		else
			close(fd);
	}
}

void targets_close(struct targets *targets)
{
	if (targets->module)
		close(targets->fd);
	btf__free(targets->module);
	*targets = (struct targets){ 0 };
}

u32 targets_find(const struct targets *targets, const char *name, bool is_tracepoint)
{
	const struct btf *btf = targets->module ? targets->module : targets->kernel;
	u32 kind = is_tracepoint ? BTF_KIND_TYPEDEF : BTF_KIND_FUNC;
	u32 first = targets->module ? btf__type_cnt(targets->kernel) : 1;
	u32 count = btf__type_cnt(btf);
	char wanted[NAME_SIZE];

	snprintf(wanted, sizeof(wanted), "%s%s", is_tracepoint ? "btf_trace_" : "", name);
	for (u32 id = first; id < count; id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);

		if (btf_kind(type) == kind &&
		    !strcmp(btf__name_by_offset(btf, type->name_off), wanted))
			return id;
	}
	return 0;
}
