/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRT_TRACE_INJECT_H
#define XPRT_TRACE_INJECT_H

int xprt_trace_inject_init(void);
void xprt_trace_inject_exit(void);

#endif /* XPRT_TRACE_INJECT_H */
