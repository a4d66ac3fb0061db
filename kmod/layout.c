// SPDX-License-Identifier: GPL-2.0
/*
 * Check that the structures of SunRPC and NFS are laid out as in this module's headers.
 *
 * The probes follow pointers in struct rpc_task, rpc_rqst, rpc_clnt and
 * rpc_xprt. Some storage vendors replace sunrpc.ko with one that has other
 * members there, and the first probe hit would then crash the kernel. The
 * module loader cannot notice, because this module imports nothing from sunrpc.
 */
#include "layout.h"

/*
 * With CONFIG_MODVERSIONS each export has a checksum over its name and every
 * type that its arguments lead to. Kbuild takes these from Module.symvers, for
 * exports that lead to the structures that the probes read. Each list ends with 0.
 */
static const u32 *const expected_crcs[NR_TARGETS] = {
	[TARGET_SUNRPC]	= (const u32[]) { SUNRPC_CRCS 0 },
	[TARGET_NFS]	= (const u32[]) { NFS_CRCS 0 },
};

static bool exports_crc(const struct module *mod, u32 crc)
{
	unsigned int count, i;
	const u32 *crcs = xprt_trace_module_crcs(mod, &count);

	for (i = 0; i < count; i++)
		if (crcs[i] == crc)
			return true;
	return false;
}

/**
 * xprt_trace_mismatch - decide whether a module may be probed
 * @id: which one; any but rpcrdma, which rdma.c checks as it runs
 * @mod: the module
 *
 * Without checksums, only the kernel's own build is known to match.
 *
 * Return: why it may not, or NULL.
 */
const char *xprt_trace_mismatch(enum xprt_trace_target_id id, const struct module *mod)
{
	bool replaced = xprt_trace_is_out_of_tree(mod);
	const u32 *crc = expected_crcs[id];

	if (replaced && (!crc || !*crc))
		return "it replaces the kernel's own, and its structures cannot be checked";
	for (; crc && *crc; crc++) {
		if (exports_crc(mod, *crc))
			continue;
		if (replaced)
			return "it replaces the kernel's own, and has other structures";
		return "its structures differ from the headers that xprt_trace was built with";
	}
	return NULL;
}

/**
 * xprt_trace_is_xprt - check a pointer that was derived from a private structure
 * @xprt: any address
 *
 * xprt_alloc() gives each of a transport's wait queues a fixed name.
 *
 * Return: true if a struct rpc_xprt is, or recently was, at that address.
 */
bool xprt_trace_is_xprt(const struct rpc_xprt *xprt)
{
	static const char expected[] = "xprt_binding";
	const char *name = xprt ? xprt_trace_read_pointer(&xprt->binding.name) : NULL;
	char found[sizeof(expected)];

	return name && !copy_from_kernel_nofault(found, name, sizeof(found)) &&
	       !memcmp(found, expected, sizeof(found));
}
