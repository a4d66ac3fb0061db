// SPDX-License-Identifier: GPL-2.0
#include "record/history.h"

#include "util/alloc.h"
#include "util/units.h"

/* A quarter of the memory is for rescued events. */
#define RESCUED_SHARE 4

/* The module names a busy transport's peer once a second, so a request needs the last of those. */
#define CONNECTION_LEAD (1100 * NS_PER_MS)

/* A thread's events this soon before a request begins, such as nfs_initiate_read, belong to it. */
#define THREAD_LEAD NS_PER_MS

/* A task's events this soon after its end, such as rpc_stats_latency, belong to it too. */
#define TASK_TRAIL NS_PER_MS

/* An entry's key says whose story it is part of: a task's, a thread's, or one of these. */
#define KEY_THREAD (1ULL << 63)
#define KEY_CONNECTION_CHANGE UINT64_MAX
#define KEY_CONNECTION_SEEN (UINT64_MAX - 1)
#define KEY_LOSS (UINT64_MAX - 2)

struct history_entry {
	s64 ts;
	u64 key;
	const struct event_type *type; /* NULL for a loss, whose data is a struct stored_loss */
	s32 pid;
	u16 cpu_plus_one;
	u16 size;
	u8 data[];
};

struct stored_loss {
	s64 until;
	s64 lost;
};

/* The events of one key, between these times, belong to a request that ended at @ended. */
struct story {
	u64 key;
	s64 from;
	s64 until;
	s64 ended;
};

static u64 task_key(s64 client, s64 task)
{
	return ((u64)client << 32 ^ (u64)task) & ~KEY_THREAD;
}

static u64 thread_key(s64 pid)
{
	return KEY_THREAD | (u32)pid;
}

static size_t entry_length(size_t size)
{
	return sizeof(struct history_entry) + (size + 7) / 8 * 8;
}

/* The entry after @entry, or the first if that is NULL. NULL after the last. */
static const struct history_entry *next_entry(const struct history_block *block,
					      const struct history_entry *entry)
{
	size_t at = entry ? (const u8 *)entry - block->data + entry_length(entry->size) : 0;

	return at < block->len ? (const void *)(block->data + at) : NULL;
}

void history_init(struct history *history, size_t max_bytes, s64 ts)
{
	*history = (struct history){
		.block_size = (max_bytes - max_bytes / RESCUED_SHARE) / HISTORY_BLOCKS,
		.max_rescued = max_bytes / RESCUED_SHARE,
		.whole_from = ts,
		.overflowed_at = NONE,
	};
}

void history_free(struct history *history)
{
	for (size_t i = 0; i < HISTORY_BLOCKS; i++)
		free(history->blocks[i].data);
	free(history->rescued.data);
	map_clear(&history->stories, free);
}

static struct history_entry *new_entry(struct history *history, s64 ts, size_t length)
{
	struct history_block *block = &history->blocks[MAX(history->nr_blocks, 1) - 1];

	if (unlikely(!history->nr_blocks || block->len + length > block->size)) {
		block = &history->blocks[history->nr_blocks++];
		if (block->size < length) {
			block->size = MAX(history->block_size, length);
			block->data = xrealloc(block->data, block->size, 1);
		}
	}
	block->len += length;
	block->last_ts = ts;
	return (void *)(block->data + block->len - length);
}

/* A record that is too large for an entry is too large for a capture too, and counts as lost. */
void history_add(struct history *history, const struct event *ev)
{
	bool is_record = ev->kind == EVENT_RECORD && ev->size <= UINT16_MAX;
	struct stored_loss loss = { ev->ts, 1 };
	size_t size = is_record ? ev->size : sizeof(loss);
	struct history_entry *entry = new_entry(history, ev->ts, entry_length(size));

	if (ev->kind == EVENT_LOSS)
		loss = (struct stored_loss){ ev->until, ev->lost };
	*entry = (struct history_entry){
		.ts = ev->ts,
		.key = is_record ? thread_key(ev->pid) : KEY_LOSS,
		.type = is_record ? ev->type : NULL,
		.pid = ev->pid,
		.cpu_plus_one = ev->cpu + 1,
		.size = size,
	};
	memcpy(entry->data, is_record ? (const void *)ev->data : &loss, size);
	history->latest = entry;
}

