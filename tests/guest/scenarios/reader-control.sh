#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The live reader as a process: how promptly it prints, how it ends, its other
# commands, and what it says when something is missing.

. lib.sh

instances() {
	busybox ls "$TRACING/instances"
}

print_promptly() {
	mkfifo /tmp/lines
	ln -s /tmp/lines prompt.out
	start_reader prompt --format json --proc FSSTAT
	exec 3</tmp/lines
	await_reader prompt
	measure_delays <&3 >delays
	stop_reader prompt
	exec 3<&-
	rm prompt.out
}

end_by_signal() {
	start_reader "$1" --format json
	await_reader "$1"
	instances >"$1.during"
	ping_mount
	stop_reader "$1" "$1"
	# A killed reader cannot wait for its instance to go.
	[ "$1" != KILL ] || wait-for -t 20 test ! -e "$TRACING/instances/$(<KILL.during)"
	instances >"$1.after"
}

end_by_duration() {
	start_reader duration --format json --duration 2s
	await_reader duration
	instances >duration.during
	reap_reader duration
	instances >duration.after
}

end_by_closed_pipe() {
	mkfifo /tmp/pipe
	env --default-signal trace-reader >/tmp/pipe 2>pipe.err &
	readers[pipe]=$!
	exec 3</tmp/pipe
	await_reader pipe
	instances >pipe.during
	exec 3<&-
	while kill -0 "${readers[pipe]}" 2>/dev/null; do
		ping_mount
	done
	reap_reader pipe
	: >pipe.out
	instances >pipe.after
}

switch_events() {
	capture enable trace-reader enable 'xprt_op_*'
	busybox cat "$TRACING/set_event" >enable.set
	ping_mount
	busybox cat "$TRACING/trace" >enable.trace
	capture disable trace-reader disable 'xprt_op_*'
	busybox cat "$TRACING/set_event" >disable.set
	capture enable-nothing trace-reader enable 'no_such_event_*'
	(cd "$TRACING/events/xprt_op" && echo xprt_op_*) >op-events
}

list_events() {
	start_reader events events --format json --group op
	await_reader events
	ping_mount
	stop_reader events
}

unload_module() {
	start_reader unload --format json
	await_reader unload
	ping_mount
	wait-for busybox grep -q FSSTAT unload.out
	rmmod xprt_trace
	reap_reader unload
	instances >unload.after
}

do_without_module() {
	capture no-module trace-reader --group op --duration 1s
	capture doctor-no-module trace-reader doctor
	start_reader fallback --format json
	await_reader fallback
	start_counting
	write_file 4k 3
	print_counts >fallback.counts
	stop_reader fallback
}

print_promptly
for signal in INT TERM HUP KILL; do
	end_by_signal $signal
done
end_by_duration
end_by_closed_pipe
switch_events
list_events
capture doctor trace-reader doctor
capture no-privilege setpriv --reuid 65534 --regid 65534 --clear-groups \
	trace-reader --duration 1s
capture no-tracefs unshare --mount sh -c \
	"umount -l $TRACING /sys/kernel/debug && trace-reader --duration 1s"
unload_module
do_without_module
