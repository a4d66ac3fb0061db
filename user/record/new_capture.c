// SPDX-License-Identifier: GPL-2.0
#include "record/new_capture.h"

#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <sys/stat.h>
#include <unistd.h>

#include "source/tracefs.h"
#include "util/clock.h"

/* An old file is never opened in place: it may have a wider mode, other names, or be a link. */
int create_private_file(const char *path, bool replace, struct error *err)
{
	struct stat st;
	int fd;

	if (replace && (stat(path, &st) || S_ISREG(st.st_mode)))
		unlink(path);
	fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	return fd < 0 ? fail(err, "%s: cannot create it: %s", path, strerror(errno)) : fd;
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

/* A mount's options name its server. Reading /proc/self/mounts cannot hang on that server. */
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

struct capture *create_capture(const char *path, bool replace, u64 max_bytes, struct source *src,
			       s64 ts, struct error *err)
{
	struct capture_config config = { path, src, live_possible_cpus(), max_bytes };
	int fd = create_private_file(path, replace, err);
	struct capture *capture;

	if (fd < 0)
		return NULL;
	capture = capture_begin(fd, &config);
	capture_add(capture, &(struct event){ .kind = EVENT_QUIET, .ts = ts });
	note_date(capture, ts);
	note_mounts(capture);
	return capture;
}
