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
 * The start of a program's name says which set it belongs to: see
 * user/source/bpf/programs.h. "_optional" says that some kernels lack the attach point.
 */
#ifndef XPRT_BPF_PROGRAM_H
#define XPRT_BPF_PROGRAM_H

#include "kernel.h"

/*
 * The places in struct pt_regs of a function's first five arguments and its result,
 * of a system call's number, and of the register that tells a 32-bit process.
 */
#if defined(__TARGET_ARCH_x86)
#define REGISTER_ARGS(regs) (regs)[14], (regs)[13], (regs)[12], (regs)[11], (regs)[9]
#define REGISTER_RESULT(regs) ((regs)[10])
#define REGISTER_SYSCALL 15
#define REGISTER_MODE 17
#define IS_32_BIT(mode) ((u16)(mode) != 0x33)
#elif defined(__TARGET_ARCH_arm64)
#define REGISTER_ARGS(regs) (regs)[0], (regs)[1], (regs)[2], (regs)[3], (regs)[4]
#define REGISTER_RESULT(regs) ((regs)[0])
#define REGISTER_SYSCALL 35
#define REGISTER_MODE 33
#define IS_32_BIT(mode) ((mode) & 0x10)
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

/* A whole program, which calls handler(value, the function's argument @n). */
#define ARGUMENT_KPROBE(name, functions, handler, value, n)		\
	KPROBE(name, functions)						\
	{								\
		return handler(value, POINTER(n));			\
	}

/* For a tracepoint that fires in the scheduler, or in a soft interrupt during a kprobe. */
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
