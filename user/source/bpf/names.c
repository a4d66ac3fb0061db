// SPDX-License-Identifier: GPL-2.0
#include "source/bpf/names.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/span.h"

#define ELLIPSIS "..."
#define LINE_SIZE 512

/* Append "/NAME" for each name in [@start, @end), from the last to the first. */
static char *append_names(char *to, const char *start, const char *end)
{
	while (end > start) {
		const char *name = end - 1;

		while (name > start && name[-1])
			name--;
		*to++ = '/';
		to = mempcpy(to, name, end - 1 - name);
		end = name;
	}
	*to = '\0';
	return to;
}

static struct text_loc add_path(struct app_record *rec, const char *start, const char *end,
				bool is_cut)
{
	char path[XPRT_BPF_TEXT_SIZE];

	append_names(stpcpy(path, is_cut ? ELLIPSIS : ""), start, end);
	return record_add_text(rec, *path ? path : "/");
}

void names_add(struct app_record *rec, const struct xprt_bpf_app *from)
{
	const char *file = from->text + from->cgroup_end;
	const char *end = from->text + from->mount_end;
	bool is_cut = from->gaps & XPRT_BPF_PATH_CUT;

	rec->tgid = from->owner.tgid;
	rec->uid = from->owner.uid;
	memcpy(rec->comm, from->owner.comm, sizeof(rec->comm));
	rec->dev = from->dev;
	rec->fileid = from->fileid;
	if (!(from->gaps & XPRT_BPF_NO_CGROUP))
		rec->cgroup = add_path(rec, from->text, file, from->gaps & XPRT_BPF_CGROUP_CUT);
	if (!(from->gaps & XPRT_BPF_NO_MOUNT) && !is_cut)
		rec->mount = add_path(rec, from->text + from->file_end, end, false);
	if (!(from->gaps & XPRT_BPF_NO_PATH))
		rec->path = add_path(rec, file, end, is_cut);
}

/* A file that nfsd found by its handle alone has no name. */
void names_add_served(struct app_record *rec, const struct xprt_bpf_app *from)
{
	const char *file = from->text + from->cgroup_end;
	const char *end = from->text + from->mount_end;
	bool is_cut = from->gaps & XPRT_BPF_PATH_CUT;

	rec->xid = from->xid;
	rec->uid = from->owner.uid;
	rec->dev = from->dev;
	rec->fileid = from->fileid;
	if (from->text_len > from->mount_end)
		rec->device = record_add_text(rec, end);
	rec->export = add_path(rec, from->text, file, from->gaps & XPRT_BPF_CGROUP_CUT);

	/* A whole path ends with the export's names. */
	if (!is_cut && end - file >= from->cgroup_end)
		rec->path = add_path(rec, file, end - from->cgroup_end, false);
	else if (end > file)
		rec->path = add_path(rec, file, end, true);
}

/* What follows @prefix in the first line of /proc/PID/@name that begins with it; or NULL. */
static char *read_line(s32 pid, const char *name, const char *prefix, char line[LINE_SIZE])
{
	bool found = false;
	FILE *file;

	snprintf(line, LINE_SIZE, "/proc/%d/%s", pid, name);
	file = fopen(line, "re");
	if (!file)
		return NULL;
	while (!found && fgets(line, LINE_SIZE, file))
		found = span_starts(span_of(line), prefix);
	fclose(file);
	line[strcspn(line, "\n")] = '\0';
	return found ? line + strlen(prefix) : NULL;
}

void names_add_process(struct app_record *rec, s32 pid)
{
	char line[LINE_SIZE];
	const char *text;

	/* A kernel thread has no memory of its own. */
	if (!read_line(pid, "status", "VmSize:", line))
		return;
	rec->tgid = pid;

	/* The last of the four is the one for filesystems. */
	text = read_line(pid, "status", "Uid:", line);
	if (text && strrchr(text, '\t'))
		rec->uid = strtoul(strrchr(text, '\t'), NULL, 10);
	text = read_line(pid, "comm", "", line);
	if (text)
		span_copy(rec->comm, sizeof(rec->comm), span_of(text));
	text = read_line(pid, "cgroup", "0::", line);
	if (text)
		rec->cgroup = record_add_text(rec, text);
}
