// SPDX-License-Identifier: GPL-2.0
#include "source/bpf/waits.h"

#include <string.h>

#include "source/bpf/names.h"

enum context {
	IN_INTERRUPT,
	IN_TASK,
};

/* A BPF program cannot ask whether it runs in an interrupt. The base of its stack shows it. */
static const struct symbol_rule context_rules[] = {
	{ "handle_softirqs", IN_INTERRUPT },
	{ "__do_softirq", IN_INTERRUPT },
	{ "__softirqentry", IN_INTERRUPT },
	{ "handle_irq", IN_INTERRUPT },
	{ "__handle_irq", IN_INTERRUPT },
	{ "hrtimer_interrupt", IN_INTERRUPT },
	{ "__sysvec_", IN_INTERRUPT },
	{ "sysvec_", IN_INTERRUPT },
	{ "asm_sysvec_", IN_INTERRUPT },
	{ "common_interrupt", IN_INTERRUPT },
	{ "asm_common_interrupt", IN_INTERRUPT },
	{ "do_interrupt_handler", IN_INTERRUPT },
	{ "gic_handle_irq", IN_INTERRUPT },
	{ "ret_from_fork", IN_TASK },
	{ "do_syscall_", IN_TASK },
	{ "entry_SYSCALL", IN_TASK },
	{ "do_user_addr_fault", IN_TASK },
	{ "el0_svc", IN_TASK },
	{ 0 },
};

void waits_init(struct waits *waits)
{
	waits->symbols.rules = context_rules;
	symbols_update(&waits->symbols);
}

/* An interrupt's thread is a bystander. So may be that of a stack too deep to show its base. */
static void copy_wait(struct waits *waits, const struct xprt_bpf_server_wait *from, u32 size)
{
	struct app_record *rec = &waits->record;

	rec->pid = from->pid;
	rec->kind = from->kind;
	rec->ns = from->ns;
	rec->other_pid = XPRT_TRACE_NO_ID;
	if (!from->blames_current ||
	    (size == sizeof(*from) &&
	     symbols_classify(&waits->symbols, from->frames, ARRAY_SIZE(from->frames)) != IN_TASK))
		return;
	rec->other_pid = from->head.pid;
	memcpy(rec->other_comm, from->head.comm, sizeof(rec->other_comm));
}

u32 waits_apply(struct waits *waits, const struct xprt_bpf_head *head, u32 size)
{
	record_start(&waits->record, head);
	if (head->type == XPRT_BPF_WAIT_SERVER)
		copy_wait(waits, (const void *)head, size);
	else
		names_add_served(&waits->record, (const void *)head);
	return record_size(&waits->record);
}
