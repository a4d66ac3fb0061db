// SPDX-License-Identifier: GPL-2.0
#include "record/cut/pseudonyms.h"

#include <arpa/inet.h>
#include <fnmatch.h>

#include "util/append.h"
#include "util/span.h"

#define FIRST_IPV4 0xc6120000 /* 198.18.0.0, which is reserved for benchmarks */
#define FIRST_UID 60000
#define NOBODY 65534
#define FIRST_POINTER 0xffff000000000000ULL

static u32 number_of(struct pseudonyms *all, enum pseudonym_kind kind, const void *bytes,
		     size_t len)
{
	struct map *numbers = &all->numbers[kind];
	u64 key = span_hash((struct span){ bytes, len });
	uintptr_t next = numbers->count + 1;

	if (!map_get(numbers, key))
		map_put(numbers, key,
			(void *)next); /* NOLINT(performance-no-int-to-ptr): a number */
	return (uintptr_t)map_get(numbers, key);
}

void pseudonyms_clear(struct pseudonyms *all)
{
	for (size_t kind = 0; kind < NR_PSEUDONYM_KINDS; kind++)
		map_clear(&all->numbers[kind], NULL);
}

u32 pseudonym_user(struct pseudonyms *all, u32 uid)
{
	if (!uid || uid == NOBODY || uid == UINT32_MAX)
		return uid;
	uid = FIRST_UID + number_of(all, PSEUDONYM_USER, &uid, sizeof(uid));
	return uid + (uid >= NOBODY);
}

u64 pseudonym_pointer(struct pseudonyms *all, u64 pointer)
{
	if (!pointer)
		return 0;
	return FIRST_POINTER +
	       0x100ULL * number_of(all, PSEUDONYM_POINTER, &pointer, sizeof(pointer));
}

/* The unspecified and loopback addresses stay, since they say that a peer is local. */
void pseudonym_address(struct pseudonyms *all, u8 *address, size_t len)
{
	static const u8 zeros[15], mapped[12] = { [10] = 0xff, 0xff };
	u32 number;

	if (len == sizeof(struct in6_addr) && !memcmp(address, mapped, sizeof(mapped))) {
		address += sizeof(mapped);
		len -= sizeof(mapped);
	}
	if ((!memcmp(address, zeros, len - 1) && address[len - 1] <= 1) ||
	    (len == sizeof(number) && *address == IN_LOOPBACKNET))
		return;
	number = number_of(all, PSEUDONYM_ADDRESS, address, len);
	number = htonl(len == sizeof(number) ? FIRST_IPV4 + number : number);
	memset(address, 0, len);
	address[0] = 0xfd;
	memcpy(address + len - sizeof(number), &number, sizeof(number));
}

static bool put_address(struct pseudonyms *all, struct span text, char *to, size_t size)
{
	int family = span_has(text, ":") ? AF_INET6 : AF_INET;
	char printed[INET6_ADDRSTRLEN + 1];
	u8 address[sizeof(struct in6_addr)];

	/* An interface's name can follow. */
	span_copy(printed, sizeof(printed), span_take(&text, '%'));
	if (inet_pton(family, printed, address) != 1)
		return false;
	pseudonym_address(all, address,
			  family == AF_INET ? sizeof(struct in_addr) : sizeof(address));
	append_text(to, size, "%s", inet_ntop(family, address, printed, sizeof(printed)));
	return true;
}

static void put_host_name(struct pseudonyms *all, struct span text, char *to, size_t size)
{
	if (put_address(all, text, to, size) || !text.len)
		return;
	if (span_is(text, "localhost") || span_is(text, "(null)"))
		append_text(to, size, "%.*s", (int)text.len, text.ptr);
	else
		append_text(to, size, "host%u", number_of(all, PSEUDONYM_HOST, text.ptr, text.len));
}

/* A name, an address, either with ":PORT", "[ADDRESS]:PORT", or a local socket's path. */
void pseudonym_host(struct pseudonyms *all, struct span text, char *to, size_t size)
{
	struct span port = text;

	if (span_starts(text, "/") || span_starts(text, "@")) {
		append_text(to, size, "%c", *text.ptr);
		pseudonym_path(all, span_from(text, 1), to, size);
		return;
	}
	if (put_address(all, text, to, size))
		return;
	if (span_starts(text, "[")) {
		port = span_from(text, 1);
		append_text(to, size, "[");
		put_host_name(all, span_take(&port, ']'), to, size);
		append_text(to, size, "]");
		port = span_after(port, ":");
	} else {
		put_host_name(all, span_take(&port, ':'), to, size);
	}
	if (span_number(port) != NONE)
		append_text(to, size, ":%d", (int)span_number(port));
}

/* The names of the kernel's threads and of NFS's daemons stay: findings depend on them. */
void pseudonym_process(struct pseudonyms *all, struct span text, char *to, size_t size)
{
	static const char *const kept[] = {
		"",
		"nfsd",
		"lockd",
		"NFSv4 callback",
		"<idle>",
		"rpc.mountd",
		"rpc.gssd",
		"rpc.idmapd",
		"mount.nfs",
		"mount.nfs4",
		"swapper/+([0-9])",
		"ksoftirqd/+([0-9])",
		"kworker/+([0-9u:H])",
		"@(jbd2|xfsaild)/@(dm-|md|loop|ram|nvme|[svx]d|xvd)*",
	};
	char name[64];

	/* A worker's name can go on with its work queue's. */
	span_copy(name, sizeof(name), text);
	if (span_starts(text, "kworker/"))
		name[strcspn(name, "-+")] = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(kept); i++) {
		if (!fnmatch(kept[i], name, FNM_EXTMATCH)) {
			append_text(to, size, "%s", name);
			return;
		}
	}
	append_text(to, size, "process%u", number_of(all, PSEUDONYM_PROCESS, text.ptr, text.len));
}

/* Each part is replaced by itself, so a path still starts with its mount point. */
void pseudonym_path(struct pseudonyms *all, struct span text, char *to, size_t size)
{
	while (text.len) {
		const char *end = text.ptr + text.len;
		struct span part = span_take(&text, '/');

		if (!part.len || span_is(part, ".") || span_is(part, "..") || span_is(part, "..."))
			append_text(to, size, "%.*s", (int)part.len, part.ptr);
		else
			append_text(to, size, "name%u",
				    number_of(all, PSEUDONYM_NAME, part.ptr, part.len));
		if (part.ptr + part.len < end)
			append_text(to, size, "/");
	}
}
