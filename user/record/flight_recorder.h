/* SPDX-License-Identifier: GPL-2.0 */
/* The flight recorder: keeps a live trace's newest events, and decides when to take a snapshot. */
#ifndef RECORD_FLIGHT_RECORDER_H
#define RECORD_FLIGHT_RECORDER_H

#include "engine/sieve.h"
#include "record/logs.h"

struct flight_recorder;

/* Give the kernel's buffers their share of @config->ring_bytes. */
void flight_size_buffers(const struct record_config *config, struct source_config *source);

/* @reading has its source. NULL if old snapshots leave no room, which @result then says. */
struct flight_recorder *flight_open(const struct record_config *config, struct reading *reading,
				    struct sieve *sieve, struct logs *logs,
				    struct record_result *result);

/* For the trace's operations. It lives as long as @flight. */
struct sink *flight_sink(struct flight_recorder *flight);

/* Keep @ev, and if @is_decoded pass it on to the timelines. */
void flight_take(struct flight_recorder *flight, const struct event *ev, bool is_decoded);

/* Do what is due when the source is quiet. False when no more snapshots can be taken. */
bool flight_attend(struct flight_recorder *flight);

/* The trace has ended, and its source is still open: take a snapshot that is pending. */
void flight_finish(struct flight_recorder *flight);
void flight_close(struct flight_recorder *flight);

#endif
