/* SPDX-License-Identifier: GPL-2.0 */
/* Reads several captures: each by itself for a survey, and then those that relate side by side. */
#ifndef ENGINE_SEVERAL_H
#define ENGINE_SEVERAL_H

#include "engine/engine.h"

void read_several(struct engine *engine);

#endif
