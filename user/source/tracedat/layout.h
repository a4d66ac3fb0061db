/* SPDX-License-Identifier: GPL-2.0 */
/* The numbers of the trace.dat format, for its reader and its writer. */
#ifndef SOURCE_TRACEDAT_LAYOUT_H
#define SOURCE_TRACEDAT_LAYOUT_H

#define DAT_MAGIC "\x17\x08\x44tracing"
#define DAT_SECTION_HEADER 16
#define DAT_SECTION_COMPRESSED 1
#define DAT_CHUNK_HEADER 8

/* In a recording that was not finished, buffers of this name carry on from the top one. */
#define DAT_CONTINUED_BUFFER "xprt-trace-continued"

/* Option ids. Version 7 gives a section the id of the option that points to it. */
enum dat_id {
	DAT_OPTIONS = 0,
	DAT_DATE = 1,
	DAT_CPUSTAT = 2,
	DAT_BUFFER = 3,
	DAT_TRACECLOCK = 4,
	DAT_UNAME = 5,
	DAT_OFFSET = 7,
	DAT_CPUCOUNT = 8,
	DAT_VERSION = 9,
	DAT_TIME_SHIFT = 12,
	DAT_TSC2NSEC = 14,
	DAT_STRINGS = 15,
	DAT_HEADER_INFO = 16,
	DAT_FTRACE_EVENTS = 17,
	DAT_EVENT_FORMATS = 18,
	DAT_KALLSYMS = 19,
	DAT_PRINTK = 20,
	DAT_CMDLINES = 21,
	DAT_BUFFER_TEXT = 22,
	DAT_NR_IDS,
};

#endif
