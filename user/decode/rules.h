/* SPDX-License-Identifier: GPL-2.0 */
/* The table that gives each known event its step, and each of its fields a place in that step. */
#ifndef DECODE_RULES_H
#define DECODE_RULES_H

#include "decode/step.h"

enum group {
	GROUP_OP = BIT(0),
	GROUP_CONN = BIT(1),
	GROUP_RPC = BIT(2),
	GROUP_RDMA = BIT(3),
	GROUP_NFS = BIT(4),
	GROUP_SERVER = BIT(5),
	GROUP_APP = BIT(6),
	GROUP_WAIT = BIT(7),
	GROUP_ALL = BIT(8) - 1,
};

#define GROUPS_OF_MODULE (GROUP_OP | GROUP_CONN)

enum conversion {
	AS_END, /* of the list */
	AS_NUMBER,
	AS_U32,
	AS_S32, /* for an unsigned field that can hold -1 */
	AS_TASK_ID, /* 32 bits, or all of a vendor's 64 */
	AS_ERROR, /* a positive value is success, and gives 0 */
	AS_UNSIGNED_ERROR, /* an error that is stored without its sign, and printed with it */
	AS_DEVICE, /* a dev_t, which is printed inside "fileid=" */
	AS_FILEID,
	AS_OPTIONAL, /* negative means "none" */
	AS_XID, /* zero means "none yet" */
	AS_MICROSECONDS,
	AS_MILLISECONDS,
	AS_CONSTANT, /* no field: always @value */
	LAST_NUMBER_CONVERSION = AS_CONSTANT,
	AS_TEXT,
	AS_LITERAL, /* no field: always the text in @field */
	AS_FILTER, /* no field: @field is the kernel's filter for the event, when it is enabled */
	AS_IS_EXIT, /* whether a task's action is its last; only text names the action */
	AS_AWAITS_REPLY, /* from the action of a task that sleeps on xprt_pending */
	AS_QUEUE,
	AS_PEER, /* "ADDRESS:PORT" */
	AS_HOST,
	AS_PORT, /* follows AS_HOST */
	AS_SOCKADDR,
};

struct mapping {
	const char *field;
	u16 slot; /* offset in struct step */
	u8 conversion;
	bool required; /* without it the rule does not apply */
	s32 value;
};

#define RULE_MAX_MAPPINGS 24

struct decode_rule {
	const char *system;
	const char *name;
	u8 groups;
	u8 kind; /* as in struct step */
	u8 flags;
	struct mapping mappings[RULE_MAX_MAPPINGS];
};

#define RULE_MODULE BIT(0)
#define RULE_CAPTURE_ONLY BIT(1) /* used where a capture has it, but too costly to enable */
#define RULE_REPORTS_STATE BIT(2)
#define RULE_WITHOUT_MODULE BIT(3) /* the module's events of its group replace it */

static inline const char *rule_filter(const struct decode_rule *rule)
{
	for (size_t i = 0; i < RULE_MAX_MAPPINGS; i++)
		if (rule->mappings[i].conversion == AS_FILTER)
			return rule->mappings[i].field;
	return NULL;
}

/* The rules of all layers, in order. NULL past the last. */
const struct decode_rule *rule_at(size_t index);

/* Whether a request named @proc carries out I/O of the kind @io: READ, WRITE or COMMIT. */
bool proc_does_io(const char *proc, const char *io);

/* The call that a thread is in when it sends the request @proc; NULL if that cannot be told. */
const char *call_of_proc(const char *program, s64 version, const char *proc);

/* The name of an enum xprt_app_op; NULL for one that is not known. */
const char *call_name(s64 op);

/* lockd's answer when a server grants a lock that had to wait. */
bool proc_takes_grant(const char *proc);

/* Whether @comm, which can be empty, is a kernel thread that sends requests for others. */
bool comm_is_kernel_helper(const char *comm);

/* Whether @proc, which can be NULL, can be the procedure that only probes a server. */
bool proc_is_null(const char *proc);

/* For the events that no rule names, but that have a request's key. */
extern const struct decode_rule note_rule;

/* Names that print formats use but never define. Ends with a NULL name. */
struct format_constant {
	const char *name;
	int value;
};

extern const struct format_constant format_constants[];

#endif
