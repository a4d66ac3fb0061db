/* SPDX-License-Identifier: GPL-2.0 */
/* Prints an event's fields as its own print format has them, through libtraceevent. */
#ifndef OUTPUT_TEXT_PRINTER_H
#define OUTPUT_TEXT_PRINTER_H

#include "output/out.h"
#include "source/source.h"

struct printer;

/* One for each source: formats and symbols are the source's. */
struct printer *printer_create(struct source *src);
void printer_destroy(struct printer *printer);
void printer_print(struct printer *printer, struct out *out, const struct event *ev);

#endif