void history_label_task(struct history *history, s64 client, s64 task)
{
	history->latest->key = task_key(client, task);
}

void history_label(struct history *history, const struct step *step)
{
	struct history_entry *entry = history->latest;

	if (!step || !entry->type)
		return;
	if (step->kind <= LAST_REQUEST_STEP)
		history_label_task(history, step->n.client, step->n.task);
	else if (step->kind == STEP_LOSS)
		entry->key = KEY_LOSS;
	else if (step->from_module && step->kind >= STEP_SEEN && step->kind <= STEP_DESTROY)
		entry->key = step->kind == STEP_SEEN ? KEY_CONNECTION_SEEN : KEY_CONNECTION_CHANGE;
}

/* Two requests with one key share a story, which then holds a little more than they need. */
static void add_story(struct history *history, struct story new)
{
	struct story *story = map_get(&history->stories, new.key);

	if (story) {
		new.from = MIN(new.from, story->from);
		new.until = MAX(new.until, story->until);
		new.ended = MAX(new.ended, story->ended);
	} else {
		story = xcalloc(1, sizeof(*story));
		map_put(&history->stories, new.key, story);
	}
	*story = new;
}

void history_note(struct history *history, const struct operation *op)
{
	const struct request *req = as_request(op);
	s64 start = path_begin(&op->path);
	s64 end = op->path.end;
	bool is_open = op->missing & MISSING_END;
	s64 last_block_from = history->nr_blocks > 1 ?
				      history->blocks[history->nr_blocks - 2].last_ts :
				      history->whole_from;

	/* Nearly all requests lie within one block, and go when it goes. */
	if (likely(!is_open && start > last_block_from))
		return;

	/* An open request outlasts all that is here now. It is noted again for the next drop. */
	if (is_open && history->nr_blocks)
		end = MAX(end, history->blocks[history->nr_blocks - 1].last_ts);
	end += is_open;
	if (req && req->side == SIDE_CLIENT) {
		end += is_open ? 0 : TASK_TRAIL;
		add_story(history,
			  (struct story){ task_key(req->client, req->task), start, end, end });
		add_story(history,
			  (struct story){ thread_key(req->pid), start - THREAD_LEAD, start, end });
	} else if (req) {
		add_story(history, (struct story){ thread_key(req->pid), start, end, end });
	} else if (as_call(op) && is_open && path_phase(&op->path) != PHASE_RPC) {
		add_story(history,
			  (struct story){ thread_key(as_call(op)->thread), start, end, end });
	}
}

/* Forget the stories that ended before @cut. Returns when the oldest of the rest began. */
static s64 end_stories(struct history *history, s64 cut)
{
	struct map old = history->stories;
	struct story *story;
	s64 oldest = cut;

	history->stories = (struct map){ 0 };
	for (size_t pos = 0; (story = map_next(&old, &pos));) {
		if (story->ended < cut) {
			free(story);
			continue;
		}
		map_put(&history->stories, story->key, story);
		oldest = MIN(oldest, story->from);
	}
	map_clear(&old, NULL);
	return oldest;
}

/* The module reports a loss in a record of its own. */
static s64 loss_end(const struct history_entry *entry)
{
	return entry->type ? entry->ts : ((const struct stored_loss *)entry->data)->until;
}

static bool is_needed(const struct history *history, const struct history_entry *entry, s64 oldest)
{
	const struct story *story;

	if (entry->key == KEY_LOSS)
		return loss_end(entry) >= oldest;
	if (entry->key > KEY_LOSS)
		return entry->ts >= oldest - CONNECTION_LEAD;
	story = map_get(&history->stories, entry->key);
	return story && entry->ts >= story->from && entry->ts <= story->until;
}

