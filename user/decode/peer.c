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

static char *put_decimal(char *to, unsigned int number)
{
	char *end = to + 1;

	for (unsigned int rest = number; rest >= 10; rest /= 10)
		end++;
	for (char *at = end; at > to; number /= 10)
		*--at = (char)('0' + number % 10);
	return end;
}

/* Most of a server's events have an address, and inet_ntop() is slow: it calls sprintf(). */
static const char *ipv4_peer(const u8 *address, unsigned int port)
{
	char text[sizeof("255.255.255.255:65535")];
	char *end = text;

	for (int i = 0; i < 4; i++) {
		end = put_decimal(end, address[i]);
		*end++ = i < 3 ? '.' : ':';
	}
	return intern((struct span){ text, put_decimal(end, port) - text });
}

static const char *ipv6_peer(const u8 *address, unsigned int port)
{
	char text[INET6_ADDRSTRLEN + sizeof("[]:65535")] = "[";

	inet_ntop(AF_INET6, address, text + 1, INET6_ADDRSTRLEN);
	return intern(
		(struct span){ text, put_decimal(stpcpy(strchr(text, 0), "]:"), port) - text });
}

/* The events of a local socket have no address, and give the unspecified one. */
const char *peer_from_sockaddr(struct span bytes, bool swap)
{
	const u8 *start = (const u8 *)bytes.ptr;
	const u8 *address;
	unsigned int family, port;

	if (bytes.len < offsetof(struct sockaddr_in, sin_zero))
		return NULL;
	family = load16(start, swap);
	port = load16(start + offsetof(struct sockaddr_in, sin_port), !HOST_IS_BIG_ENDIAN);
	if (family == AF_INET) {
		address = start + offsetof(struct sockaddr_in, sin_addr);
		return load32(address, false) ? ipv4_peer(address, port) : NULL;
	}
	if (family != AF_INET6 || bytes.len < offsetof(struct sockaddr_in6, sin6_scope_id))
		return NULL;
	address = start + offsetof(struct sockaddr_in6, sin6_addr);
	return memcmp(address, &in6addr_any, sizeof(in6addr_any)) ? ipv6_peer(address, port) : NULL;
}
