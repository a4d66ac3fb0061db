// SPDX-License-Identifier: GPL-2.0
#include "record/logs.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/stage.h"
#include "output/output.h"
#include "util/alloc.h"

/* A pipe that nobody empties for this long has failed; the kernel's buffers are filling. */
#define PATIENCE_MS 250

struct log {
	const char *path;
	struct out out;
	bool reported;
};

/* A recorder that was killed can have left half a line. */
static bool ends_in_mid_line(const char *path, int log_fd)
{
	char last = '\n';
	struct stat st;
	int fd;

	if (fstat(log_fd, &st) || !S_ISREG(st.st_mode) || !st.st_size)
		return false;
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	if (pread(fd, &last, 1, st.st_size - 1) != 1)
		last = '\n';
	close(fd);
	return last != '\n';
}

static bool is_capture(int fd, const char *path, const char *capture_path)
{
	struct stat log, capture;

	if (fstat(fd, &log) || !S_ISREG(log.st_mode))
		return false;
	return source_is_capture(path) ||
	       (!stat(capture_path, &capture) && capture.st_dev == log.st_dev &&
		capture.st_ino == log.st_ino);
}

static void give_up(struct logs *logs, struct log *log, const char *cause)
{
	logs->config->ops->log_failed(logs->config->context, log->path, cause);
	log->reported = true;
}

static void log_open(struct logs *logs, struct log *log, const char *path)
{
	int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_NONBLOCK | O_NOCTTY | O_CLOEXEC,
		      0600);

	log->path = path;
	out_init(&log->out, fd);
	log->out.patience_ms = PATIENCE_MS;
	if (fd < 0) {
		log->out.error = errno;
	} else if (is_capture(fd, path, logs->config->path)) {
		log->out.error = EINVAL;
		give_up(logs, log, "it is a capture");
	} else if (ends_in_mid_line(path, fd)) {
		out_char(&log->out, '\n');
	}
}

void logs_open(struct logs *logs, const struct record_config *config)
{
	*logs = (struct logs){ .config = config,
			       .at = xcalloc(config->nr_logs, sizeof(struct log)) };
	for (size_t i = 0; i < config->nr_logs; i++)
		log_open(logs, &logs->at[i], config->logs[i]);
	logs_flush(logs);
}

struct sink *logs_stage(struct logs *logs, struct sink *next)
{
	for (size_t i = 0; i < logs->config->nr_logs; i++) {
		struct output_config config = { .out = &logs->at[i].out };

		next = tee_stage(filter_stage(logs->config->log_filter, &logs->passed,
					      json_output_with_findings(&config)),
				 next);
	}
	return next;
}

void logs_flush(struct logs *logs)
{
	for (size_t i = 0; i < logs->config->nr_logs; i++) {
		struct log *log = &logs->at[i];

		out_flush(&log->out);
		if (log->out.error && !log->reported)
			give_up(logs, log,
				log->out.error == ETIMEDOUT || log->out.error == ENXIO ?
					"nothing reads it" :
					strerror(log->out.error));
	}
}

void logs_close(struct logs *logs)
{
	logs_flush(logs);
	for (size_t i = 0; i < logs->config->nr_logs; i++) {
		struct log *log = &logs->at[i];

		if (log->out.fd >= 0 && close(log->out.fd) && !log->reported)
			give_up(logs, log, strerror(errno));
	}
	free(logs->at);
}
