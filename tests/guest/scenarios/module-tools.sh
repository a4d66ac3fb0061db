# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Use the events as the standard tools do.  Part of module-events.sh, to save
# a boot; it expects a mount on /mnt and no event enabled.

WORKLOAD=(dd if=/mnt/data of=/dev/null bs=128k iflag=direct status=none)

await_no_kprobes() {
	wait-for sh -c "! busybox grep -q . $KPROBES"
}

# Have the function tracer list which of the module's functions a call runs.
functions_run() {
	: >"$TRACING/trace"
	ping_mount /mnt
	busybox cat "$KPROBES" >"$1.kprobes"
	save "$1"
}

probes_on_demand() {
	await_no_kprobes
	echo '*:mod:xprt_trace' >"$TRACING/set_ftrace_filter"
	echo function >"$TRACING/current_tracer"
	functions_run demand-none
	enable_events xprt_op_free
	functions_run demand-free
	: >"$TRACING/set_event"
	await_no_kprobes
	functions_run demand-none_again
	echo nop >"$TRACING/current_tracer"

	# Removing this command disables the event with ftrace_lock held.
	echo 'xprt_reserve:enable_event:xprt_op:xprt_op_reply' >"$TRACING/set_ftrace_filter"
	ping_mount /mnt
	save demand-command
	echo '!xprt_reserve:enable_event:xprt_op:xprt_op_reply' >"$TRACING/set_ftrace_filter"
	: >"$TRACING/set_event"
	await_no_kprobes
}

# One call is made slow by a frozen export; the instance sees it unfiltered.
filter_on_total() {
	local other=$TRACING/instances/unfiltered

	mkdir "$other"
	echo 'total_ns > 500000000' >"$TRACING/events/xprt_op/xprt_op_free/filter"
	enable_events xprt_op_free
	enable_events -i unfiltered xprt_op_free svc_process
	"${WORKLOAD[@]}"
	export-fs freeze
	busybox mkdir /mnt/slow &
	wait-for busybox grep -q MKDIR "$other/trace"
	sleep 0.5
	export-fs thaw
	wait $!
	busybox cat "$other/trace" >unfiltered.trace
	save filtered
	echo 0 >"$TRACING/events/xprt_op/xprt_op_free/filter"
	: >"$TRACING/set_event"
	rmdir "$other"
}

# The kernel would warn if the module went with a trigger on one of its events.
histogram() {
	local event=$TRACING/events/xprt_op/xprt_op_free

	echo 'hist:keys=proc' >"$event/trigger"
	ping_mount /mnt
	ping_mount /mnt
	busybox cat "$event/hist" >histogram
	busybox cat /sys/module/xprt_trace/refcnt >histogram.references
	echo '!hist:keys=proc' >>"$event/trigger"
	busybox cat /sys/module/xprt_trace/refcnt >>histogram.references
}

# The first instance has had its announcement just before the second starts.
announcements() {
	local other=$TRACING/instances/second end

	mkdir "$other"
	echo 'xprt_op:*' >"$TRACING/set_event"
	enable_events xprt_conn_state
	ping_mount /mnt
	enable_events -i second xprt_conn_state xprt_op_begin
	ping_mount /mnt
	busybox cat "$other/trace" >second_instance.trace
	rmdir "$other"
	save set_event

	echo xprt_conn_state >"$TRACING/set_event"
	end=$((SECONDS + 3))
	while ((SECONDS < end)); do
		"${WORKLOAD[@]}"
	done
	save repeated
	: >"$TRACING/set_event"
}

# Each tool records a whole mount, so that connection events are printed too.
standard_tools() {
	local session="busybox umount /mnt; nfs-mount 3 rdma; ${WORKLOAD[*]}"

	trace-cmd record -q -o /tmp/trace.dat -e 'xprt_op_*' -e 'xprt_conn_*' \
		sh -c "$session" >/dev/null
	trace-cmd report /tmp/trace.dat >trace-cmd.trace 2>trace-cmd.errors
	perf record -q -a -B -N --synth=no --no-bpf-event -o /tmp/perf.data \
		-e 'xprt_op:*' -e 'xprt_conn:*' -- sh -c "$session"
	perf script -i /tmp/perf.data -F trace:comm,tid,cpu,time,event,trace \
		>perf.trace 2>perf.errors
	await_no_kprobes
}
