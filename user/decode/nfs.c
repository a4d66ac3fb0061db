// SPDX-License-Identifier: GPL-2.0
/* The stock events of the NFS client. */
#include "decode/layer.h"

/* clang-format off */
#define FILE_IO		NEED(NUMBER, fileid, "fileid"), SAME(offset), SAME(count)

#define NFS(name, kind, ...)	{ "nfs", name, GROUP_NFS, STEP_##kind, 0, { __VA_ARGS__ } }

static const struct rule rules[] = {
	NFS("nfs_initiate_read",	FILE_IO,	FILE_IO),
	NFS("nfs_initiate_write",	FILE_IO,	FILE_IO),
	NFS("nfs_initiate_commit",	FILE_IO,	FILE_IO),

	{ 0 },
};

#define FILE_ID		"fileid={:x}:{:x}:{fileid:u} fhandle={fhandle:x}"
#define RANGE		"offset={offset:d} count={count:u}"

#define NFS_FORM(name, form)	{ "nfs", name, form, NULL }

static const struct text_pattern patterns[] = {
	NFS_FORM("nfs_initiate_read",	FILE_ID " " RANGE),
	NFS_FORM("nfs_initiate_read",	RANGE " " FILE_ID),
	NFS_FORM("nfs_initiate_commit",	FILE_ID " " RANGE),
	NFS_FORM("nfs_initiate_commit",	RANGE " " FILE_ID),
	NFS_FORM("nfs_initiate_write",	FILE_ID " " RANGE),
	NFS_FORM("nfs_initiate_write",	RANGE " stable={:text} " FILE_ID),

	{ 0 },
};
/* clang-format on */

const struct layer nfs_layer = { rules, patterns };

bool proc_moves_data(const char *proc)
{
	return !proc || !strncmp(proc, "READ", 4) || !strcmp(proc, "WRITE") ||
	       !strcmp(proc, "COMMIT");
}
