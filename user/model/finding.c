// SPDX-License-Identifier: GPL-2.0
#include "model/finding.h"

#include <string.h>

#include "util/alloc.h"

bool finding_is_note(const struct finding *f)
{
	return !strcmp(f->severity, "note");
}

static char *copy_text(const char *text)
{
	return text ? xstrdup(text) : NULL;
}

void finding_copy(struct finding *copy, const struct finding *f)
{
	*copy = *f;
	copy->summary = copy_text(f->summary);
	copy->next_step = copy_text(f->next_step);
	copy->command = copy_text(f->command);
	for (unsigned int i = 0; i < f->nr_evidence; i++)
		copy->evidence[i].text = copy_text(f->evidence[i].text);
}

void finding_clear(struct finding *f)
{
	while (f->nr_evidence)
		free(f->evidence[--f->nr_evidence].text);
	free(f->summary);
	free(f->next_step);
	free(f->command);
}
