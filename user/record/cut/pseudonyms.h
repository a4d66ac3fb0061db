/* SPDX-License-Identifier: GPL-2.0 */
/* Made-up names and addresses. They are numbered in order of first use, and so reveal nothing. */
#ifndef RECORD_CUT_PSEUDONYMS_H
#define RECORD_CUT_PSEUDONYMS_H

#include "util/map.h"

enum pseudonym_kind {
	PSEUDONYM_ADDRESS,
	PSEUDONYM_HOST,
	PSEUDONYM_PROCESS,
	PSEUDONYM_NAME,
	PSEUDONYM_USER,
	PSEUDONYM_POINTER,
	NR_PSEUDONYM_KINDS,
};

/* It starts zeroed. One set for several captures keeps them related. */
struct pseudonyms {
	struct map numbers[NR_PSEUDONYM_KINDS];
};

void pseudonyms_clear(struct pseudonyms *all);

u32 pseudonym_user(struct pseudonyms *all, u32 uid);
u64 pseudonym_pointer(struct pseudonyms *all, u64 pointer);

/* Replace an IPv4 or IPv6 address of @len bytes in place. */
void pseudonym_address(struct pseudonyms *all, u8 *address, size_t len);

/* These add to the string in @to, which has room for @size bytes. */
void pseudonym_host(struct pseudonyms *all, struct span text, char *to, size_t size);
void pseudonym_process(struct pseudonyms *all, struct span text, char *to, size_t size);
void pseudonym_path(struct pseudonyms *all, struct span text, char *to, size_t size);

#endif
