/* SPDX-License-Identifier: GPL-2.0 */
/* Peers in one spelling, whichever way an event gives them. All results are interned. */
#ifndef DECODE_PEER_H
#define DECODE_PEER_H

#include <string.h>

#include "util/base.h"

/* "192.0.2.1:2049", "[2001:db8::1]:2049", or a local socket's path. NULL if there is none. */
const char *peer_from_text(struct span host, struct span port);
const char *peer_from_sockaddr(struct span bytes, bool swap);

static inline bool peer_is_local(const char *peer)
{
	return *peer == '/' || *peer == '@';
}

static inline bool peer_lacks_port(const char *peer)
{
	const char *port = strrchr(peer, ':');

	return port && !peer_is_local(peer) && !strcmp(port, ":0");
}

static inline bool peers_share_host(const char *peer, const char *other)
{
	const char *port = strrchr(peer, ':');

	return port && !strncmp(peer, other, port + 1 - peer) &&
	       !strchr(other + (port + 1 - peer), ':');
}

#endif
