#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Make every event fire by its real cause.  Each step leaves NAME.trace, with
# the stock events that the tests compare it to.

# shellcheck source=tests/guest/scenarios/module-lib.sh
. module-lib.sh
# shellcheck source=tests/guest/scenarios/module-tools.sh
. module-tools.sh

port_of() {
	if [ "$1" = rdma ]; then echo 20049; else echo 2049; fi
}

# One mount from its first call to its last, with the kernel's own counts.
traffic() {
	nfs-mount "$1" "$2"
	dd if=/dev/zero of=/mnt/data bs=64k count=16 oflag=direct status=none
	dd if=/mnt/data of=/dev/null bs=512k iflag=direct status=none
	busybox stat /mnt/missing 2>/dev/null && return 1
	busybox cat /proc/self/mountstats >"traffic-$2.mountstats"
	echo counted >"$TRACING/trace_marker"
	[ "$1" = 3 ] || recall_delegation
	unmount_and_wait "$(port_of "$2")"
	save "traffic-$2"
}

# A local write makes the server call back a client that has the file open.
recall_delegation() {
	# No delegation is granted while lockd is in its grace period.
	echo Y >/proc/fs/lockd/nlm_end_grace
	echo old >/export/delegated
	exec 3</mnt/delegated
	echo new >/export/delegated
	exec 3<&-
	await 'xprt_op_free: .*client_id=-1'
}

# Run a test module action, and save once its transport has gone.
# act NAME ACTION PROTO [PORT [ADDRESS]]
act() {
	exercise "${@:2}"
	await xprt_op_destroy
	save "$1"
}

listening() {
	wait-for sh -c "ss -Hltn sport = $1 | grep -q ."
}

unusual_calls() {
	local proto action

	for proto in rdma tcp; do
		for action in no_memory no_slot restart idle bad_name; do
			act "$action-$proto" $action $proto
		done
		act "refused-$proto" call $proto 9
	done
	act bad_family bad_family tcp
	act ipv6 call tcp 9 ::1

	busybox nc -l -p 4001 -e module-server.sh reject &
	busybox nc -l -p 4002 -e module-server.sh slow &
	listening 4001
	listening 4002
	act rejected call tcp 4001
	act late_reply late_reply tcp 4002
	wait

	# The dummy link swallows everything for other addresses.
	act abandon abandon tcp 2049 192.0.2.99

	# An empty range of reserved ports.
	echo 1023 >/proc/sys/sunrpc/min_resvport
	echo 1022 >/proc/sys/sunrpc/max_resvport
	act no_port abandon tcp
	echo 1023 >/proc/sys/sunrpc/max_resvport
	echo 665 >/proc/sys/sunrpc/min_resvport
}

kill_pending() {
	export-fs freeze
	busybox mkdir /mnt/never &
	await 'svc_process: .*MKDIR'
	kill -9 $!
	wait $! 2>/dev/null || true
	export-fs thaw
	wait-for busybox rmdir /export/never 2>/dev/null
	save "killed-$1"
}

inject() {
	local id

	id=$(transport_of "$(port_of "$1")")
	echo "$id" >"inject-$1.id"
	echo 60000 >/sys/module/xprt_trace/parameters/inject_timeout_ms
	echo "$id" >$INJECT &
	while kill -0 $! 2>/dev/null; do
		ping_mount /mnt
	done
	wait $!
	await xprt_op_close
	ping_mount /mnt
	save "inject-$1"

	echo 200 >/sys/module/xprt_trace/parameters/inject_timeout_ms
	for value in "$id" 4000000 -1 one; do
		(echo "$value" >$INJECT) 2>&1 && echo accepted
	done >"inject-$1.errors" || true
	save "inject_idle-$1"
}

restart_server() {
	nfs-server stop
	await xprt_op_close
	nfs-server start
	ping_mount /mnt
	save "server_restart-$1"
}

remove_device() {
	rdma-device remove
	await xprt_op_close
	rdma-device add
	nfs-server restart
	ping_mount /mnt
	save removal
}

# The server is there but does not answer, so the RPC layer gives up.
time_out_rdma() {
	nfs-mount 3 rdma timeo=10
	export-fs freeze
	busybox mkdir /mnt/late &
	await 'xprt_op_close: .*:20049$'
	export-fs thaw
	wait $! || [ -d /export/late ]
	unmount_and_wait 20049
	save timeout-rdma
}

# Nothing is acknowledged, so TCP gives up.
time_out_tcp() {
	exercise keepalive tcp &
	await 'xprt_op_free: .*proc=PING'
	tc qdisc add dev lo root netem loss 100%
	wait $!
	tc qdisc del dev lo root
	await xprt_op_destroy
	save timeout-tcp
}

echo mono >"$TRACING/trace_clock"
enable_events 'xprt_op:*' 'xprt_conn:*' \
	rpc_task_begin rpc_task_end rpc_buf_alloc rpc_xdr_sendto rpc_stats_latency \
	sunrpc:xprt_transmit rpc_socket_error rpc__stale_creds xprtrdma_connect

traffic 4.2 rdma
traffic 3 tcp
unusual_calls

enable_events svc_process
for proto in rdma tcp; do
	nfs-mount 3 $proto
	await 'xprt_op_destroy: .*:20048$'
	: >"$TRACING/trace"
	kill_pending $proto
	inject $proto
	restart_server $proto
	[ $proto = tcp ] || remove_device
	unmount_and_wait "$(port_of $proto)"
	save "unmount-$proto"
done
time_out_rdma
time_out_tcp

: >"$TRACING/set_event"
nfs-mount 3 rdma
probes_on_demand
filter_on_total
histogram
announcements
standard_tools
