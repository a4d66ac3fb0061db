#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# soak.sh SECONDS: do all at once that can happen to the module.  Each actor
# repeats its step until the time is up, and adds a line to "done" only for what
# it has seen succeed.  Needs a server in a second guest.
#
# The module may go at any moment, and its events with it.  So most steps can
# fail, and what they say about it is dropped.  Starting a program is slow on a
# debug kernel, so the shell's own commands are used where they will do.

# shellcheck source=tests/guest/scenarios/module-lib.sh
. module-lib.sh

INSTANCE=$TRACING/instances/soak
EVENT_SETS=('xprt_op:* xprt_app:*' xprt_op_free 'xprt_app:*' 'xprt_conn:*' xprt_op_reply
	xprt_conn_state 'xprt_op_begin xprt_op_send')
RECORD=': xprt_(op|conn|app)_[a-z_]+: +[a-z]+_id='

did() {
	echo "$1" >>/work/done
}

# Up to that many seconds, so that the actors do not fall into step.
pause() {
	read -r -t "$((RANDOM % $1)).$((RANDOM % 9 + 1))" <>/tmp/silence || true
}

# repeat FLAG STEP...: run STEP, with $round set, for as long as /tmp/FLAG exists.
repeat() {
	local round

	for ((round = 0; ; round++)); do
		[ -e "/tmp/$1" ] || break
		"${@:2}"
	done
}

# Whatever pins the module waits while it is to be unloaded.
let_module_go() {
	while [ -e /tmp/unloading ]; do
		pause 1
	done
}

# move_data PROTO: whatever else happens, what is written must be read back.
move_data() {
	busybox dd if=/tmp/pattern of="/$1/$1" bs=8k oflag=direct status=none
	busybox dd if="/$1/$1" bs=16k iflag=direct status=none | busybox cmp - /tmp/pattern
	did "io-$1"
	echo >"/tmp/moved-$1"
	pause 1
}

# await_record DIRECTORY PATTERN: soon, unless the module has gone meanwhile.
await_record() {
	local try text

	for ((try = 0; try < 30; try++)); do
		pause 2
		read -r -N 16384 text <"$1/trace" || true
		[[ ! $text =~ $2 ]] || return 0
	done
	return 1
}

toggle_in_instance() {
	busybox mkdir "$INSTANCE"
	if echo "${EVENT_SETS[round % 7]}" 2>/dev/null >"$INSTANCE/set_event" &&
		await_record "$INSTANCE" "$RECORD"; then
		did instance-events
	fi
	# Every other instance goes with its events enabled.
	((round % 2)) || : >"$INSTANCE/set_event"
	wait-for busybox rmdir "$INSTANCE" 2>/dev/null
	pause 4
}

toggle_at_top() {
	if echo "${EVENT_SETS[round % 4]}" 2>/dev/null >"$TRACING/set_event"; then
		did ftrace-events
	fi
	pause 10
	: >"$TRACING/set_event"
	pause 10
}

# One event from a tracepoint and one from a kprobe: each waits its turn for
# event_mutex, and on a debug kernel whole groups do not start in time.
toggle_from_perf() {
	let_module_go
	: >/tmp/perf.out
	trace-reader events --source perf --event 'xprt_op_[bf]*' --buffer-size 64K \
		>/tmp/perf.out 2>perf.err &
	while [ -e /tmp/running ] && kill -0 $! 2>/dev/null; do
		pause 2
		if [[ $(</tmp/perf.out) = *xprt_op_* ]]; then
			did perf-events
			echo >/tmp/perf-seen
			break
		fi
	done
	kill $! 2>/dev/null || true
	wait $! || true
	pause 20
}

# The module's own functions leave the filter with it.
switch_tracer() {
	local tracers=(function function_graph) dir=$TRACING
	local tracer=${tracers[round % 2]}

	echo 'xprt_trace_conn_*' 2>/dev/null >>"$dir/set_ftrace_filter" || true
	echo "$tracer" >"$dir/current_tracer"
	! await_record "$dir" 'xprt_release' || did "$tracer"
	echo $BASHPID >"$dir/set_ftrace_pid"
	[ -z "$(<"$dir/set_ftrace_pid")" ] || did ftrace-pid
	pause 3
	: >"$dir/set_ftrace_pid"
	echo nop >"$dir/current_tracer"
	pause 8
}

