// SPDX-License-Identifier: GPL-2.0
#include "decode/peer.h"

#include <arpa/inet.h>
#include <stdio.h>

#include "source/bytes.h"
#include "util/intern.h"
#include "util/span.h"

const char *peer_from_text(struct span host, struct span port)
{
	char text[INTERN_MAX_LEN + 1];
	bool is_ipv6 = span_after(host, ":").ptr;

	if (host.len && peer_is_local(host.ptr))
		return intern(host);
	if (!host.len || span_is(host, "(null)") || span_number(port) == NONE ||
	    host.len + port.len + strlen("[]:") > INTERN_MAX_LEN)
		return NULL;
	snprintf(text, sizeof(text), "%s%.*s%s:%.*s", is_ipv6 ? "[" : "", (int)host.len, host.ptr,
		 is_ipv6 ? "]" : "", (int)port.len, port.ptr);
	return intern_string(text);
}

const char *peer_from_sockaddr(struct span bytes, bool swap)
{
	char host[INET6_ADDRSTRLEN];
	char port[8];
	int family;

	if (bytes.len < offsetof(struct sockaddr_in, sin_zero))
		return NULL;
	family = load16(bytes.ptr, swap);
	if (family == AF_INET)
		inet_ntop(family, bytes.ptr + offsetof(struct sockaddr_in, sin_addr), host,
			  sizeof(host));
	else if (family == AF_INET6 && bytes.len >= offsetof(struct sockaddr_in6, sin6_scope_id))
		inet_ntop(family, bytes.ptr + offsetof(struct sockaddr_in6, sin6_addr), host,
			  sizeof(host));
	else
		return NULL;

	/* The events of a local socket have no address, and give the unspecified one. */
	if (!strcmp(host, "0.0.0.0") || !strcmp(host, "::"))
		return NULL;
	snprintf(port, sizeof(port), "%u",
		 load16(bytes.ptr + offsetof(struct sockaddr_in, sin_port), !HOST_IS_BIG_ENDIAN));
	return peer_from_text(span_of(host), span_of(port));
}
