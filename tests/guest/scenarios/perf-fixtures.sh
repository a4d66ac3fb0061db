#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Record the files of tests/fixtures/perf into the work folder.

. lib.sh

module=(-e 'xprt_op:*' -e 'xprt_conn:*')
stock=()
for event in rpc_task_{begin,run_action,sleep,wakeup,end} rpc_request rpc_xdr_{sendto,recvfrom} \
	xprt_{reserve,transmit,lookup_rqst} rpc_stats_latency; do
	stock+=(-e "sunrpc:$event")
done
record=(perf record -q -a --no-buildid --no-bpf-event --synth task)
reads='dd if=/mnt/data of=/dev/null bs=4k iflag=direct status=none'

# transcribe NAME CAPTURE: keep what perf itself reads in it.
transcribe() {
	perf script -i "$2" --ns --show-lost-events -F comm,tid,cpu,time,event,trace \
		2>/dev/null | gzip -9n >"$1.txt.gz"
}

# perf would copy these into every file.
echo >/tmp/empty
mount --bind /tmp/empty "$TRACING/printk_formats"

write_file 128k 8
read_file 4k 2
mkdir /tmp/out
cd /tmp/out

"${record[@]}" "${module[@]}" "${stock[@]}" -k mono -o plain.data sh -c "$reads count=7"
"${record[@]}" "${module[@]}" -o - sh -c "$reads count=7" >pipe.data
"${record[@]}" "${module[@]}" -z -m 4 -o zstd.data sh -c "$reads count=40"
"${record[@]}" "${module[@]}" --threads -o threads.data sh -c "$reads count=7"
"${record[@]}" "${module[@]}" -g -e '{cpu-clock/freq=50/,page-faults}:S' -o mixed.data \
	sh -c "$reads count=7"

# The recorder is stopped for far more than its rings hold. Then each CPU has events again.
"${record[@]}" "${module[@]}" -m 4 -o lossy.data sh -c "$reads count=5; sleep 0.3
	kill -STOP \$PPID; $reads count=100; kill -CONT \$PPID; sleep 0.5
	taskset 1 $reads count=5; taskset 2 $reads count=5"

"${record[@]}" "${module[@]}" -m 4 -o killed.data \
	sh -c "$reads count=60; sleep 0.5; kill -KILL \$PPID" || true
(cd "$TRACING/events" && tail -n +1 xprt_op/*/format xprt_conn/*/format) >killed.formats

for name in plain zstd threads lossy; do
	transcribe $name $name.data
done
transcribe pipe - <pipe.data
perf script -i mixed.data --ns -G -F sw:comm,tid,cpu,time,event \
	-F trace:comm,tid,cpu,time,event,trace 2>/dev/null | gzip -9n >mixed.txt.gz
cp -r . /work
