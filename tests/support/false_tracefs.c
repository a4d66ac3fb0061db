// SPDX-License-Identifier: GPL-2.0
/* Preloaded into the reader, this makes libtracefs use the plain folder $FALSE_TRACEFS. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <tracefs.h>

int tracefs_tracing_dir_is_mounted(bool mount, const char **path)
{
	*path = getenv("FALSE_TRACEFS");
	return 1;
}

static struct tracefs_instance *folder(void)
{
	static struct tracefs_instance *instance;

	if (!instance)
		instance = tracefs_instance_alloc(getenv("FALSE_TRACEFS"), NULL);
	return instance;
}

/* A plain folder gains no files from mkdir, so the top level plays the instance. */
struct tracefs_instance *tracefs_instance_create(const char *name)
{
	return folder();
}

char *tracefs_event_file_read(struct tracefs_instance *instance, const char *system,
			      const char *event, const char *file, int *size)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "events/%s/%s/%s", system, event, file);
	return tracefs_instance_file_read(folder(), path, size);
}

bool tracefs_event_file_exists(struct tracefs_instance *instance, const char *system,
			       const char *event, const char *file)
{
	char *text = tracefs_event_file_read(instance, system, event, file, NULL);
	bool exists = text;

	free(text);
	return exists;
}
