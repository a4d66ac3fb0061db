#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# fixture.sh WORKLOAD EVENTS CONTAINER: leave trace.dat and truth.json.
# scripts/record-fixtures has the values; tests/fixtures/README.md explains them.

. lib.sh

workload=$1 events=$2 container=$3
dir=$TRACING buffer=() facts=''

# fact KEY JSON: something that the workload knows to be true.
fact() {
	facts+="  \"$1\": $2,"$'\n'
}

workload_io() {
	write_file 4k 4
	write_file 128k 2
	read_file 4k 5
	read_file 128k 2
	[ ! -e /mnt/missing ]
	fact writes 6
	fact reads 7
}

workload_inject() {
	write_file 64k 2
	inject-disconnect
	read_file 64k 3
	fact writes 2
	fact reads 3
	fact fault '"injected"'
}

workload_delay() {
	read_file 4k 3
	netem delay 80ms
	write_file 1k 3
	netem off
	fact reads 3
	fact writes 3
	fact write_delay_ms 80
}

# With the file open across the restart, version 4's WRITE meets a dead session.
workload_restart() {
	{
		busybox head -c 4096 /dev/zero
		wait-for test -s /export/new
		sleep 0.2
		nfs-server stop
		busybox head -c 4096 /dev/zero
		sleep 1
		nfs-server start
	} | dd of=/mnt/new bs=4k iflag=fullblock oflag=direct status=none
	fact writes 2
	fact fault '"peer"'
	fact outage_ms 1000
}

workload_removal() {
	read_file 4k 2
	rdma-device remove
	read_file 4k 2 &
	sleep 1
	rdma-device add
	wait $!
	fact reads 4
	fact fault '"device_removal"'
	fact outage_ms 1000
}

# The export is frozen for longer than the mount's time-out of one second.
workload_retransmit() {
	export-fs freeze
	write_file 4k 1 &
	sleep 2.5
	export-fs thaw
	wait $!
	read_file 4k 1
	fact writes 1
	fact reads 1
}

# The recorders are stopped while far more happens than their buffers hold.
workload_lossy() {
	read_file 4k 20
	pkill -STOP -P "$recorder" -x trace-cmd
	read_file 1k 256
	pkill -CONT -P "$recorder" -x trace-cmd
	sleep 0.5
	read_file 4k 20
	fact reads 296
	fact lost "$(awk '$1 == "overrun:" { n += $2 } END { print n }' \
		"$dir"/per_cpu/*/stats)"
}

workload_lifecycle() {
	nfs-mount
	workload_io
	counts=$(print_counts)
	unmount_rdma
	sleep 0.5
	fact fault '"unmount"'
}

# The emulator is much slower in code that it runs for the first time.
warm_up() {
	write_file 128k 2
	read_file 128k 2
	[ "$workload" != lifecycle ] || nfs-umount
}

enable_events() {
	echo mono | tee "$TRACING/trace_clock" >"$dir/trace_clock"
	echo 0 >"$dir/tracing_on"
	if [ "$events" != stock ]; then
		echo 1 >"$dir/events/xprt_op/enable"
		echo 1 >"$dir/events/xprt_conn/enable"
	fi
	[ "$events" = module ] || enable_stock_events "$dir"
}

run_workload() {
	start_counting
	echo 1 >"$dir/tracing_on"
	"workload_$workload"
	echo 0 >"$dir/tracing_on"
	counts=${counts-$(print_counts)}
}

# trace-cmd copies every format it can see.  Let it see those that are in use.
hide_unused_formats() {
	local patterns

	patterns=$(sed -En 's|^[^#].* [0-9.]+: (\w+): .*|*/\1/format|p' "$dir/trace" | sort -u)
	mkdir /tmp/events
	# shellcheck disable=SC2086 # a list of patterns
	(cd "$TRACING/events" && cp --parents header_* ftrace/print/format $patterns /tmp/events)
	mount --bind /tmp/events "$TRACING/events"
}

extract() {
	enable_events
	run_workload
	hide_unused_formats
	trace-cmd extract "${buffer[@]}" -o /tmp/extracted.dat 2>&1
	trace-cmd convert "${format[@]}" -i /tmp/extracted.dat -o /tmp/trace.dat 2>&1
}

record() {
	trace-cmd record -C mono -b 8 -e xprt_op -e xprt_conn "${format[@]}" -o /tmp/trace.dat \
		sh -c 'touch /tmp/started; wait-for test -e /tmp/done' 2>&1 &
	recorder=$!
	wait-for test -e /tmp/started
	run_workload
	touch /tmp/done
	wait $recorder
}

case $container in
v6) format=(--file-version 6) ;;
v7) format=(--file-version 7 --compression none) ;;
zstd) format=(--file-version 7 --compression zstd) ;;
instance)
	format=(--file-version 7 --compression zstd)
	dir=$TRACING/instances/nfs buffer=(-B nfs)
	mkdir "$dir"
	;;
esac

hide_symbols
warm_up
if [ "$workload" = lossy ]; then record; else extract; fi
cp /tmp/trace.dat .
cat >truth.json <<EOF
{
  "kernel": "$(uname -r)",
  "groups": "$events",
  "version": "$NFS_VERS",
  "transport": "$NFS_PROTO",
  "workload": "$workload",
$facts  "events": $(trace-cmd report -i trace.dat | grep -Ec '\] +[0-9.]+: '),
  "mountstats": $counts
}
EOF
