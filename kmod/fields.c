// SPDX-License-Identifier: GPL-2.0
/*
 * The record fields that take more than a few loads to produce.
 */
#include <linux/un.h>

#include "fields.h"

static int format_socket_path(const struct rpc_xprt *xprt, char *buf,
			      size_t size)
{
	const struct sockaddr_un *sun = (const void *)&xprt->addr;

	if (sun->sun_path[0])
		return snprintf(buf, size, "%.*s", UNIX_PATH_MAX, sun->sun_path);
	return snprintf(buf, size, "@%.*s", UNIX_PATH_MAX - 1, sun->sun_path + 1);
}

/**
 * xprt_trace_peer - format a transport's peer address
 * @xprt: transport, whose own address strings may be freed already
 * @buf: where to put the string
 * @size: of @buf; may be 0
 *
 * Return: the length of the whole string, as snprintf().
 */
int xprt_trace_peer(const struct rpc_xprt *xprt, char *buf, size_t size)
{
	switch (xprt->addr.ss_family) {
	case AF_INET:
	case AF_INET6:
		return snprintf(buf, size, "%pISpc", &xprt->addr);
	case AF_LOCAL:
		return format_socket_path(xprt, buf, size);
	default:
		return snprintf(buf, size, "%s", "");
	}
}
