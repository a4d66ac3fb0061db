#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Freeze the export under two WRITEs, while stats writes intervals and metrics.

. lib.sh

write_file 4k 1
date -u +%s >started
start_reader table stats --interval 1s --by file --format json
start_reader gauges stats --interval 1s --by proc,mount --format prometheus -o /tmp/live.prom
await_reader table gauges

export-fs freeze
for name in one two; do
	dd if=/dev/zero of=/mnt/data bs=4k count=1 oflag=direct conv=notrunc status=none &
	echo $! >$name.pid
done
wait-for busybox grep -Eqs '^xprt_trace_oldest_request_age_seconds.* [3-9]\.' /tmp/live.prom
cp /tmp/live.prom frozen.prom
export-fs thaw
wait "$(<one.pid)" "$(<two.pid)"
wait-for sh -c '! busybox grep -Eq "^xprt_trace_requests_in_flight.* [1-9]" /tmp/live.prom'
cp /tmp/live.prom thawed.prom
stop_reader table
stop_reader gauges
date -u +%s >ended
busybox stat -c %i /mnt/data >inode
