/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The flight recorder: when to take a snapshot. Nothing reads the ring until
 * then. Triggers are found in a second, leaner trace, the watch.
 */
#ifndef RECORD_FLIGHT_RECORDER_H
#define RECORD_FLIGHT_RECORDER_H

#include "record/logs.h"
#include "timeline/timeline.h"

struct flight_recorder;

/* Starts the ring, with @ring's events. */
struct flight_recorder *flight_open(const struct record_config *config, struct source_config ring,
				    struct logs *logs, struct record_result *result,
				    struct error *err);

/* For the watch's operations. It lives as long as @flight. */
struct sink *flight_sink(struct flight_recorder *flight);

/* For the watch's steps. */
void flight_step(struct flight_recorder *flight, const struct step *step);

/* Do what is due, now that @watch has come to @now. False when no more snapshots can be taken. */
bool flight_attend(struct flight_recorder *flight, struct timeline *watch, s64 now);

/* Takes a snapshot that is pending. */
void flight_close(struct flight_recorder *flight);

#endif
