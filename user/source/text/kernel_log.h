/* SPDX-License-Identifier: GPL-2.0 */
/* Events that tp_printk sent to the kernel's log, as dmesg, syslog and the journal print it. */
#ifndef SOURCE_TEXT_KERNEL_LOG_H
#define SOURCE_TEXT_KERNEL_LOG_H

#include "source/text/columns.h"

/* LINE_UNKNOWN if @text is no line of a log. An event without the kernel's time has ts NONE. */
enum line_kind kernel_log_parse(struct columns *columns, struct span text);

#endif
