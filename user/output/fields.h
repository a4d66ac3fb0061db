/* SPDX-License-Identifier: GPL-2.0 */
/* An event's fields by name, read from its record alone. */
#ifndef OUTPUT_FIELDS_H
#define OUTPUT_FIELDS_H

#include "output/out.h"
#include "source/event.h"

void fields_as_json(struct out *out, const struct event *ev);

/* "name=value name=value", for when the event's own print format cannot be used. */
void fields_as_text(struct out *out, const struct event *ev);

#endif
