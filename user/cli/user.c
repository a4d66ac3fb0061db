// SPDX-License-Identifier: GPL-2.0
#include "cli/user.h"

#include <grp.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/span.h"

int user_find(struct user *user, const char *name, struct error *err)
{
	const struct passwd *account = getpwnam(name);
	s64 number = name[strspn(name, "0123456789")] ? NONE : span_number(span_of(name));

	if (!account && number >= 0 && number < UINT32_MAX)
		account = getpwuid((uid_t)number);
	if (!account)
		return fail(err, "--user %s: there is no such user", name);
	*user = (struct user){ .account = account };

	/* A call that lacks room says how much it needs. */
	while (getgrouplist(account->pw_name, account->pw_gid, user->groups, &user->nr_groups) < 0)
		user->groups = xrealloc(user->groups, user->nr_groups, sizeof(gid_t));
	return 0;
}

void user_free(struct user *user)
{
	free(user->groups);
}

int user_become(const struct user *user)
{
	const struct passwd *account = user->account;

	if (setgroups(user->nr_groups, user->groups) || setgid(account->pw_gid) ||
	    setuid(account->pw_uid) || setenv("HOME", account->pw_dir, 1) ||
	    setenv("USER", account->pw_name, 1) || setenv("LOGNAME", account->pw_name, 1))
		return -1;
	return setenv("SHELL", account->pw_shell, 1);
}
