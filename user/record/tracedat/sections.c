// SPDX-License-Identifier: GPL-2.0
#include "record/tracedat/sections.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/utsname.h>

#include "record/tracedat/pages.h"
#include "util/alloc.h"
#include "util/span.h"

#define COMPRESSION_LEVEL 1

/* Every section is described by the first string. */
#define DESCRIPTIONS "xprt-trace"

#define PUT(to, type, value) put_bytes(to, &(type){ value }, sizeof(type))

u8 *blob_extend(struct blob *blob, size_t len)
{
	if (!blob->data || blob->len + len > blob->capacity) {
		blob->capacity = 2 * (blob->len + len);
		blob->data = xrealloc(blob->data, blob->capacity, 1);
	}
	blob->len += len;
	return memset(blob->data + blob->len - len, 0, len);
}

static void blob_pad(struct blob *blob, size_t alignment)
{
	blob_extend(blob, (alignment - blob->len % alignment) % alignment);
}

static void put_bytes(struct blob *to, const void *bytes, size_t len)
{
	memcpy(blob_extend(to, len), bytes, len);
}

static void put_string(struct blob *to, const char *text)
{
	put_bytes(to, text, strlen(text) + 1);
}

static void PRINTF(2, 3) put_text(struct blob *to, const char *format, ...)
{
	char text[512];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	put_bytes(to, text, strlen(text));
}

/* A length of @size bytes comes before what it measures, and is filled in afterwards. */
static size_t begin_measured(struct blob *to, size_t size)
{
	blob_extend(to, size);
	return to->len;
}

static void end_measured(struct blob *to, size_t start, size_t size)
{
	u64 len = to->len - start;
	u32 short_len = len;

	memcpy(to->data + start - size, size == sizeof(len) ? (void *)&len : &short_len, size);
}

void put_section_header(struct blob *to, enum dat_id id, bool compressed, u64 size)
{
	PUT(to, u16, id);
	PUT(to, u16, compressed ? DAT_SECTION_COMPRESSED : 0);
	PUT(to, u32, 0);
	PUT(to, u64, size);
}

static size_t begin_section(struct blob *to, enum dat_id id, bool compressed)
{
	put_section_header(to, id, compressed, 0);
	return to->len - DAT_SECTION_HEADER;
}

void end_section(struct blob *to, size_t start)
{
	end_measured(to, start + DAT_SECTION_HEADER, sizeof(u64));
}

void put_compressed(struct blob *to, ZSTD_CCtx *zstd, struct span plain)
{
	size_t bound = ZSTD_compressBound(plain.len);
	u8 *chunk = blob_extend(to, DAT_CHUNK_HEADER + bound);
	size_t packed;

	/* The checksum lets a reader see that a chunk was corrupted. */
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_checksumFlag, 1);
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
	packed = ZSTD_compress2(zstd, chunk + DAT_CHUNK_HEADER, bound, plain.ptr, plain.len);

	/* With room for the worst case, only an allocation can fail. */
	if (ZSTD_isError(packed))
		out_of_memory();
	memcpy(chunk, (u32[]){ packed, plain.len }, DAT_CHUNK_HEADER);
	to->len -= bound - packed;
}

static void put_page_layout(struct blob *to, const struct format_table *formats)
{
	int header = (int)sizeof(u64) + formats->long_size;
	size_t start;

	put_string(to, "header_page");
	start = begin_measured(to, sizeof(u64));
	put_text(to,
		 "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
		 "\tfield: local_t commit;\toffset:8;\tsize:%d;\tsigned:1;\n"
		 "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
		 "\tfield: char data;\toffset:%d;\tsize:%d;\tsigned:1;\n",
		 formats->long_size, header, PAGE_BYTES - header);
	end_measured(to, start, sizeof(u64));

	/* No reader interprets this one. */
	put_string(to, "header_event");
	start = begin_measured(to, sizeof(u64));
	put_text(to, "\ttype_len : 5 bits\n\ttime_delta : 27 bits\n");
	end_measured(to, start, sizeof(u64));
}

/* A system may be listed more than once, so each event gets an entry of its own. */
static void put_formats(struct blob *to, const struct format_table *formats)
{
	ZSTD_CCtx *zstd = ZSTD_createCCtx();
	struct blob plain = { 0 };
	u32 count = 0;

	if (!zstd)
		out_of_memory();
	PUT(&plain, u32, 0);
	for (u32 id = 0; id < formats->nr_ids; id++) {
		const struct event_type *type = formats->stored[id];

		if (!type)
			continue;
		count++;
		put_string(&plain, type->system);
		PUT(&plain, u32, 1);
		PUT(&plain, u64, type->format_len);
		put_bytes(&plain, type->format, type->format_len);
	}
	memcpy(plain.data, &count, sizeof(count));
	put_compressed(to, zstd, (struct span){ (const char *)plain.data, plain.len });
	ZSTD_freeCCtx(zstd);
	free(plain.data);
}

static void describe_host(struct preamble *preamble, const struct trace_info *info)
{
	struct utsname names = { .machine = "unknown" };
	struct trace_info by_name = { 0 };

	/* Ticks that the reader has converted to nanoseconds are stored so. */
	trace_info_set_clock(&by_name, span_of(info->clock));
	span_copy(preamble->clock, sizeof(preamble->clock),
		  span_of(info->timed && !by_name.timed ? "tsc2nsec" : info->clock));
	if (info->live)
		uname(&names);
	if (*info->host || *info->kernel)
		snprintf(preamble->uname, sizeof(preamble->uname), "Linux %s %s %s", info->host,
			 info->kernel, names.machine);
}