# Such a command enables and disables its event from within ftrace's own locks.
toggle_by_command() {
	local command=xprt_reserve:enable_event:xprt_op:xprt_op_reply

	let_module_go
	if echo "$command" 2>/dev/null >>"$TRACING/set_ftrace_filter"; then
		pause 3
		echo "!$command" >>"$TRACING/set_ftrace_filter"
		did ftrace-command
	fi
	pause 20
}

# A trigger may be put only on an event that is off: see docs/reference/events.md.
toggle_by_trigger() {
	local event=$TRACING/instances/histogram/events/xprt_op/xprt_op_free

	let_module_go
	if echo 'hist:keys=proc' 2>/dev/null >"$event/trigger"; then
		pause 20
		[[ $(<"$event/hist") != *proc:*hitcount* ]] || did trigger
		echo '!hist:keys=proc' >>"$event/trigger"
	fi
	pause 40
}

# inject PROTO PORT PAUSE: the write returns only if the injection has fired.
inject() {
	local id

	until id=$(transport_of "$2" 2>/dev/null) && echo "$id" 2>/dev/null >$INJECT; do
		[ -e /tmp/running ] || return 0
		pause 3
		let_module_go
	done
	did "inject-$1"
	pause "$3"
	let_module_go
}

# On a slow kernel, perf would never get going between two reloads.
reload_module() {
	while [ -e /tmp/running ] && [ ! -s /tmp/perf-seen ]; do
		pause 10
	done
	: >/tmp/perf-seen
	: >/tmp/unloading
	wait-for -t 180 busybox rmmod xprt_trace 2>/dev/null
	load-module allow_inject=1 inject_timeout_ms=30000
	busybox rm /tmp/unloading
	did reload-xprt_trace
	pause 30
}

# await_io PROTO PID: wait until that process has made one more transfer.
await_io() {
	: >"/tmp/moved-$1"
	until [ -s "/tmp/moved-$1" ]; do
		kill -0 "$2"
		pause 2
	done
}

# A mount's life, from the loading of rpcrdma to its removal.
cycle_rdma() {
	local versions=(3 4.2) mover

	nfs-mount "${versions[round % 2]}" rdma '' /rdma
	: >/tmp/mounted
	repeat mounted move_data rdma &
	mover=$!
	await_io rdma $mover
	inject rdma 20049 20
	await_io rdma $mover

	rdma-device remove
	pause 3
	rdma-device add
	await_io rdma $mover
	did device-removal
	pause 30

	busybox rm /tmp/mounted
	wait $mover
	busybox umount /rdma
	wait-for busybox rmmod rpcrdma 2>/dev/null
	modprobe rpcrdma
	did reload-rpcrdma
}

actors=()
start() {
	repeat running "$@" &
	actors+=($!)
}

mkfifo /tmp/silence
head -c 16k /dev/urandom >/tmp/pattern
mkdir "$TRACING/instances/histogram"
# These carry kprobes.  With an empty filter the guest would do nothing but trace.
echo xprt_release xprt_complete_rqst xprt_free >"$TRACING/set_ftrace_filter"
echo 128 >"$TRACING/buffer_size_kb"
# The server's only transports are those of its callbacks.
on-server sh -c "load-module && echo 'xprt_op:* xprt_conn:* xprt_wait:*' >$TRACING/set_event"
load-module allow_inject=1 inject_timeout_ms=30000
nfs-mount 3 tcp '' /tcp

touch /tmp/running
start move_data tcp
start cycle_rdma
start toggle_at_top
start toggle_in_instance
start toggle_from_perf
start toggle_by_command
start toggle_by_trigger
start switch_tracer
start inject tcp 2049 50
start reload_module

# An actor that ends before its time has failed.
sleep "$1" &
wait -n $! "${actors[@]}"
busybox rm /tmp/running
for _ in "${actors[@]}"; do
	wait -n
done

# What is still allocated after this is for kmemleak to find.
busybox umount /tcp
on-server rmmod xprt_trace
rmmod xprt_trace
busybox cat /sys/kernel/debug/kprobes/list >kprobes
busybox cat /sys/devices/system/cpu/online >cpus
dmesg >kernel.log
