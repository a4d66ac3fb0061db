/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The flight recorder: when to take a snapshot. Nothing reads the ring until
 * then. Triggers are found in a second, leaner trace, the watch.
 */
#ifndef CLI_RECORD_FLIGHT_H
#define CLI_RECORD_FLIGHT_H

#include "cli/record/logs.h"
#include "timeline/timeline.h"

struct flight_recorder;

/* Starts the ring, with @config's events. */
struct flight_recorder *flight_open(const struct options *options, struct source_config config,
				    struct logs *logs, struct error *err);

/* For the watch's operations. It lives as long as @flight. */
struct sink *flight_sink(struct flight_recorder *flight);

/* For the watch's steps. */
void flight_step(struct flight_recorder *flight, const struct step *step);

/* Do what is due, now that @watch has come to @now. False when no more snapshots can be taken. */
bool flight_attend(struct flight_recorder *flight, struct timeline *watch, s64 now);

/* Takes a snapshot that is pending. Returns STATUS_DONE, STATUS_FAILED or STATUS_TRIGGERED. */
int flight_close(struct flight_recorder *flight);

#endif
