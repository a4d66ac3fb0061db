#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A flight recorder loses events while a WRITE hangs.

# shellcheck source-path=SCRIPTDIR
. lib.sh

limit=$((2 + SLOWDOWN))

# The recorder's only buffer that is read is its watch.
events_taken() {
	busybox cat "$TRACING"/instances/xprt-trace-"${readers[$1]}"*/per_cpu/*/stats |
		awk '$1 == "read" { sum += $3 } END { print sum }'
}

# hang_and_pause NAME: stop a new recorder once it has seen a WRITE that hangs.
hang_and_pause() {
	start_reader "$1" record -o "$1.dat" --group op --buffer-size 4K --ring 4M \
		--trigger stall=${limit}s --count 1
	await_reader "$1"
	export-fs freeze
	write_file 4k 1 &
	writer=$!
	until [ "$(events_taken "$1")" -ge 2 ]; do
		busybox sleep 0.05
	done
	kill -STOP "${readers[$1]}"
}

# overflow NAME: make more events on each CPU than its buffer holds, and let the recorder go on.
overflow() {
	local cpu

	for ((cpu = 0; cpu < $(nproc); cpu++)); do
		taskset -c $cpu dd if=/mnt/other of=/dev/null bs=4k count=250 iflag=direct status=none
	done
	kill -CONT "${readers[$1]}"
	wait-for busybox grep -q 'events are being lost' "$1.err"
}

head -c 1M /dev/zero >/export/other
write_file 4k 1
busybox cat /mnt/other >/dev/null

# It still hangs after the loss.
hang_and_pause hung
overflow hung
wait-for busybox grep -q wrote hung.err
reap_reader hung
export-fs thaw
wait $writer

# Its end is among the lost events.  A later hang shows that the first one's time has passed.
hang_and_pause ended
export-fs thaw
wait $writer
overflow ended
export-fs freeze
write_file 8k 1 &
wait-for busybox grep -q wrote ended.err
reap_reader ended
export-fs thaw
wait $!
