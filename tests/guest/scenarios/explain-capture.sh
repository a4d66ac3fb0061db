#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# explain-capture.sh start | stop FILE: capture this guest's side of NFS, with
# few enough events to keep the file small.

. lib.sh

CLIENT_EVENTS='xprt_op xprt_conn rpc_task_begin rpc_request xprt_reserve rpc_buf_alloc
rpc_task_sleep rpc_task_wakeup rpc_xdr_sendto xprt_transmit xprt_lookup_rqst rpc_xdr_recvfrom
rpc_task_end rpc_stats_latency rpc_clnt_new xprt_create xprt_connect xprt_timer
xprt_disconnect_force xprt_disconnect_auto xprt_disconnect_done xprt_destroy
xs_stream_read_request rpc_socket_connect rpc_socket_state_change rpc_socket_error
xprtrdma_post_send xprtrdma_reply xprtrdma_wc_send xprtrdma_wc_receive xprtrdma_op_connect
xprtrdma_connect xprtrdma_disconnect cm_event_handler nfs_initiate_read nfs_initiate_write'
SERVER_EVENTS='svc_xprt_accept svc_xprt_dequeue svc_xdr_recvfrom svc_process svc_xdr_sendto
svc_stats_latency svc_send svc_defer svc_drop svcrdma_wc_recv svcrdma_decode_rqst
svcrdma_post_read_chunk svcrdma_wc_read svcrdma_post_send'

start() {
	local events=$CLIENT_EVENTS event

	[ "$ROLE" = client ] || events=$SERVER_EVENTS
	echo 0 >"$TRACING/tracing_on"
	echo mono >"$TRACING/trace_clock"
	echo >"$TRACING/set_event"
	echo 1 >"$TRACING/tracing_on"
	# Not every kernel has every event.
	for event in $events; do
		echo "$event" 2>/dev/null >>"$TRACING/set_event" || true
	done
}

stop() {
	echo 0 >"$TRACING/tracing_on"
	hide_the_unused
	trace-cmd extract -o /tmp/extracted.dat 2>&1
	umount "$TRACING/events" /proc/kallsyms "$TRACING/printk_formats"
	trace-cmd convert --file-version 7 --compression zstd -i /tmp/extracted.dat \
		-o /tmp/trace.dat 2>&1
	cp /tmp/trace.dat "$1"
}

case $1 in
start) start ;;
stop) stop "$2" >/dev/null ;;
esac
