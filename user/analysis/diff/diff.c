// SPDX-License-Identifier: GPL-2.0
/* Compares the findings and the mounts, and puts all changes in order. */
#include "analysis/diff/diff.h"

#include "source/traced_host.h"
#include "util/alloc.h"
#include "util/span.h"

static bool spans_equal(struct span a, struct span b)
{
	return a.len == b.len && (!a.len || !memcmp(a.ptr, b.ptr, a.len));
}

static struct span option_name(struct span option)
{
	return span_take(&option, '=');
}

/* "NAME=VALUE" or "NAME" among @options; empty if it is not there. */
static struct span find_option(struct span options, struct span name)
{
	while (options.len) {
		struct span option = span_take(&options, ',');

		if (spans_equal(option_name(option), name))
			return option;
	}
	return span_of("");
}

/* Empty parts if @info has no mount on @dir. */
static struct mount_parts find_mount(const struct trace_info *info, struct span dir)
{
	for (size_t i = info->nr_mounts; i--;)
		if (spans_equal(mount_parts_of(info->mounts[i]).dir, dir))
			return mount_parts_of(info->mounts[i]);
	return mount_parts_of("");
}

static void add_if_changed(struct diff *diff, struct mount_change change)
{
	if (!spans_equal(change.before, change.after))
		*APPEND(diff->mounts, diff->nr_mounts) = change;
}

static void compare_mount(struct diff *diff, struct span dir, struct mount_parts before,
			  struct mount_parts after)
{
	add_if_changed(diff,
		       (struct mount_change){ dir, span_of(""), before.export, after.export });
	if (!before.dir.len || !after.dir.len)
		return;
	for (struct span rest = before.options; rest.len;) {
		struct span option = span_take(&rest, ',');
		struct span name = option_name(option);

		add_if_changed(diff, (struct mount_change){ dir, name, option,
							    find_option(after.options, name) });
	}
	for (struct span rest = after.options; rest.len;) {
		struct span option = span_take(&rest, ',');
		struct span name = option_name(option);

		if (!find_option(before.options, name).len)
			add_if_changed(diff,
				       (struct mount_change){ dir, name, span_of(""), option });
	}
}

/* A capture that lists no mount may not have recorded them. */
static void compare_mounts(struct diff *diff)
{
	const struct trace_info *before = &diff->before->info;
	const struct trace_info *after = &diff->after->info;

	if (!before->nr_mounts || !after->nr_mounts)
		return;
	for (size_t i = 0; i < before->nr_mounts; i++) {
		struct mount_parts mount = mount_parts_of(before->mounts[i]);

		compare_mount(diff, mount.dir, mount, find_mount(after, mount.dir));
	}
	for (size_t i = 0; i < after->nr_mounts; i++) {
		struct mount_parts mount = mount_parts_of(after->mounts[i]);

		if (!find_mount(before, mount.dir).dir.len)
			compare_mount(diff, mount.dir, mount_parts_of(""), mount);
	}
}

/* Findings come with the costliest first. */
static const struct finding *first_of_kind(const struct diff_side *side, const char *kind)
{
	for (size_t i = 0; i < side->nr_findings; i++)
		if (!strcmp(side->findings[i].kind, kind))
			return &side->findings[i];
	return NULL;
}

static void add_findings(struct diff *diff, const struct diff_side *side)
{
	for (const struct finding *f = side->findings; f < side->findings + side->nr_findings;
	     f++) {
		struct finding_change change = { f->kind, first_of_kind(diff->before, f->kind),
						 first_of_kind(diff->after, f->kind) };

		if (f == (change.after ? change.after : change.before))
			*APPEND(diff->findings, diff->nr_findings) = change;
	}
}

static int by_size(const void *first, const void *second)
{
	const struct change *a = first;
	const struct change *b = second;

	if (a->is_noise != b->is_noise)
		return a->is_noise - b->is_noise;
	if (a->weight != b->weight)
		return COMPARE(b->weight, a->weight);
	if (a->of_calls != b->of_calls)
		return b->of_calls - a->of_calls;
	return stats_key_compare(a->by, a->key, b->key) ?: strcmp(a->measure, b->measure);
}

void diff_compare(struct diff *diff, const struct diff_side *before, const struct diff_side *after)
{
	*diff = (struct diff){ .before = before, .after = after };
	add_findings(diff, after);
	add_findings(diff, before);
	compare_mounts(diff);
	diff_compare_tables(diff, false);

	/* A capture without calls may not have recorded them. */
	if (before->calls.count && after->calls.count)
		diff_compare_tables(diff, true);
	if (diff->nr_changes)
		qsort(diff->changes, diff->nr_changes, sizeof(*diff->changes), by_size);
	while (diff->nr_significant < diff->nr_changes &&
	       !diff->changes[diff->nr_significant].is_noise)
		diff->nr_significant++;
}

void diff_clear(struct diff *diff)
{
	free(diff->changes);
	free(diff->mounts);
	free(diff->findings);
}
