/* SPDX-License-Identifier: GPL-2.0 */
/* Turns the kernel's sums, from source_open_bpf_light(), into requests. */
#ifndef ENGINE_LIGHT_H
#define ENGINE_LIGHT_H

#include "engine/engine.h"

/* For reading->tap. All other events go to the decoder as usual. */
void light_tap(struct reading *reading, const struct event *ev);

#endif
