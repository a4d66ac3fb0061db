// SPDX-License-Identifier: GPL-2.0
/* The object that the Makefile compiles from kmod/bpf/. */
#include "source/bpf/programs.h"

static const _Alignas(8) u8 image[] = {
#include "source/bpf/probes.inc"
};

struct span programs_image(void)
{
	return (struct span){ (const char *)image, sizeof(image) };
}
