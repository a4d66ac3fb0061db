// SPDX-License-Identifier: GPL-2.0
/* The calls that nfsd's threads are serving, from its netlink command rpc_status (Linux 6.7). */
#include <arpa/inet.h>
#include <linux/genetlink.h>
#include <unistd.h>

#include "source/listing/records.h"
#include "util/append.h"
#include "util/file.h"

#define FAMILY_NAME "nfsd"

/* From linux/nfsd_netlink.h, which older headers lack. */
#define CMD_RPC_STATUS_GET 1
enum {
	ATTR_XID = 1,
	ATTR_PROG = 3,
	ATTR_VERSION = 4,
	ATTR_PROC = 5,
	ATTR_START_US = 6,
	ATTR_CLIENT_ADDR4 = 8,
	ATTR_CLIENT_ADDR6 = 10,
	ATTR_CLIENT_PORT = 12,
	ATTR_COMPOUND_OP = 14,
};

struct netlink_request {
	struct nlmsghdr header;
	struct genlmsghdr command;
	struct nlattr name_header;
	char name[8];
};

static bool take_attribute(struct cursor *message, u16 *type, struct cursor *value)
{
	u64 len = cursor_number(message, 2);

	*type = cursor_number(message, 2) & NLA_TYPE_MASK;
	*value = cursor_part(message, len - NLA_HDRLEN);
	cursor_bytes(message, MIN(-len % NLA_ALIGNTO, message->left));
	return !message->overrun;
}

static void apply_attribute(struct listed_call *call, u16 type, struct cursor value)
{
	bool is_number = value.left == 1 || value.left == 2 || value.left == 4 || value.left == 8;
	u64 number = is_number ? load_unsigned(value.pos, value.left, false) : 0;

	if (type == ATTR_XID)
		call->xid = ntohl(number);
	else if (type == ATTR_PROG)
		call->prog = number;
	else if (type == ATTR_VERSION)
		call->version = number;
	else if (type == ATTR_PROC)
		call->proc = number;
	else if (type == ATTR_START_US)
		call->age_ns = -(s64)number * NS_PER_US;
	else if (type == ATTR_CLIENT_ADDR4 && value.left == sizeof(struct in_addr))
		inet_ntop(AF_INET, value.pos, call->addr, sizeof(call->addr));
	else if (type == ATTR_CLIENT_ADDR6 && value.left == sizeof(struct in6_addr))
		inet_ntop(AF_INET6, value.pos, call->addr, sizeof(call->addr));
	else if (type == ATTR_CLIENT_PORT)
		snprintf(call->port, sizeof(call->port), "%u", ntohs(number));
	else if (type == ATTR_COMPOUND_OP)
		APPEND_TEXT(call->ops, "%s%u", *call->ops ? "," : "", (u32)number);
}

/* Its age is as at the time 0, so it is negative. The caller adds the event's time. */
static void write_call(struct cursor message, int *fd)
{
	struct listed record;
	struct cursor value;
	u16 type;

	memset(&record, 0, sizeof(record));
	record.type = LISTED_CALL;
	record.pid = -1;
	while (take_attribute(&message, &type, &value))
		apply_attribute(&record.call, type, value);
	write_all(*fd, &record, sizeof(record));
}

static void find_family(struct cursor message, int *family)
{
	struct cursor value;
	u16 type;

	while (take_attribute(&message, &type, &value))
		if (type == CTRL_ATTR_FAMILY_ID)
			*family = (int)cursor_number(&value, 2);
}

/* Pass the attributes of each answer to @use. */
static void ask(int sock, const struct netlink_request *request,
		void (*use)(struct cursor message, int *context), int *context)
{
	static struct nlmsghdr buffer[2048];
	bool has_more = send(sock, request, request->header.nlmsg_len, 0) > 0;

	while (has_more) {
		ssize_t len = recv(sock, buffer, sizeof(buffer), 0);

		has_more = false;
		for (struct nlmsghdr *at = buffer; NLMSG_OK(at, len); at = NLMSG_NEXT(at, len)) {
			struct cursor message = { NLMSG_DATA(at), at->nlmsg_len - NLMSG_HDRLEN, 0,
						  0 };

			if (at->nlmsg_type < NLMSG_MIN_TYPE)
				return;
			cursor_bytes(&message, GENL_HDRLEN);
			use(message, context);
			has_more = request->header.nlmsg_flags & NLM_F_DUMP;
		}
	}
}

void list_calls(int fd)
{
	struct netlink_request request = {
		.header = { sizeof(request), GENL_ID_CTRL, NLM_F_REQUEST, 0, 0 },
		.command = { .cmd = CTRL_CMD_GETFAMILY, .version = 1 },
		.name_header = { NLA_HDRLEN + sizeof(FAMILY_NAME), CTRL_ATTR_FAMILY_NAME },
		.name = FAMILY_NAME,
	};
	int family = 0;
	int sock;

	/* To ask for the family would load the module. */
	if (access("/proc/net/rpc/nfsd", F_OK))
		return;
	sock = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_GENERIC);
	if (sock < 0)
		return;
	ask(sock, &request, find_family, &family);
	request.header = (struct nlmsghdr){ NLMSG_LENGTH(GENL_HDRLEN), family,
					    NLM_F_REQUEST | NLM_F_DUMP, 0, 0 };
	request.command.cmd = CMD_RPC_STATUS_GET;
	if (family)
		ask(sock, &request, write_call, &fd);
	close(sock);
}
