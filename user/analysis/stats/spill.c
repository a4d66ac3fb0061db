// SPDX-License-Identifier: GPL-2.0
/* A row is stored as it is in memory, followed by each block that it points to. */
#include "analysis/stats/spill.h"

#include "analysis/stats/table.h"
#include "util/alloc.h"
#include "util/file.h"

static void put(struct spill *spill, const void *data, size_t size)
{
	spill->full |= fwrite(data, size, 1, spill->file) != 1;
	spill->size += size;
}

static void put_block(struct spill *spill, const void *block, u32 size)
{
	put(spill, &size, sizeof(size));
	if (size)
		put(spill, block, size);
}

static void put_histogram(struct spill *spill, const struct histogram *histogram)
{
	put_block(spill, histogram,
		  histogram ? sizeof(*histogram) + histogram->used * sizeof(u64) : 0);
}

bool spill_write(struct spill *spill, const struct stats_row *row)
{
	if (!spill->file && !spill->full)
		spill->file = fdopen(temporary_file(), "w+");
	spill->full |= !spill->file || spill->size >= SPILL_MAX_BYTES;
	if (spill->full)
		return false;
	put(spill, row, offsetof(struct stats_row, total));
	put_histogram(spill, row->total);
	for (enum phase phase = 0; phase < NR_PHASES; phase++)
		put_histogram(spill, row->phases[phase]);
	put_block(spill, row->send, row->send ? sizeof(*row->send) : 0);
	return !spill->full;
}

/* Adds the bytes that were read to *@done. */
static void *get_block(FILE *file, size_t *done)
{
	void *block = NULL;
	u32 size = 0;

	*done += fread(&size, 1, sizeof(size), file);
	if (size && !feof(file)) {
		block = xcalloc(1, size);
		*done += fread(block, 1, size, file);
	}
	return block;
}

bool spill_read(struct spill *spill, void (*take)(void *context, struct stats_row *row),
		void *context)
{
	FILE *file = spill->file;
	size_t done = 0;

	if (file && fseek(file, 0, SEEK_SET))
		return false;
	while (done < spill->size) {
		struct stats_row *row = xcalloc(1, sizeof(*row));

		done += fread(row, 1, offsetof(struct stats_row, total), file);
		row->key = NULL;
		row->total = get_block(file, &done);
		for (enum phase phase = 0; phase < NR_PHASES; phase++)
			row->phases[phase] = get_block(file, &done);
		row->send = get_block(file, &done);
		if (feof(file) || ferror(file)) {
			stats_row_destroy(row);
			return false;
		}
		take(context, row);
	}
	return true;
}

void spill_clear(struct spill *spill)
{
	if (spill->file)
		fclose(spill->file);
	*spill = (struct spill){ 0 };
}