void preamble_build(struct preamble *preamble, const struct format_table *formats,
		    const struct trace_info *info)
{
	static const enum dat_id empty[] = { DAT_FTRACE_EVENTS, DAT_KALLSYMS, DAT_PRINTK };
	struct blob *to = &preamble->bytes;
	u64 *located = preamble->located;
	size_t strings;

	describe_host(preamble, info);
	put_text(to, DAT_MAGIC);
	put_string(to, "7");
	PUT(to, u8, HOST_IS_BIG_ENDIAN);
	PUT(to, u8, formats->long_size);
	PUT(to, u32, PAGE_BYTES);
	put_string(to, "zstd");
	put_string(to, ZSTD_versionString());
	preamble->link_offset = to->len;
	PUT(to, u64, 0);

	located[DAT_HEADER_INFO] = begin_section(to, DAT_HEADER_INFO, false);
	put_page_layout(to, formats);
	end_section(to, located[DAT_HEADER_INFO]);
	for (size_t i = 0; i < ARRAY_SIZE(empty); i++) {
		located[empty[i]] = to->len;
		put_section_header(to, empty[i], false, sizeof(u32));
		PUT(to, u32, 0);
	}
	located[DAT_EVENT_FORMATS] = begin_section(to, DAT_EVENT_FORMATS, true);
	put_formats(to, formats);
	end_section(to, located[DAT_EVENT_FORMATS]);

	strings = begin_section(to, DAT_STRINGS, false);
	put_string(to, DESCRIPTIONS);
	blob_pad(to, PAGE_BYTES);
	end_section(to, strings);
}

void put_names(struct blob *to, const struct comms *comms)
{
	size_t section = begin_section(to, DAT_CMDLINES, false);
	size_t text = begin_measured(to, sizeof(u64));

	for (size_t i = 0; i < comms->by_pid.size; i++) {
		const struct map_slot *slot = &comms->by_pid.slots[i];
		const char *name = slot->value;

		/* A name with a line break would add a line of its choosing. */
		if (name && *name && !strchr(name, '\n'))
			put_text(to, "%u %s\n", (u32)slot->key, name);
	}
	end_measured(to, text, sizeof(u64));
	end_section(to, section);
}

static size_t begin_option(struct blob *to, enum dat_id id)
{
	PUT(to, u16, id);
	return begin_measured(to, sizeof(u32));
}

static void put_option(struct blob *to, enum dat_id id, const void *data, size_t len)
{
	size_t start = begin_option(to, id);

	put_bytes(to, data, len);
	end_measured(to, start, sizeof(u32));
}

static void put_buffer_option(struct blob *to, const struct index *index, u32 buffer)
{
	size_t start = begin_option(to, DAT_BUFFER);
	u32 count = 0;

	for (size_t i = 0; i < index->nr_runs; i++)
		count += index->runs[i].buffer == buffer;
	PUT(to, u64, index->buffer_offset);
	put_string(to, buffer ? DAT_CONTINUED_BUFFER : "");
	put_string(to, index->preamble->clock);
	PUT(to, u32, PAGE_BYTES);
	PUT(to, u32, count);
	for (const struct run *run = index->runs; count; run++) {
		if (run->buffer != buffer)
			continue;
		PUT(to, u32, run->cpu);
		PUT(to, u64, run->offset);
		PUT(to, u64, run->size);
		count--;
	}
	end_measured(to, start, sizeof(u32));
}

void put_index(struct blob *to, const struct index *index)
{
	const struct preamble *preamble = index->preamble;
	char clock[sizeof(preamble->clock) + 2];
	static const char version[] = "trace-reader " VERSION;
	size_t section = begin_section(to, DAT_OPTIONS, false);
	u32 last_buffer = 0;
	u32 nr_cpus = 1;

	for (size_t i = 0; i < index->nr_runs; i++) {
		last_buffer = MAX(last_buffer, index->runs[i].buffer);
		nr_cpus = MAX(nr_cpus, index->runs[i].cpu + 1);
	}
	for (enum dat_id id = DAT_HEADER_INFO; id < DAT_CMDLINES; id++)
		put_option(to, id, &index->preamble->located[id], sizeof(u64));
	put_option(to, DAT_CMDLINES, &index->names_offset, sizeof(u64));
	put_option(to, DAT_CPUCOUNT, &nr_cpus, sizeof(u32));
	if (*preamble->clock)
		put_option(to, DAT_TRACECLOCK, clock,
			   snprintf(clock, sizeof(clock), "[%s]", preamble->clock) + 1);
	put_option(to, DAT_VERSION, version, sizeof(version));
	if (*preamble->uname)
		put_option(to, DAT_UNAME, preamble->uname, strlen(preamble->uname) + 1);

	for (u32 buffer = 0; buffer <= last_buffer; buffer++)
		put_buffer_option(to, index, buffer);
	put_option(to, DAT_OPTIONS, &(u64){ 0 }, sizeof(u64));
	end_section(to, section);
}
