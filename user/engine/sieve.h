/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keeps quick requests that nobody asks about from the timelines, which cost as much as tracing.
 *
 * Events wait here in batches. A request whose xprt_op events all lie in one batch, and
 * which succeeded quickly at its first attempt, is only counted. All else is passed on, in order.
 */
#ifndef ENGINE_SIEVE_H
#define ENGINE_SIEVE_H

#include "analysis/traffic.h"
#include "source/event.h"

struct sieve;

struct sieve_config {
	s64 quick_ns; /* a request that takes this long is passed on */
	struct traffic *traffic; /* for those that are not */
	void (*pass)(void *context, const struct event *ev);
	void *context;
};

struct sieve *sieve_create(const struct sieve_config *config);
void sieve_destroy(struct sieve *sieve);

/*
 * An event that is no record ends the batch. True, with the ids
 * in *@client and *@task, if @ev names a request's task.
 */
bool sieve_add(struct sieve *sieve, const struct event *ev, s64 *client, s64 *task);

/* End the batch. */
void sieve_flush(struct sieve *sieve);

#endif
