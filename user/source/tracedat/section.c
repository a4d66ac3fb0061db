// SPDX-License-Identifier: GPL-2.0
/* Reads parts of the file into memory, and unpacks them. */
#include "source/tracedat/dat.h"
#include "util/alloc.h"

struct cursor dat_load(struct dat *dat, u64 offset, u64 size, void **memory)
{
	return input_load(&dat->in, offset, MIN(size, DAT_MAX_SECTION), dat->formats.swap, memory);
}

u64 dat_number_at(struct dat *dat, u64 offset, size_t size)
{
	u8 bytes[sizeof(u64)];

	if (input_read_at(&dat->in, bytes, size, offset) < size)
		return 0;
	return load_unsigned(bytes, size, dat->formats.swap);
}

bool dat_section_at(struct dat *dat, u64 offset, struct dat_section *section)
{
	u8 header[DAT_SECTION_HEADER];
	struct cursor cur = { header, 0, dat->formats.swap, false };
	u16 flags;

	cur.left = input_read_at(&dat->in, header, sizeof(header), offset);
	section->id = cursor_number(&cur, 2);
	flags = cursor_number(&cur, 2);
	cursor_number(&cur, 4); /* its description */
	section->size = cursor_number(&cur, 8);
	section->offset = offset + sizeof(header);
	section->compressed = flags & DAT_SECTION_COMPRESSED;
	return !cur.overrun && section->size <= TIME_MAX;
}

static struct cursor unpack_section(struct dat *dat, struct cursor cur, u64 offset, void **memory)
{
	u32 packed_size = cursor_number(&cur, 4);
	u32 size = cursor_number(&cur, 4);
	struct span packed = cursor_bytes(&cur, packed_size);
	void *plain = NULL;

	if (size > DAT_MAX_SECTION) {
		source_damaged(&dat->source, offset,
			       "a section unpacks to %u bytes; the limit is %u", size,
			       DAT_MAX_SECTION);
		cur.overrun = true;
	} else if (!cur.overrun) {
		plain = xrealloc(NULL, size, 1);
		cur.overrun = !decompress_frame(&dat->decompressor, packed, plain, size);
	}
	if (cur.overrun)
		source_damaged(&dat->source, offset, "a compressed section cannot be unpacked");
	free(*memory);
	*memory = plain;
	cur.pos = plain;
	cur.left = cur.overrun ? 0 : size;
	return cur;
}

struct cursor dat_load_section(struct dat *dat, u64 offset, enum dat_id id, void **memory)
{
	struct dat_section section;
	struct cursor cur;

	*memory = NULL;
	if (!dat_section_at(dat, offset, &section) || section.id != id)
		return (struct cursor){ .overrun = true };
	cur = dat_load(dat, section.offset, section.size, memory);
	return section.compressed ? unpack_section(dat, cur, offset, memory) : cur;
}
