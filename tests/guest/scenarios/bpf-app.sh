#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# bpf-app.sh CROWD: the xprt_app events from BPF beside the module's, for calls of every kind, for
# another user's writeback, and for CROWD threads that hang at once.  The server's xprt_wait
# events come from BPF alone.

. lib.sh

CROWD=$1
CGROUP=/sys/fs/cgroup/batch/job

# The delay makes each call long beside the emulator's pauses.
each_call() {
	busybox mkdir /mnt/each
	tc qdisc add dev lo root netem delay 40ms
	module_calls each /mnt/each >each.calls
	tc qdisc del dev lo root
}

# The writer leaves its pages to the kernel's flusher.
write_behind() {
	local fd

	busybox mkdir -p $CGROUP
	exec {fd}>'/mnt/a b'
	(
		echo $BASHPID >$CGROUP/cgroup.procs
		exec setpriv --reuid 1001 bash -c "printf %200000s >&$fd; kill -STOP \$\$"
	) &
	wait-for busybox grep -q 'State:.T' /proc/$!/status
	sync
	kill -9 $!
	wait $! 2>/dev/null || true
	exec {fd}>&-
}

# The first mkdir holds the directory's lock while the server is frozen.  It then stops, because
# with BPF the reader looks up a listed task's owner in /proc.
hang() {
	busybox mkdir /mnt/crowd
	export-fs freeze
	busybox mkdir /mnt/crowd/first &
	holder=$!
	echo $holder >holder.pid
	wait-for sh -c 'busybox grep -qs "MKDIR.*xprt_pending" /sys/kernel/debug/sunrpc/rpc_clnt/*/tasks'
	module_calls crowd /mnt/crowd "$CROWD" &
	wait-for -t 600 sh -c \
		"[ \$(busybox cat /proc/$!/task/*/stat | busybox grep -c ') D ') -ge $CROWD ]"
	kill -STOP $holder
	export-fs thaw
	wait $!
}

[ -e /sys/fs/cgroup/cgroup.procs ] || mount -t cgroup2 none /sys/fs/cgroup
echo Y >/proc/fs/lockd/nlm_end_grace || true
start_reader module record --group op,app -o /tmp/module.dat
start_reader bpf record --source bpf --group op,app,wait -o /tmp/bpf.dat
await_reader module bpf
each_call
write_behind
hang
await_idle
stop_reader module
stop_reader bpf
kill -CONT $holder
install -m 644 /tmp/{module,bpf}.dat .
