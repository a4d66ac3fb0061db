// SPDX-License-Identifier: GPL-2.0
/*
 * The memory of the xprt_app events, and their start and stop.
 */
#include <linux/module.h>
#include <linux/sizes.h>

#include "app.h"
#include "call.h"

static unsigned int max_calls = 32768;
module_param(max_calls, uint, 0444);
MODULE_PARM_DESC(max_calls,
		 "Size of the tables of sleeping calls and of direct I/O (default 32768)");

bool xprt_app_active;
static bool has_name_tables, has_call_tables;

static void free_name_tables(void)
{
	xprt_app_paths_free();
	xprt_app_writers_free();
}

static void free_call_tables(void)
{
	xprt_app_calls_free();
	xprt_app_requests_free();
	xprt_app_sleeps_free();
}

void xprt_app_exit(void)
{
	free_call_tables();
	free_name_tables();
}

/* Tables are allocated when an event first needs them. They stay until unloading. */
int xprt_app_prepare_names(void)
{
	int err;

	if (has_name_tables)
		return 0;
	err = xprt_app_paths_init() ?: xprt_app_writers_init();
	if (err)
		free_name_tables();
	has_name_tables = !err;
	return err;
}

int xprt_app_prepare_calls(void)
{
	unsigned int count = clamp_t(unsigned int, max_calls, 2, SZ_4M);
	int err;

	if (has_call_tables)
		return 0;
	err = xprt_app_calls_init(count) ?: xprt_app_requests_init(count) ?:
	      xprt_app_sleeps_init();
	if (err)
		free_call_tables();
	has_call_tables = !err;
	return err;
}

bool xprt_app_is_started(void)
{
	return xprt_app_active;
}

/* Called whenever all the probes are attached. */
void xprt_app_start(void)
{
	if (xprt_app_active)
		return;
	/* After this, every CPU sees the cleared tables. */
	synchronize_rcu();
	WRITE_ONCE(xprt_app_active, true);
}

/* Called before any probe is detached: a call must not outlive the probe on sched_switch. */
void xprt_app_pause(void)
{
	WRITE_ONCE(xprt_app_active, false);
	synchronize_rcu();
}

/* Called once no probe of calls can run. That of xprt_app_open still can. */
void xprt_app_stop(void)
{
	xprt_app_calls_clear();
	xprt_app_requests_clear();
	xprt_app_paths_clear();
	xprt_app_writers_clear();
}
