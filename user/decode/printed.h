/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers inside the words of a printed event. Each function returns NONE if there is none. */
#ifndef DECODE_PRINTED_H
#define DECODE_PRINTED_H

#include "util/base.h"

/* The number that starts @text, as in "-2 (ENOENT)" or "0x1f:". */
s64 printed_number(struct span text);

/* From "MAJOR:MINOR:INODE", the inode number. */
s64 printed_fileid(struct span text);

/* From "MAJOR:MINOR" in decimal, the name of a device's writeback state. */
s64 printed_bdi(struct span name);

/* From a whole @line: the device in its "name=" or "fileid=", and its task id taken as hexadecimal.
 */
s64 printed_device(struct span line);
s64 printed_hex_task(struct span line);

#endif
