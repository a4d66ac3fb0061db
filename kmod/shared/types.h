/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kernel's names for integer types, in the module, in BPF and in the reader.
 */
#ifndef XPRT_TRACE_SHARED_TYPES_H
#define XPRT_TRACE_SHARED_TYPES_H

#if defined(__KERNEL__)
#include <linux/types.h>
#elif defined(__bpf__)
#include <linux/types.h>
#include <stdbool.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s32 s32;
typedef __s64 s64;
#else
#include <stdbool.h>

typedef __UINT8_TYPE__ u8;
typedef __UINT16_TYPE__ u16;
typedef __UINT32_TYPE__ u32;
typedef __UINT64_TYPE__ u64;
typedef __INT32_TYPE__ s32;
typedef __INT64_TYPE__ s64;
#endif

#endif /* XPRT_TRACE_SHARED_TYPES_H */
