// SPDX-License-Identifier: GPL-2.0
#include "source/perf/buffer.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "util/alloc.h"

/* The kernel's largest tracepoint record, with its sample's fields and a LOST record. */
#define LARGEST_WRITE (8192 + 128)

struct perf_event_attr perf_buffer_attr(void)
{
	/* Without PERF_SAMPLE_PERIOD, an event that adds N to its count gives N samples. */
	return (struct perf_event_attr){
		.type = PERF_TYPE_TRACEPOINT,
		.size = PERF_ATTR_SIZE_VER3,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD |
			       PERF_SAMPLE_RAW,
		.disabled = 1,
		.sample_id_all = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
}

static int open_event(const struct perf_buffer *buffer, struct perf_event_attr attr)
{
	attr.read_format = buffer->counts_losses ? PERF_READ_LOST : 0;
	return (int)syscall(SYS_perf_event_open, &attr, -1, buffer->cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static int open_failed(const char *what, struct error *err)
{
	if (errno == EACCES || errno == EPERM)
		return fail(err, "perf: permission denied for %s; %s", what,
			    geteuid() ?
				    "tracing needs root: run sudo trace-reader" :
				    "it needs CAP_PERFMON, or run: trace-reader --source ftrace");
	if (errno == EMFILE)
		return fail(err,
			    "perf: too many open files, as it takes one for each event and CPU; "
			    "run as root: ulimit -n 1048576");
	if (errno == ENOSYS)
		return fail(err, "perf: this kernel lacks it; run: trace-reader --source ftrace");
	return fail(err, "perf: cannot open %s: %s; run: trace-reader --source ftrace", what,
		    strerror(errno));
}

static int map_ring(struct perf_buffer *buffer, struct error *err)
{
	size_t page = sysconf(_SC_PAGESIZE);
	void *map = mmap(NULL, page + buffer->size, PROT_READ | PROT_WRITE, MAP_SHARED,
			 buffer->fds[0], 0);

	if (map == MAP_FAILED && errno == EPERM)
		return fail(err,
			    "perf: %zu KiB a CPU is more than may be locked in memory; lower "
			    "--buffer-size, or run: sudo sysctl kernel.perf_event_mlock_kb=%zu",
			    buffer->size >> 10, (page + buffer->size) >> 10);
	if (map == MAP_FAILED)
		return fail(err, "perf: cannot have %zu KiB a CPU: %s; lower --buffer-size",
			    buffer->size >> 10, strerror(errno));
	buffer->control = map;
	buffer->data = (u8 *)map + page;
	return 0;
}

int perf_buffer_open(struct perf_buffer *buffer, s32 cpu, size_t size, struct error *err)
{
	struct perf_event_attr attr = perf_buffer_attr();
	int fd;

	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_DUMMY;
	attr.comm = 1;
	attr.task = 1;

	/* Nothing waits on the ring, so it should wake as seldom as can be. */
	attr.watermark = 1;
	attr.wakeup_watermark = MIN(size, UINT32_MAX);

	*buffer = (struct perf_buffer){ .cpu = cpu, .size = size, .counts_losses = true };
	fd = open_event(buffer, attr);
	if (fd < 0 && errno == EINVAL) {
		buffer->counts_losses = false;
		fd = open_event(buffer, attr);
	}
	if (fd < 0)
		return errno == ENODEV ? 1 : open_failed("a ring buffer", err);
	*APPEND(buffer->fds, buffer->nr_fds) = fd;
	return map_ring(buffer, err);
}

static int open_tracepoint(const struct perf_buffer *buffer, const struct event_type *type,
			   struct error *err)
{
	struct perf_event_attr attr = perf_buffer_attr();
	int fd;

	attr.config = type->id;
	fd = open_event(buffer, attr);
	return fd < 0 ? open_failed(type->name, err) : fd;
}

int perf_buffer_add(struct perf_buffer *buffer, const struct event_type *type, struct error *err)
{
	int fd = open_tracepoint(buffer, type, err);

	if (fd < 0)
		return -1;
	*APPEND(buffer->fds, buffer->nr_fds) = fd;
	if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, buffer->fds[0]))
		return open_failed(type->name, err);
	return 0;
}

int perf_buffer_renew(struct perf_buffer *buffer, const struct event_type *type, struct error *err)
{
	int fd = open_tracepoint(buffer, type, err);

	if (fd < 0)
		return -1;
	close(fd);
	return 0;
}

void perf_buffer_close(struct perf_buffer *buffer)
{
	if (buffer->control)
		munmap(buffer->control, buffer->data + buffer->size - (u8 *)buffer->control);
	while (buffer->nr_fds)
		close(buffer->fds[--buffer->nr_fds]);
	free(buffer->fds);
	*buffer = (struct perf_buffer){ 0 };
}

void perf_buffer_begin(struct perf_buffer *buffer)
{
	buffer->head = __atomic_load_n(&buffer->control->data_head, __ATOMIC_ACQUIRE);
}

bool perf_buffer_next(struct perf_buffer *buffer, u8 *scratch, struct perf_record *rec)
{
	size_t start = buffer->tail & (buffer->size - 1);
	size_t before_end;

	if (buffer->tail == buffer->head)
		return false;

	/* Records are multiples of 8 bytes long, so a header never wraps. */
	*rec = perf_record_at(buffer->data + start, false);
	before_end = buffer->size - start - PERF_HEADER_SIZE;
	if (unlikely(rec->len > before_end)) {
		memcpy(scratch, rec->body, before_end);
		memcpy(scratch + before_end, buffer->data, rec->len - before_end);
		rec->body = scratch;
	}
	buffer->tail += PERF_HEADER_SIZE + rec->len;
	return true;
}

bool perf_buffer_end(struct perf_buffer *buffer)
{
	u64 old_tail = buffer->control->data_tail;

	/* The kernel wrote against the old tail until this store, so look at the head after it. */
	__atomic_store_n(&buffer->control->data_tail, buffer->tail, __ATOMIC_SEQ_CST);
	return __atomic_load_n(&buffer->control->data_head, __ATOMIC_SEQ_CST) - old_tail +
		       LARGEST_WRITE >=
	       buffer->size;
}

s64 perf_buffer_lost(const struct perf_buffer *buffer)
{
	s64 sum = 0;

	for (size_t i = 0; i < buffer->nr_fds; i++) {
		struct {
			u64 value;
			u64 lost;
		} counters;

		if (read(buffer->fds[i], &counters, sizeof(counters)) != sizeof(counters))
			return NONE;
		sum += (s64)counters.lost;
	}
	return sum;
}
