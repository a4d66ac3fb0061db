// SPDX-License-Identifier: GPL-2.0
/* Merging BPF rings, with the test in the kernel's place. */
#include <linux/bpf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "source/bpf/rings.h"
#include "unit.h"

#define NR_RINGS 3
#define RING_SIZE (1UL << 16)
#define PER_POLL 100
#define NR_POLLS 300
#define MAX_DELAY 40

struct producer {
	int fd;
	u8 *memory;
	size_t page;
};

/* The kernel shows the same data twice. Here both copies are written. */
static struct producer add_producer(struct rings *rings)
{
	struct producer producer = { memfd_create("ring", 0), NULL, sysconf(_SC_PAGESIZE) };
	size_t size = 2 * producer.page + 2 * RING_SIZE;

	assert_int_equal(ftruncate(producer.fd, (off_t)size), 0);
	producer.memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, producer.fd, 0);
	assert_int_equal(rings_add(rings, producer.fd, RING_SIZE), 0);
	return producer;
}

/* Returns the record's length word. Fails if the reader has not given back enough room. */
static u32 *produce(struct producer *producer, struct xprt_bpf_head head, u32 size, u32 flags)
{
	u64 *consumed = (u64 *)producer->memory;
	u64 *produced = (u64 *)(producer->memory + producer->page);
	u8 *data = producer->memory + 2 * producer->page;
	u64 start = *produced % RING_SIZE, space = (BPF_RINGBUF_HDR_SZ + size + 7) & ~7UL;
	u8 bytes[256] = { 0 };

	assert_true(*produced + space - *consumed <= RING_SIZE);
	memcpy(bytes, &(u32){ size | flags }, sizeof(u32));
	memcpy(bytes + BPF_RINGBUF_HDR_SZ, &head, sizeof(head));
	for (u64 i = 0; i < space; i++) {
		data[(start + i) % RING_SIZE] = bytes[i];
		data[(start + i) % RING_SIZE + RING_SIZE] = bytes[i];
	}
	*produced += space;
	return (u32 *)(data + start);
}

static u32 size_for(s64 ts)
{
	return sizeof(struct xprt_bpf_head) + ts % 13 * 4;
}

static struct xprt_bpf_head record_at(s64 ts)
{
	return (struct xprt_bpf_head){ .type = XPRT_BPF_SEND, .ts = ts };
}

/* Every time occurs once. Some are swapped with an earlier one, and some are in no ring. */
TEST(records_come_in_time_order_through_many_wraps)
{
	static s64 times[NR_POLLS * PER_POLL];
	struct producer producers[NR_RINGS];
	const struct xprt_bpf_head *head;
	struct rings rings = { 0 };
	s64 expected = 0;
	u32 size;

	srand(1);
	for (size_t i = 0; i < ARRAY_SIZE(times); i++) {
		size_t other = i - rand() % (i % MAX_DELAY + 1);

		times[i] = times[other];
		times[other] = (s64)i;
	}
	for (int i = 0; i < NR_RINGS; i++)
		producers[i] = add_producer(&rings);
	for (size_t i = 0; i < ARRAY_SIZE(times);) {
		struct xprt_bpf_head record[4] = { record_at(times[i]) };

		if (rand() % 10)
			produce(&producers[rand() % NR_RINGS], *record, size_for(times[i]), 0);
		else
			rings_insert(&rings, record, size_for(times[i]));
		if (++i % PER_POLL)
			continue;
		rings_scan(&rings);
		while ((head = rings_next(&rings, (s64)i - MAX_DELAY - 1, &size))) {
			assert_int_equal(size, size_for(expected));
			assert_int_equal(head->ts, expected++);
		}
	}
	assert_int_equal(expected, ARRAY_SIZE(times) - MAX_DELAY);
	rings_clear(&rings);
}

TEST(a_record_that_is_being_written_holds_back_those_behind_it)
{
	struct rings rings = { 0 };
	struct producer producer = add_producer(&rings);
	u32 *length = produce(&producer, record_at(5), size_for(5), BPF_RINGBUF_BUSY_BIT);
	u32 size;

	produce(&producer, (struct xprt_bpf_head){ .type = XPRT_BPF_CONN_REPORT, .ts = 5 },
		size_for(5), 0);
	rings_scan(&rings);
	assert_null(rings_next(&rings, 9, &size));

	*length &= ~BPF_RINGBUF_BUSY_BIT;
	rings_scan(&rings);
	assert_int_equal(rings_next(&rings, 9, &size)->type, XPRT_BPF_CONN_REPORT);
	assert_int_equal(rings_next(&rings, 9, &size)->type, XPRT_BPF_SEND);
	rings_clear(&rings);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(records_come_in_time_order_through_many_wraps),
		cmocka_unit_test(a_record_that_is_being_written_holds_back_those_behind_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
