/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Defining a program, with the kind of attachment that loses no calls.
 *
 * The kernel skips a program that is already running on the same CPU. So a
 * program that can be preempted misses every call on that CPU until it resumes.
 *
 *	kprobe		never preempted
 *	fentry		can be preempted, and so is not used
 *	raw tracepoint	not preempted on 6.1 and 6.12, but it is on 7.3
 *
 * On a kernel of the last kind, a kprobe on the tracepoint's __traceiter_
 * function takes the raw tracepoint's place. The kernel calls that function
 * only if the tracepoint has two probes or more, so the loader attaches an empty
 * program to it twice.
 *
 * A program's name tells the loader when it is needed: "request_" for request
 * records, "light_" or "state_" in their place, and "conn_" always. "rdma_" and
 * "wc_" are for rpcrdma, while it is loaded; --light does without "wc_".
 * "_optional" says that some kernels lack the attach point.
 */
#ifndef XPRT_BPF_PROGRAM_H
#define XPRT_BPF_PROGRAM_H

#include "kernel.h"

/* The places in struct pt_regs of a function's first five arguments, and of its result. */
#if defined(__TARGET_ARCH_x86)
#define REGISTER_ARGS(regs) (regs)[14], (regs)[13], (regs)[12], (regs)[11], (regs)[9]
#define REGISTER_RESULT(regs) ((regs)[10])
#elif defined(__TARGET_ARCH_arm64)
#define REGISTER_ARGS(regs) (regs)[0], (regs)[1], (regs)[2], (regs)[3], (regs)[4]
#define REGISTER_RESULT(regs) ((regs)[0])
#endif

/* Each macro is followed by the program's body, which finds its arguments in args[]. */
#define BODY(name) static __always_inline int name##_body(const u64 *args)
#define POINTER(n) ((const void *)args[n])
#define INTEGER(n) ((s32)args[n])

#define FROM_REGISTERS(section, name, body, skipped)			\
	SEC(section) int name(const u64 *regs)				\
	{								\
		const u64 args[] = { REGISTER_ARGS(regs) };		\
									\
		body(args + (skipped));					\
		return 0;						\
	}

/* @functions has commas between the names. */
#define KPROBE(name, functions)						\
	BODY(name);							\
	FROM_REGISTERS("kprobe/" functions, name, name##_body, 0)	\
	BODY(name)

/* For a tracepoint that can fire in a soft interrupt, where it could interrupt a kprobe. */
#define RAW_TRACEPOINT(name, tracepoint)				\
	SEC("raw_tp/" tracepoint) int name(const u64 *args)

#define TRACEPOINT(name, tracepoint)					\
	BODY(name);							\
	RAW_TRACEPOINT(name, tracepoint)				\
	{								\
		return name##_body(args);				\
	}								\
	FROM_REGISTERS("kprobe/__traceiter_" tracepoint, name##_iter, name##_body, 1) \
	BODY(name)

SEC("raw_tp")
int empty(const u64 *args)
{
	return 0;
}

#endif
