#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# perf-capture with the module and without, and metrics for node_exporter.
# counters.data and counters.txt.gz are also the stored fixture.

. lib.sh

reads='dd if=/mnt/data of=/dev/null bs=4k count=12 iflag=direct status=none'

# perf prints a line for each member of the group that has counted since the last sample.
transcribe() {
	perf script -i "$1.data" --ns -F comm,tid,cpu,time,period,event 2>/dev/null |
		gzip -9n >"$1.txt.gz"
	trace-reader stats --format json "$1.data" >"$1.json"
}

await_reads() {
	wait-for busybox grep -qsx "xprt_trace_requests_total{proc=\"READ\"} $1" /tmp/textfile/nfs.prom
}

# The disk is full for a while, during which requests go on.
export_metrics() {
	mkdir /tmp/textfile
	mount -t tmpfs -o size=1M none /tmp/textfile
	start_reader metrics stats --interval 200ms --format prometheus -o /tmp/textfile/nfs.prom
	await_reader metrics
	read_file 4k 5
	await_reads 5
	cp /tmp/textfile/nfs.prom early.prom
	# Each replacement frees the old file's room, so filling once may not do.
	wait-for sh -c 'busybox cat /dev/zero >>/tmp/textfile/filler 2>/dev/null
		busybox grep -q "No space" metrics.err'
	inject-disconnect
	read_file 4k 3
	rm /tmp/textfile/filler
	await_reads 8
	stop_reader metrics TERM
	cp -a /tmp/textfile .
}

stop_by_signal() {
	perf-capture --bundle sw -o stock.data -- sh -c "$reads; : >/tmp/done; exec sleep 1000" \
		>stock.out 2>stock.err &
	readers[stock]=$!
	wait-for -t 300 test -e /tmp/done
	stop_reader stock TERM
}

# perf would copy the first into every file, and takes seconds to read the second.
echo >/tmp/empty
mount --bind /tmp/empty "$TRACING/printk_formats"
mount --bind /tmp/empty /proc/kallsyms

write_file 64k 1
export_metrics
capture list perf-capture --list
capture counters perf-capture --bundle sw -o counters.data -- sh -c "$reads; exit 7"
transcribe counters
rmmod xprt_trace
stop_by_signal
transcribe stock