/* Append @from's needed entries to the rescued ones. @from may be an earlier state of those. */
static void rescue(struct history *history, const struct history_block *from, s64 oldest)
{
	struct history_block *to = &history->rescued;

	for (size_t at = 0, length; at < from->len; at += length) {
		const struct history_entry *entry = (const void *)(from->data + at);

		length = entry_length(entry->size);
		if (!is_needed(history, entry, oldest))
			continue;
		if (to->len + length > history->max_rescued) {
			history->overflowed_at = entry->ts;
			continue;
		}
		if (!to->data)
			to->data = xrealloc(NULL, history->max_rescued, 1);
		memmove(to->data + to->len, entry, length);
		to->len += length;
	}
}

/* Returns the start of the oldest request that is rescued, or else @cut. */
static s64 drop_blocks(struct history *history, size_t count, s64 cut)
{
	struct history_block earlier = history->rescued;
	s64 oldest = end_stories(history, cut);

	if (history->overflowed_at < oldest)
		history->overflowed_at = NONE;
	history->rescued.len = 0;
	rescue(history, &earlier, oldest);
	while (count--) {
		struct history_block block = history->blocks[0];

		rescue(history, &block, oldest);
		memmove(history->blocks, history->blocks + 1,
			sizeof(history->blocks) - sizeof(block));
		block.len = 0;
		history->blocks[HISTORY_BLOCKS - 1] = block;
		history->nr_blocks--;
	}
	history->whole_from = cut;
	return oldest;
}

void history_drop_oldest(struct history *history)
{
	drop_blocks(history, 1, history->blocks[0].last_ts);
}

void history_drop_all(struct history *history, s64 now)
{
	struct history_block *rescued = &history->rescued;
	s64 oldest = drop_blocks(history, history->nr_blocks, now + 1);
	size_t skip = 0;

	/* The next snapshot must not report a reconnect again, unless a request waited through it.
	 */
	for (const struct history_entry *entry = NULL; (entry = next_entry(rescued, entry));)
		if (entry->key == KEY_CONNECTION_CHANGE && entry->ts < oldest)
			skip = (const u8 *)entry - rescued->data + entry_length(entry->size);
	rescued->len -= skip;
	if (skip)
		memmove(rescued->data, rescued->data + skip, rescued->len);
}

s64 history_start(const struct history *history)
{
	const struct history_entry *first = (const void *)history->rescued.data;

	return history->rescued.len ? MIN(first->ts, history->whole_from) : history->whole_from;
}

static void write_block(const struct history_block *block, struct capture *capture)
{
	for (const struct history_entry *entry = NULL; (entry = next_entry(block, entry));) {
		const struct stored_loss *loss = (const void *)entry->data;

		capture_add(capture, &(struct event){
					     .kind = entry->type ? EVENT_RECORD : EVENT_LOSS,
					     .cpu = entry->cpu_plus_one - 1,
					     .ts = entry->ts,
					     .type = entry->type,
					     .data = entry->data,
					     .size = entry->size,
					     .pid = entry->pid,
					     .until = entry->type ? 0 : loss->until,
					     .lost = entry->type ? 0 : loss->lost,
				     });
	}
}

void history_write(const struct history *history, struct capture *capture)
{
	struct event loss = { .kind = EVENT_LOSS, .cpu = -1, .lost = NONE };

	if (history->rescued.len)
		capture_note(capture,
			     "up to %s, there are only the events of connections, and of requests "
			     "that were still open then",
			     TIMESTAMP(history->whole_from));
	write_block(&history->rescued, capture);
	loss.ts = loss.until = history->whole_from;
	if (history->overflowed_at != NONE)
		capture_add(capture, &loss);
	for (size_t i = 0; i < history->nr_blocks; i++)
		write_block(&history->blocks[i], capture);
}
