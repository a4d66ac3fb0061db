/* SPDX-License-Identifier: GPL-2.0 */
/* Runs the reader's commands in this process, on a fuzzer's input. */
#ifndef FUZZ_HARNESS_H
#define FUZZ_HARNESS_H

#include "util/base.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

/* The path of a file that holds the input until the next call. */
char *input_file(const u8 *data, size_t size);

/*
 * Read a capture through one of the commands and formats, from a file or a
 * pipe. Its size picks which, so that every mutation explores them all.
 */
void read_capture(const u8 *data, size_t size);

bool is_tracedat(const u8 *data, size_t size);
bool is_perfdata(const u8 *data, size_t size);

#endif
