/* SPDX-License-Identifier: GPL-2.0 */
/* For the kinds that say what a server's thread waited for. */
#ifndef ANALYSIS_EXPLAIN_SERVER_WAIT_H
#define ANALYSIS_EXPLAIN_SERVER_WAIT_H

#include "analysis/explain/rule.h"

/* Files the slow requests that spent most of their round trip in @wait. */
void find_server_waits(const struct peer_batch *batch, enum kind kind, enum server_wait wait);

/* @what follows "nfsd waited 3 s for". The sentence is left open. */
void describe_server_wait(struct finding *f, const struct incident *inc, const char *what);

/* "train[4711]", or empty if the holder of the lock or the CPU is not known. */
struct phrase phrase_culprit(const struct incident *inc);

/* " under /export", or empty. */
struct phrase phrase_export(const struct incident *inc);

#endif
