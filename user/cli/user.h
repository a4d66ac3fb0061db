/* SPDX-License-Identifier: GPL-2.0 */
/* The account that record runs its command under. */
#ifndef CLI_USER_H
#define CLI_USER_H

#include <pwd.h>

#include "util/error.h"

struct user {
	const struct passwd *account; /* valid until the next lookup of a user */
	gid_t *groups;
	int nr_groups;
};

/* @name is a user's name or number. */
int user_find(struct user *user, const char *name, struct error *err);
void user_free(struct user *user);

/* Give up this process's own ids for good. Returns -1 with errno set. */
int user_become(const struct user *user);

#endif
