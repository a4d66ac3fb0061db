#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# module-app.sh CROWD: the xprt_app events, for calls of every kind, for two
# users, and for CROWD threads that hang at once.

# shellcheck source=tests/guest/scenarios/module-lib.sh
. module-lib.sh

CROWD=$1
CGROUPS=/sys/fs/cgroup

# The delay makes each call long beside the emulator's pauses.
each_call() {
	busybox mkdir "$1/each"
	tc qdisc add dev lo root netem delay 60ms
	module_calls each "$1/each" >"each-$2.calls"
	tc qdisc del dev lo root
	save "each-$2"
	busybox rm -r "$1/each"
}

cached_calls() {
	dd if=/dev/zero of=/v3/large bs=256k count=4 conv=fsync status=none
	save large-fsync
	dd if=/dev/zero of=/v4/cached bs=64k count=1 status=none
	module_calls cached /v4/cached >cached.calls
	save cached
	module_calls interrupted /v4/cached >interrupted.calls
	save interrupted
}

# job NAME UID FILE MEGABYTES: write, and leave the pages to the kernel's flusher.
job() {
	busybox mkdir -p "$CGROUPS/batch/$1"
	(
		echo $BASHPID >"$CGROUPS/batch/$1/cgroup.procs"
		echo $BASHPID >"$1.pid"
		exec setpriv --reuid "$2" module_calls dirty "$3" $((16 * $4))
	) &
	wait-for busybox grep -q 'State:.T' /proc/$!/status
	jobs+=($!)
}

two_users() {
	local jobs=()

	job one 1001 '/v3/dir/a b' 1
	job two 1002 /v4/dir/other 2
	sync
	kill -9 "${jobs[@]}"
	wait "${jobs[@]}" 2>/dev/null || true
	save users
}

throttled_writer() {
	echo $((1 << 20)) >/proc/sys/vm/dirty_bytes
	tc qdisc add dev lo root netem delay 60ms
	dd if=/dev/zero of=/v3/dirty bs=256k count=8 status=none
	tc qdisc del dev lo root
	echo 20 >/proc/sys/vm/dirty_ratio
	save throttled
}

# The first mkdir holds the directory's lock while the server is frozen.
hang() {
	local holder

	echo $((CROWD + 1000)) >/proc/sys/kernel/threads-max
	echo 600 >/proc/sys/kernel/hung_task_timeout_secs
	busybox mkdir /v3/crowd
	: >"$TRACING/trace"
	export-fs freeze
	busybox mkdir /v3/crowd/first &
	holder=$!
	echo $holder >holder.pid
	await 'xprt_op_send: '
	wait-for busybox grep -q MKDIR /sys/kernel/debug/sunrpc/rpc_clnt/*/tasks
	module_calls crowd /v3/crowd "$CROWD" &
	wait-for -t 600 grep -q "^Threads:.$((CROWD + 1))\$" /proc/$!/status
	wait-for -t 600 sh -c "[ \$(grep -c 'kind=lock ns=-1' $TRACING/trace) -ge $CROWD ]"
	export-fs thaw
	wait $holder $!
	save hang
}

# The probes go while a call sleeps, and the module goes while another does.
leave_during_a_hang() {
	export-fs freeze
	busybox mkdir /v3/late &
	await 'xprt_app_(begin|file): .*/v3/late$'
	: >"$TRACING/set_event"
	wait-for sh -c "! busybox grep -q nfs_mkdir $KPROBES"
	enable_events 'xprt_app:*'
	busybox mkdir /v4/later &
	await 'xprt_app_begin: .* mount=/v4 '
	save_status end
	unload
	export-fs thaw
	wait
}

[ -e $CGROUPS/cgroup.procs ] || mount -t cgroup2 none $CGROUPS
echo Y >/proc/fs/lockd/nlm_end_grace || true
nfs-mount 3 tcp '' /v3
nfs-mount 4.2 tcp '' /v4
busybox mkdir -m 777 /v3/dir
echo mono >"$TRACING/trace_clock"
echo $((2048 + 2 * CROWD)) >"$TRACING/buffer_size_kb"
enable_events 'xprt_app:*' xprt_op_begin xprt_op_send xprt_op_free xprt_probe_loss

each_call /v3 3
each_call /v4 4.2
cached_calls
two_users
throttled_writer
hang
leave_during_a_hang
