#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Put each module of build-module-replacements in place of the kernel's own.

# shellcheck source=tests/guest/scenarios/module-lib.sh
. module-lib.sh

EVENTS=('xprt_op:*' 'xprt_conn:*' 'xprt_probe:*')

insert() {
	busybox insmod "$(command -v "$1.ko")"
}

replace_rpcrdma() {
	nfs-server stop
	remove_module rpcrdma
	insert "rpcrdma-$1"
	[ "$1" = stub ] || nfs-server start
}

# inspect NAME: save which events can be enabled afresh, the status and the kprobes.
inspect() {
	local instance=$TRACING/instances/inspect event

	mkdir "$instance"
	for event in xprt_op_free xprt_op_close; do
		echo "$event: $( (echo $event >>"$instance/set_event" && echo enabled) 2>&1 || true)"
	done >"$1.enabling"
	save_status "$1"
	busybox cat "$KPROBES" >"$1.kprobes"
	rmdir "$instance"
}

# watch NAME COMMAND...: what the reader makes of the command by default.
watch() {
	trace-reader record -o "/tmp/$1.dat" -- bash -c ". module-lib.sh; ${*:2}" 2>"$1.err"
	trace-reader --format json "/tmp/$1.dat" >"$1.json"
}

untraced_rpcrdma() {
	replace_rpcrdma untraced
	load-module
	enable_events "${EVENTS[@]}"
	inspect untraced
	call_and_save untraced-before rdma

	replace_rpcrdma untraced
	: >"$TRACING/trace"
	call_and_save untraced-after rdma

	nfs-mount 3 rdma
	nfs-server stop
	await 'xprt_op_close: .*:20049$'
	nfs-server start
	unmount_and_wait 20049
	save untraced-restart
	unload
}

stub_rpcrdma() {
	replace_rpcrdma stub
	load-module
	enable_events "${EVENTS[@]}"
	inspect stub
	rpc.nfsd 2
	call_and_save stub tcp
}

# These two come while the events are enabled.
unfit_rpcrdma() {
	replace_rpcrdma renamed
	await xprt_probe_loss
	inspect renamed
	watch renamed exercise call rdma
	save renamed

	replace_rpcrdma shifted
	: >"$TRACING/trace"
	call_and_save shifted-rpcrdma rdma
	wait-for sh -c "! busybox grep -q rpcrdma $KPROBES"
	inspect shifted-rpcrdma
	nfs-server stop
	remove_module rpcrdma
	modprobe rpcrdma
	inspect restored
}

# The answer comes from a script, because nfsd does not load on this sunrpc.
call_shifted() {
	busybox nc -l -p 4001 -e module-server.sh reject &
	wait-for sh -c "ss -Hltn sport = 4001 | grep -q ."
	busybox insmod "$(command -v rpc_exercise-shifted.ko)" action=call port=4001 \
		"address=$SERVER"
	busybox rmmod rpc_exercise
	wait $!
}
export -f call_shifted

shifted_sunrpc() {
	remove_nfs
	remove_module rpcrdma
	remove_module sunrpc
	: >"$TRACING/trace"
	insert sunrpc-disguised
	enable_events rpc_task_end
	call_shifted
	wait-for sh -c "[ \$(busybox grep -c xprt_probe_loss $TRACING/trace) -ge 2 ]"
	inspect disguised
	save disguised
	unload

	remove_module sunrpc
	insert sunrpc-shifted
	load-module
	inspect shifted-sunrpc
	watch shifted-sunrpc call_shifted
	trace-reader doctor >doctor.out || true
}

untraced_rpcrdma
stub_rpcrdma
unfit_rpcrdma
shifted_sunrpc
