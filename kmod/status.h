/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRT_TRACE_STATUS_H
#define XPRT_TRACE_STATUS_H

int xprt_trace_status_init(void);
void xprt_trace_status_exit(void);

#endif /* XPRT_TRACE_STATUS_H */
