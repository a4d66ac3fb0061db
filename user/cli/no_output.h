/* SPDX-License-Identifier: GPL-2.0 */
/* Tells the user why a source gave no output. */
#ifndef CLI_NO_OUTPUT_H
#define CLI_NO_OUTPUT_H

#include "cli/cli.h"
#include "engine/engine.h"

void say_why_no_events(const struct source *src);
void say_why_no_operations(const struct options *options, const struct reading *reading);

#endif
