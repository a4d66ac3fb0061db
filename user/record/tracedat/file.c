// SPDX-License-Identifier: GPL-2.0
/*
 * The format wants each CPU's data in one piece, so each CPU is given an
 * extent: a section that is a hole until it is written to. When that is full,
 * the CPU gets one of twice the size, which the index lists in a further
 * buffer. Days of recording thus make dozens of buffers, not one per commit.
 *
 * A commit writes a new index beside the old one, and then the header's eight
 * bytes that link to it, so a crash leaves one whole index or the other. Of the
 * data that an index points to, only each run's count of chunks changes later.
 * Sections follow one another without a gap, because trace-cmd walks them all.
 */
#include "record/tracedat/file.h"

#include <errno.h>
#include <unistd.h>

#include "record/tracedat/pages.h"
#include "util/alloc.h"
#include "util/file.h"

#define FIRST_EXTENT (64ULL << 10)
#define MAX_EXTENT (1ULL << 30)
#define RUN_HEADER (DAT_SECTION_HEADER + sizeof(u32))

static u64 page_up(u64 size)
{
	return (size + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
}

static int write_at(int fd, const void *data, size_t len, u64 offset)
{
	return lseek(fd, (off_t)offset, SEEK_SET) < 0 ? -1 : write_all(fd, data, len);
}

static void store(struct dat_file *file, const void *data, size_t len, u64 offset)
{
	if (!file->error && write_at(file->fd, data, len, offset))
		file->error = errno;
}

static void charge(struct dat_file *file, u64 bytes)
{
	file->bytes += bytes;
	if (!file->error && file->bytes > file->max_bytes)
		file->error = DAT_FILE_FULL;
}

static u64 allocate(struct dat_file *file, u64 size)
{
	file->end += size;
	return file->end - size;
}

/* Returns the offset of the section, which @section holds and is padded for. */
static u64 store_in_slot(struct dat_file *file, struct slot *slot, struct blob *section)
{
	int side = slot->side ^= 1;

	if (section->len > slot->capacity[side]) {
		slot->capacity[side] = page_up(section->len + section->len / 2);
		slot->offset[side] = allocate(file, slot->capacity[side]);
		charge(file, slot->capacity[side]);
	}
	blob_extend(section, slot->capacity[side] - section->len);
	end_section(section, 0);
	store(file, section->data, section->len, slot->offset[side]);
	return slot->offset[side];
}

static struct blob *empty_scratch(struct dat_file *file)
{
	file->scratch.len = 0;
	return &file->scratch;
}

static u64 begin_buffer_section(struct dat_file *file, u64 size)
{
	struct blob header = { 0 };
	u64 offset = allocate(file, size);

	put_section_header(&header, DAT_BUFFER, true, size - DAT_SECTION_HEADER);
	store(file, header.data, header.len, offset);
	free(header.data);
	return offset;
}

static void begin_extent(struct dat_file *file, u32 cpu, size_t needed)
{
	struct extent *extent = &file->extents[cpu];
	u32 buffer = extent->capacity ? file->runs[extent->run].buffer + 1 : 0;
	u64 size = MIN(MAX(2 * extent->capacity, FIRST_EXTENT), MAX_EXTENT);

	extent->capacity = MAX(size, page_up(RUN_HEADER + needed));
	extent->run = file->nr_runs;
	charge(file, PAGE_BYTES);
	*APPEND(file->runs, file->nr_runs) = (struct run){
		.offset = begin_buffer_section(file, extent->capacity) + DAT_SECTION_HEADER,
		.cpu = cpu,
		.buffer = buffer,
	};
}

void dat_file_append(struct dat_file *file, u32 cpu, struct span pages)
{
	struct extent *extent = &file->extents[cpu];
	struct blob *chunk = empty_scratch(file);
	struct run *run;

	if (file->error)
		return;
	put_compressed(chunk, file->zstd, pages);
	if (!extent->capacity ||
	    RUN_HEADER + file->runs[extent->run].size + chunk->len > extent->capacity)
		begin_extent(file, cpu, chunk->len);
	run = &file->runs[extent->run];
	charge(file, chunk->len);
	store(file, chunk->data, chunk->len, run->offset + sizeof(u32) + run->size);
	run->size += chunk->len;
	run->chunks++;
}

static struct index index_of(const struct dat_file *file)
{
	return (struct index){
		.preamble = &file->preamble,
		.names_offset = file->names_slot.offset[file->names_slot.side],
		.buffer_offset = file->preamble.bytes.len,
		.runs = file->runs,
		.nr_runs = file->nr_runs,
	};
}

/* trace-cmd goes by a run's count of chunks, and not by its size in the index. */
static void store_counts(struct dat_file *file)
{
	for (size_t i = 0; i < file->nr_runs; i++) {
		const struct run *run = &file->runs[i];

		if (i >= file->nr_committed || file->committed[i].chunks != run->chunks)
			store(file, &run->chunks, sizeof(run->chunks), run->offset);
	}
}

void dat_file_commit(struct dat_file *file, const struct comms *comms)
{
	struct index index;
	u64 offset;

	if (file->error)
		return;
	if (comms) {
		file->names.len = 0;
		put_names(&file->names, comms);
		store_in_slot(file, &file->names_slot, &file->names);
	}
	index = index_of(file);
	put_index(empty_scratch(file), &index);
	offset = store_in_slot(file, &file->index_slot, &file->scratch);
	store_counts(file);
	store(file, &offset, sizeof(offset), file->preamble.link_offset);
	if (file->error || !file->nr_runs)
		return;
	file->committed = xrealloc(file->committed, file->nr_runs, sizeof(struct run));
	memcpy(file->committed, file->runs, file->nr_runs * sizeof(struct run));
	file->nr_committed = file->nr_runs;
}

void dat_file_begin(struct dat_file *file, int fd, const struct format_table *formats,
		    const struct trace_info *info, u32 nr_cpus, u64 max_bytes)
{
	const struct blob *preamble = &file->preamble.bytes;

	*file = (struct dat_file){
		.fd = fd,
		.max_bytes = max_bytes,
		.nr_cpus = nr_cpus,
		.extents = xcalloc(nr_cpus, sizeof(struct extent)),
		.zstd = ZSTD_createCCtx(),
	};
	if (!file->zstd)
		out_of_memory();
	preamble_build(&file->preamble, formats, info);
	charge(file, preamble->len + PAGE_BYTES);
	store(file, preamble->data, preamble->len, allocate(file, preamble->len));

	/* The index must name a buffer section, also while there are no events. */
	begin_buffer_section(file, PAGE_BYTES);
	dat_file_commit(file, &(struct comms){ 0 });
}

static int copy_range(int from, u64 offset, u64 size, int to)
{
	char block[64 << 10];

	while (size) {
		ssize_t got = pread(from, block, MIN(size, sizeof(block)), (off_t)offset);

		if (!got)
			errno = ENODATA;
		if (got <= 0 || write_all(to, block, got))
			return -1;
		offset += got;
		size -= got;
	}
	return 0;
}

/* One run for each CPU that has events, in the order of the CPUs. */
static struct run *join_runs(const struct dat_file *file, size_t *count)
{
	struct run *joined = xcalloc(file->nr_cpus, sizeof(*joined));

	for (size_t i = 0; i < file->nr_committed; i++) {
		const struct run *run = &file->committed[i];

		joined[run->cpu].cpu = run->cpu;
		joined[run->cpu].size += run->size;
		joined[run->cpu].chunks += run->chunks;
	}
	for (u32 cpu = 0; cpu < file->nr_cpus; cpu++)
		if (joined[cpu].chunks)
			joined[(*count)++] = joined[cpu];
	return joined;
}

/* All that comes before the events. With the index there, a copy that is cut still has it. */
static struct blob *build_head(struct dat_file *file, struct run *runs, size_t nr_runs)
{
	const struct blob *preamble = &file->preamble.bytes;
	struct blob *head = empty_scratch(file);
	struct index index = index_of(file);
	u64 link, end;

	memcpy(blob_extend(head, preamble->len), preamble->data, preamble->len);
	memcpy(blob_extend(head, file->names.len), file->names.data, file->names.len);
	link = head->len;
	memcpy(head->data + file->preamble.link_offset, &link, sizeof(link));

	/* Once for its size, which the offsets depend on. */
	index.names_offset = preamble->len;
	index.runs = runs;
	index.nr_runs = nr_runs;
	put_index(head, &index);
	index.buffer_offset = head->len;
	end = index.buffer_offset + DAT_SECTION_HEADER;
	for (size_t i = 0; i < nr_runs; i++) {
		runs[i].offset = page_up(end);
		end = runs[i].offset + sizeof(u32) + runs[i].size;
	}
	head->len = link;
	put_index(head, &index);
	put_section_header(head, DAT_BUFFER, true, end - index.buffer_offset - DAT_SECTION_HEADER);
	return head;
}

static int copy_run(const struct dat_file *file, const struct run *joined, int fd)
{
	if (write_at(fd, &joined->chunks, sizeof(joined->chunks), joined->offset))
		return -1;
	for (size_t i = 0; i < file->nr_committed; i++) {
		const struct run *run = &file->committed[i];

		if (run->cpu == joined->cpu &&
		    copy_range(file->fd, run->offset + sizeof(u32), run->size, fd))
			return -1;
	}
	return 0;
}

int dat_file_copy(struct dat_file *file, int fd)
{
	size_t count = 0;
	struct run *runs = join_runs(file, &count);
	const struct blob *head = build_head(file, runs, count);
	int result = write_at(fd, head->data, head->len, 0);

	for (size_t i = 0; i < count && !result; i++)
		result = copy_run(file, &runs[i], fd);
	free(runs);
	return result;
}

void dat_file_close(struct dat_file *file)
{
	close(file->fd);
	ZSTD_freeCCtx(file->zstd);
	free(file->preamble.bytes.data);
	free(file->names.data);
	free(file->scratch.data);
	free(file->runs);
	free(file->committed);
	free(file->extents);
}
