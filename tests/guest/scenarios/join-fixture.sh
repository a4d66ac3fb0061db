#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# join-fixture.sh stock|module: in a pair of guests, leave client.dat, server.dat
# and truth.json.  In a lone guest, leave both ends in client.dat.
# tests/fixtures/join/README.md describes the workload.

. lib.sh

THREADS=2
DELAY_MS=80
FREEZE_MS=1000

start_tracing() {
	echo mono >"$TRACING/trace_clock"
	for side; do
		case $side in
		stock) trace-reader enable 'sunrpc:rpc_*' 'sunrpc:xprt_*' 'rpcrdma:xprtrdma_*' ;;
		module) trace-reader enable xprt_op xprt_conn ;;
		server) trace-reader enable 'sunrpc:svc*' 'rpcrdma:svcrdma_*' ;;
		esac
	done >/dev/null
}

save_trace() {
	echo 0 >"$TRACING/tracing_on"
	hide_the_unused
	trace-cmd extract -o /tmp/extracted.dat 2>&1
	trace-cmd convert --file-version 7 --compression zstd -i /tmp/extracted.dat \
		-o /tmp/trace.dat 2>&1
	cp /tmp/trace.dat "$1"
}

# await_calls COUNT: wait until so many are waiting for their replies.
await_calls() {
	wait-for -t 30 sh -c \
		"[ \$(cat /sys/kernel/debug/sunrpc/rpc_clnt/*/tasks | grep -c xprt_pending) -ge $1 ]"
}

# Every thread takes a WRITE to the frozen export.
hold_threads() {
	export-fs freeze
	for ((i = 0; i < THREADS; i++)); do
		busybox head -c "$1" /dev/zero |
			dd bs="$1" iflag=fullblock oflag=direct conv=notrunc,nocreat status=none \
				of="/mnt/held$i" &
	done
	await_calls $THREADS
	sleep 0.3
}

workload() {
	write_file 128k 2
	read_file 128k 2

	if [ "$PAIR" = 1 ]; then
		netem delay ${DELAY_MS}ms
		read_file 1k 3
		netem off
	fi

	hold_threads 8192
	ping_mount &
	await_calls $((THREADS + 1))
	sleep ${FREEZE_MS}e-3
	export-fs thaw
	wait

	hold_threads 512
}

case $1 in
start) start_tracing server && exit ;;
save) save_trace server.dat && exit ;;
esac

nfs-server start $THREADS
for ((i = 0; i < THREADS; i++)); do
	echo >"/mnt/held$i"
done
write_file 128k 2
read_file 128k 2
pids=$(on-server pgrep -d, -x nfsd)

if [ "$PAIR" = 1 ]; then
	on-server join-fixture.sh start
	start_tracing "$1"
else
	start_tracing "$1" server
fi
workload
save_trace client.dat
[ "$PAIR" = 0 ] || on-server join-fixture.sh save
export-fs thaw
wait

cat >truth.json <<EOF
{
  "kernel": "$(uname -r)",
  "groups": "$1",
  "version": "$NFS_VERS",
  "transport": "$NFS_PROTO",
  "nfsd_pids": [$pids],
  "delay_ms": $((PAIR * DELAY_MS)),
  "freeze_ms": $FREEZE_MS
}
EOF
