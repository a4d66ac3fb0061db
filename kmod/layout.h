/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRT_TRACE_LAYOUT_H
#define XPRT_TRACE_LAYOUT_H

#include <linux/uaccess.h>

#include "compat.h"
#include "target.h"

/* Was @mod built apart from the kernel, as a vendor's module is? */
static inline bool xprt_trace_is_out_of_tree(const struct module *mod)
{
	return test_bit(TAINT_OOT_MODULE, &mod->taints);
}

/* The pointer stored at @address, or NULL if that cannot be read. */
static inline void *xprt_trace_read_pointer(const void *address)
{
	void *value;

	return copy_from_kernel_nofault(&value, address, sizeof(value)) ? NULL : value;
}

const char *xprt_trace_mismatch(enum xprt_trace_target_id id, const struct module *mod);
bool xprt_trace_is_xprt(const struct rpc_xprt *xprt);

#endif /* XPRT_TRACE_LAYOUT_H */
