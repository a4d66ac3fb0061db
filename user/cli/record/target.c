// SPDX-License-Identifier: GPL-2.0
#include "cli/record/target.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <linux/magic.h>
#include <mntent.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "cli/cli.h"
#include "source/tracefs.h"
#include "util/clock.h"
#include "util/span.h"

static const char *directory_of(const char *path, char copy[PATH_MAX])
{
	span_copy(copy, PATH_MAX, span_of(path));
	return dirname(copy);
}

static int cannot_create(const char *path, struct error *err)
{
	if (errno == EEXIST)
		return fail(err, "%s: it exists; add --force to replace it", path);
	return fail(err, "%s: cannot create it: %s", path, strerror(errno));
}

int target_check(const char *path, bool force, struct error *err)
{
	char copy[PATH_MAX];
	struct stat st;

	if (!stat(path, &st) && !S_ISREG(st.st_mode))
		return fail(err, "%s: a capture can only be written to a regular file", path);
	if (!lstat(path, &st) && !force) {
		errno = EEXIST;
		return cannot_create(path, err);
	}
	return access(directory_of(path, copy), W_OK | X_OK) ? cannot_create(path, err) : 0;
}

/* It is never opened in place: the old file may have a wider mode, other names, or be a link. */
int target_create(const char *path, bool force, struct error *err)
{
	int fd;

	if (target_check(path, force, err))
		return -1;
	if (force)
		unlink(path);
	fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	return fd < 0 ? cannot_create(path, err) : fd;
}

void target_warn_of_nfs(const char *path)
{
	char copy[PATH_MAX];
	struct statfs fs;

	if (!statfs(directory_of(path, copy), &fs) && fs.f_type == NFS_SUPER_MAGIC)
		message("%s is on NFS, so the recorder will trace its own writes, and can hang with them",
			path);
}

static void note_date(struct capture *capture, s64 ts)
{
	struct timespec now;
	char date[32];
	struct tm parts;
	time_t seconds;
	s64 wall;

	clock_gettime(CLOCK_REALTIME, &now);
	wall = now.tv_sec * NS_PER_S + now.tv_nsec - (monotonic_ns() - ts);
	seconds = wall / NS_PER_S;
	if (gmtime_r(&seconds, &parts) && strftime(date, sizeof(date), "%FT%T", &parts))
		capture_note(capture, "start: %s.%06dZ", date, (int)(wall % NS_PER_S / NS_PER_US));
}

/* The options name the peer. Reading them asks no server anything. */
static void note_mounts(struct capture *capture)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *mount;

	while (mounts && (mount = getmntent(mounts)))
		if (!strcmp(mount->mnt_type, "nfs") || !strcmp(mount->mnt_type, "nfs4"))
			capture_note(capture, "mount: %s on %s (%s)", mount->mnt_fsname,
				     mount->mnt_dir, mount->mnt_opts);
	if (mounts)
		endmntent(mounts);
}

struct capture *target_begin_capture(const char *path, bool force, u64 max_bytes,
				     struct source *src, s64 ts, struct error *err)
{
	struct capture_config config = { path, src, live_possible_cpus(), max_bytes };
	int fd = target_create(path, force, err);
	struct capture *capture;

	if (fd < 0)
		return NULL;
	capture = capture_begin(fd, &config);
	capture_add(capture, &(struct event){ .kind = EVENT_QUIET, .ts = ts });
	note_date(capture, ts);
	note_mounts(capture);
	return capture;
}
