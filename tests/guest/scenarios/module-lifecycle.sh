#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# module-lifecycle.sh [ROUNDS]: load, enable, disable and unload the module and
# the ones it watches, in many orders.  Needs a server in a second guest, so
# that this one's sunrpc can go.

# shellcheck source=tests/guest/scenarios/module-lib.sh
. module-lib.sh

ROUNDS=${1:-100}

load_order() {
	remove_nfs
	remove_module rpcrdma
	remove_module sunrpc
	load allow_inject=1
	enable_events 'xprt_op:*' 'xprt_conn:*'
	(echo 0 >$INJECT) 2>without_sunrpc.error || true
	busybox cat "$KPROBES" >without_sunrpc.kprobes

	for pass in first reloaded; do
		modprobe sunrpc
		call_and_save "$pass-tcp" tcp
		modprobe rpcrdma
		call_and_save "$pass-rdma" rdma
		remove_module rpcrdma
		remove_module sunrpc
	done
	unload

	modprobe rpcrdma
	load
	enable_events 'xprt_op:*' 'xprt_conn:*'
	call_and_save last-tcp tcp
	call_and_save last-rdma rdma
	ls /sys/kernel/debug >debugfs.list
	unload
}

# With room for one transport, a second has only its requests recorded.
small_table() {
	load max_transports=1
	enable_events 'xprt_op:*' 'xprt_conn:*'
	ping_mount /tcp
	ping_mount /mnt
	save small_table
	dmesg | grep xprt_trace: >small_table.log
	unload
	: >"$TRACING/trace"
}

# The peer vanishes, so the device runs out of retries.
completion_error() {
	load
	enable_events 'xprt_op:*' 'xprt_conn:*' xprtrdma_wc_send xprtrdma_wc_receive
	netem loss 100%
	ping_mount /mnt &
	await 'xprt_op_close: .*:20049$'
	netem off
	wait $!
	save completion_error
	: >"$TRACING/set_event"
	unload
}

# start_io DIRECTORY: write until stop_io, and count the writes.  Only built-in
# commands are used, because starting programs would take most of the CPU.
start_io() {
	local name=io${1//\//-}

	: >"/tmp/$name"
	while [ -e "/tmp/$name" ]; do
		printf %8192s "" 1<>"$1/$name"
		echo "$1" >>/tmp/writes
		read -r -t 0.15 <>/tmp/silence || true
	done &
	io_pid[$1]=$!
}

stop_io() {
	busybox rm "/tmp/io${1//\//-}"
	wait "${io_pid[$1]}"
}

reload_rpcrdma() {
	stop_io /mnt
	busybox umount /mnt
	remove_module rpcrdma
	modprobe rpcrdma
	nfs-mount 3 rdma
	start_io /mnt
	echo "$1" >>reloads.log
}

# Which events, in which instance, whether they are disabled before the module
# goes, and where rpcrdma is reloaded all vary with the round.
round() {
	local sets=('xprt_op:*' xprt_op_free 'xprt_conn:*' xprt_op_send xprt_op_reply
		xprt_op_begin xprt_op_allocate)
	local events=${sets[$1 % 7]} period=$((ROUNDS / 4))
	local reload=$(($1 % period ? -1 : $1 / period % 4))

	((reload != 0)) || reload_rpcrdma unloaded
	load
	((reload != 1)) || reload_rpcrdma loaded
	((reload < 0)) || events='xprt_op:*'
	enable_events "$events"
	(($1 % 3)) || enable_events -i second "$events"
	((reload != 2)) || reload_rpcrdma enabled
	wait_for_record
	(($1 % 2)) || : >"$TRACING/set_event"
	((reload != 3)) || reload_rpcrdma disabled
	(($1 % 8)) || enable_events "$events"
	unload
}

# Reading the pipe blocks until there is something in it.
wait_for_record() {
	local line

	read -r -t 60 line <"$TRACING/trace_pipe"
	echo "$line" >>/tmp/first_records
}

churn() {
	local -A io_pid
	local n

	mkdir "$TRACING/instances/second"
	mkfifo /tmp/silence
	start_io /mnt
	start_io /tcp
	for ((n = 1; n <= ROUNDS; n++)); do
		round $n
	done
	stop_io /mnt
	stop_io /tcp
	cp /tmp/writes /tmp/first_records .
	busybox cat "$KPROBES" >after_churn.kprobes
}

load_order
nfs-mount 3 tcp '' /tcp
nfs-mount 3 rdma
small_table
completion_error
dmesg -c >/dev/null
churn
dmesg >churn.log
