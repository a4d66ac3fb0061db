// SPDX-License-Identifier: GPL-2.0
#include "source/bpf/calls.h"

#include <asm/unistd.h>
#include <zlib.h>

#include "source/bpf/names.h"
#include "util/alloc.h"

struct call_state {
	bool has_ended;
	s64 wait_start;
	u32 kind;
	s32 holder_pid;
	char holder_comm[XPRT_BPF_COMM_SIZE];
};

/* clang-format off */
#define SLEEP_RULE(prefix, sleep) { prefix, XPRT_APP_SLEEP_##sleep },
static const struct symbol_rule sleep_rules[] = { XPRT_APP_SLEEPS(SLEEP_RULE) { 0 } };

#define SYSCALL(name, op) [__NR_##name] = XPRT_APP_OP_##op + 1,
static const u8 syscall_ops[XPRT_BPF_NR_SYSCALLS] = {
	XPRT_APP_SYSCALLS(SYSCALL)
#ifdef __NR_open
	XPRT_APP_OLD_SYSCALLS(SYSCALL)
#endif
};
/* clang-format on */

void calls_init(struct calls *calls, struct xprt_bpf_shared *shared)
{
	calls->symbols.rules = sleep_rules;
	symbols_update(&calls->symbols);
	memcpy(shared->syscall_ops, syscall_ops, sizeof(syscall_ops));
}

void calls_clear(struct calls *calls)
{
	map_clear(&calls->by_id, free);
	symbols_clear(&calls->symbols);
}

static void copy_open_task(struct app_record *rec, const struct xprt_bpf_app *from)
{
	struct xprt_bpf_open_task task;

	memcpy(&task, from->text + from->mount_end, sizeof(task));
	rec->xprt_id = task.xprt_id;
	rec->xid = task.xid;
	rec->version = task.version;
	rec->flags = task.flags;
	rec->program = record_add_text(rec, task.program);
	rec->proc = record_add_text(rec, task.proc);
	rec->queue = record_add_text(rec, task.queue);
	if (rec->tgid == XPRT_TRACE_NO_ID)
		names_add_process(rec, task.submitter);
}

static void copy_app_record(struct app_record *rec, const struct xprt_bpf_app *from)
{
	rec->op = from->op;
	rec->age_ns = from->age_ns;
	rec->client_id = from->client_id;
	rec->task_id = from->task_id;
	rec->offset = from->offset;
	rec->count = from->count;
	names_add(rec, from);
	if (from->head.type == XPRT_BPF_APP_OPEN)
		copy_open_task(rec, from);
	else if (from->head.type == XPRT_BPF_APP_REQUEST && from->count >= 0)
		rec->fhandle = crc32(0, (const u8 *)from->text + from->mount_end,
				     from->text_len - from->mount_end);
}

static void describe_wait(struct app_record *rec, const struct call_state *call, s64 ns)
{
	rec->kind = call->kind;
	rec->ns = ns;
	rec->holder_pid = call->holder_pid;
	memcpy(rec->holder_comm, call->holder_comm, sizeof(rec->holder_comm));
}

static struct call_state *new_state(struct calls *calls, u64 id)
{
	struct call_state *call = xcalloc(1, sizeof(*call));

	/* One that is left over has lost the record of its wait's end. */
	free(map_remove(&calls->by_id, id));
	map_put(&calls->by_id, id, call);
	return call;
}

/*
 * Nothing in NFS sleeps interruptibly, except in the waits that have a rule. So any other such
 * sleep is in the rest of a longer system call, and ends the call.
 */
static bool begin_sleep(struct calls *calls, const struct xprt_bpf_sleep *sleep)
{
	int class = symbols_classify(&calls->symbols, sleep->frames, XPRT_BPF_NR_FRAMES);
	struct call_state *call;

	if (class == NO_CLASS && sleep->is_interruptible && !calls->symbols.are_hidden) {
		new_state(calls, sleep->call_id)->has_ended = true;
		calls->record.head.type = XPRT_BPF_APP_END;
		return true;
	}
	if (class == NO_CLASS || class > XPRT_APP_SLEEP_RWSEM)
		return false;
	call = new_state(calls, sleep->call_id);
	call->wait_start = sleep->head.ts;
	call->kind = class == XPRT_APP_SLEEP_RWSEM ? XPRT_APP_WAIT_LOCK : class;
	call->holder_pid = XPRT_TRACE_NO_ID;
	if (class == XPRT_APP_SLEEP_RWSEM) {
		call->holder_pid = sleep->holder_pid;
		memcpy(call->holder_comm, sleep->holder_comm, sizeof(call->holder_comm));
	}
	describe_wait(&calls->record, call, -1);
	return XPRT_APP_WAIT_IS_ANNOUNCED(call->kind);
}

/* @call is NULL unless it is in a wait. */
static bool apply(struct calls *calls, const struct call_state *call,
		  const struct xprt_bpf_head *head, u32 size)
{
	struct app_record *rec = &calls->record;

	if (head->type == XPRT_BPF_APP_WAIT && size == sizeof(struct xprt_bpf_sleep))
		return begin_sleep(calls, (const void *)head);
	if (head->type == XPRT_BPF_APP_WAIT) {
		if (!call)
			return false;
		describe_wait(rec, call, head->ts - call->wait_start);
		free(map_remove(&calls->by_id, rec->call_id));
	} else if (head->type == XPRT_BPF_APP_END) {
		rec->status = (s32)((const struct xprt_bpf_call_event *)head)->status;
	} else {
		copy_app_record(rec, (const void *)head);
	}
	return true;
}

u32 calls_apply(struct calls *calls, const struct xprt_bpf_head *head, u32 size)
{
	struct app_record *rec = &calls->record;
	u64 id = ((const struct xprt_bpf_call_event *)head)->call_id;
	const struct call_state *call = id ? map_get(&calls->by_id, id) : NULL;
	bool has_ended = call && call->has_ended;

	record_start(rec, head);
	rec->call_id = has_ended ? 0 : id;
	if (call && head->type == XPRT_BPF_APP_END) {
		free(map_remove(&calls->by_id, id));
		call = NULL;
	}
	if (has_ended && head->type != XPRT_BPF_APP_REQUEST)
		return 0;
	return apply(calls, call, head, size) ? record_size(rec) : 0;
}
