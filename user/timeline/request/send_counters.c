// SPDX-License-Identifier: GPL-2.0
/*
 * Charges counters to a request's send span, which runs from the allocation of
 * its buffers to the end of its first transmission. Counters belong to a CPU,
 * so the span must have been read at both ends, and have had the CPU to itself.
 */
#include "timeline/request/task.h"
#include "util/alloc.h"

struct counted_cpu {
	s64 read_at;
	struct task *task; /* whose span is open */
};

static struct counted_cpu *cpu_of(struct timeline *tl, const struct step *step)
{
	struct counted_cpu *cpu = map_get(&tl->counted_cpus, step->event->cpu);

	if (!cpu) {
		cpu = xcalloc(1, sizeof(*cpu));
		cpu->read_at = NONE;
		map_put(&tl->counted_cpus, step->event->cpu, cpu);
	}
	return cpu;
}

void send_span_close(struct task *task, enum count_state state)
{
	if (!task || !task->span_cpu)
		return;
	task->req.send.state = state;
	task->span_cpu->task = NULL;
	task->span_cpu = NULL;
}

void send_span_take_slice(struct timeline *tl, const struct step *step)
{
	const struct slice *slice = step->event->slice;
	struct counted_cpu *cpu = cpu_of(tl, step);

	tl->counters = slice->recorded;
	cpu->read_at = slice->until;
	if (slice->state != COUNT_CHARGED)
		send_span_close(cpu->task, slice->state);
	else if (slice->ends_in_switch)
		send_span_close(cpu->task, COUNT_SWITCHED);
	else if (cpu->task)
		counts_add(&cpu->task->req.send.counts, &slice->counts);
	sink_call(tl->config.sink, slice, slice);
}

static void send_span_open(struct task *task, struct counted_cpu *cpu)
{
	send_span_close(task, COUNT_UNREAD);
	task->req.send = (struct send_span){ .state = COUNT_UNREAD };
	task->span_cpu = cpu;
	cpu->task = task;
}

void send_span_step(struct timeline *tl, struct task *task, const struct step *step)
{
	struct counted_cpu *cpu = cpu_of(tl, step);
	struct request *req = &task->req;
	bool was_read = cpu->read_at == step->ts && !(req->op.missing & MISSING_EVENTS);

	/* A worker can turn from one request to another without a context switch. */
	if (cpu->task != task)
		send_span_close(cpu->task, COUNT_SHARED);
	if (req->send.recorded || (step->n.status && step->n.status != NONE))
		return;
	if (step->kind == STEP_ALLOCATE && was_read && !task->has_flown) {
		send_span_open(task, cpu);
	} else if (step->kind == STEP_SEND_DONE) {
		if (task->span_cpu != cpu)
			send_span_close(task, COUNT_SWITCHED);
		send_span_close(task, was_read ? COUNT_CHARGED : COUNT_UNREAD);
		req->send.recorded = tl->counters;
	}
}
