#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Flight recorders wrap their ring, or lose events, while a WRITE hangs.

# shellcheck source-path=SCRIPTDIR
. lib.sh

limit=$((2 + SLOWDOWN))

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

# Make more events on each CPU than a small buffer or ring holds.
flood() {
	local cpu

	for ((cpu = 0; cpu < $(nproc); cpu++)); do
		taskset -c $cpu dd if=/mnt/other of=/dev/null bs=4k count=100 iflag=direct status=none
	done
}

# overflow NAME: flood the stopped recorder's buffers, and let it go on.
overflow() {
	flood
	kill -CONT "${readers[$1]}"
	wait-for busybox grep -q 'events are being lost' "$1.err"
}

# list_tasks NAME: wait until the kernel has a WRITE, and leave its list in NAME.tasks.
list_tasks() {
	wait-for sh -c "busybox cat /sys/kernel/debug/sunrpc/rpc_clnt/*/tasks >$1.tasks;
			busybox grep -q 'WRITE.*xprt_pending' $1.tasks"
}

size_file() {
	echo "$TRACING/instances/xprt-trace-${readers[$1]}/buffer_total_size_kb"
}

# grow NAME: a buffer grows if one poll finds it well filled, so fill it between two polls.
grow() {
	kill -STOP "${readers[$1]}"
	flood
	kill -CONT "${readers[$1]}"
	wait-for busybox grep -qvxFf "$1.kb" "$(size_file "$1")"
}

head -c 1M /dev/zero >/export/other
write_file 4k 1
busybox cat /mnt/other >/dev/null

# The rings wrap many times while the WRITE hangs.
small=(--ring 48K --buffer-size 4M --count 1)
start_reader stall record -o stall.dat "${small[@]}"
start_reader stock record -o stock.dat "${small[@]}" --group rpc,rdma
start_reader slow record -o slow.dat "${small[@]}" --trigger slow=${limit}s
start_reader bpf record -o bpf.dat "${small[@]}" --trigger slow=${limit}s --source bpf
start_reader sized record -o sized.dat --ring 256K
await_reader stall stock slow bpf sized
busybox cat "$(size_file sized)" >sized.kb
export-fs freeze
SECONDS=0
write_file 4k 1 &
writer=$!
list_tasks busy
grow sized
until flood && [ $SECONDS -gt $limit ]; do :; done
busybox cat "$(size_file sized)" >>sized.kb
stop_reader sized
kill -USR2 "${readers[stall]}" "${readers[stock]}"
reap_reader stall
reap_reader stock
export-fs thaw
wait $writer
reap_reader slow
reap_reader bpf

# It still hangs after the loss.
hang_and_pause hung
list_tasks hung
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
list_tasks ended
wait-for busybox grep -q wrote ended.err
reap_reader ended
export-fs thaw
wait $!
