#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# record -o FILE, and every way in which it can end.

# shellcheck source-path=SCRIPTDIR
. lib.sh

other_tracing() {
	local dir

	for dir in "$TRACING" "$TRACING/instances/other"; do
		busybox cat "$dir"/{set_event,tracing_on,trace_clock,buffer_size_kb}
	done
}

instances() {
	busybox ls "$TRACING/instances"
}

# An exact number of events, faster than NFS could make them: signal 0, to pids
# beyond the kernel's limit.  Each has 30 random bits, so however regular their
# times, 50,000 cannot compress to less than 183 KiB.
make_events() {
	awk -v n="$1" 'BEGIN { while (n--) printf "%d\n", 2^30 * (1 + rand()) }' |
		busybox xargs busybox kill -0 2>/dev/null || [ "${PIPESTATUS[1]}" = 123 ]
}

await_write() {
	wait-for sh -c "trace-reader --format json $1 | busybox grep -q '\"proc\":\"WRITE\"'"
}

mkdir "$TRACING/instances/other"
echo 1 >"$TRACING/instances/other/events/sunrpc/xprt_create/enable"
other_tracing >other.before
write_file 4k 1
await_idle

# A command, which finds tracing on, and its surroundings as they would have been.
# The probe is no shell, which would change its own signal mask as it forks.
probe=(busybox grep -r -o -e '^Sig[BI].*' -e 'open files.*' -e ^pos:
	/proc/self/{status,limits,fdinfo})
"${probe[@]}" >probe.expected
echo old >job.dat
echo -n '{"cut short' >first.log
start_counting
echo input | capture job trace-reader record -o job.dat --force --log first.log --log second.log \
	-- sh -c 'head -n 1; echo noise >&2
		  dd if=/dev/zero of=/dev/null bs=32M count=1 status=none
		  dd if=/dev/zero of=/mnt/data bs=4k count=20 oflag=direct conv=notrunc status=none
		  exit 7'
print_counts >job.counts
stat -c '%a' job.dat second.log >job.modes
capture probe trace-reader record -o /tmp/probe.dat --group rpc -- "${probe[@]}"
echo crew:x:4242:nobody >>/etc/group
# shellcheck disable=SC2016 # for the command's own shell
capture user trace-reader record -o /tmp/user.dat --group rpc --user nobody -- \
	sh -c 'echo "$USER"; busybox grep -e ^[UG]id: -e ^Groups: -e ^CapPrm: /proc/self/status'
capture missing trace-reader record -o missing.dat --group rpc -- no-such-command

# A signal, and a process that was there before; beside them the other sources.
mkfifo /tmp/unread
sleep 600 &
sleeper=$!
start_reader signal record -o signal.dat -- sh -c 'touch /tmp/started; exec sleep 600'
start_reader pid record -o pid.dat --pid $sleeper --log /dev/full --log /tmp/unread --log pid.log
start_reader stock record -o stock.dat --group rpc,rdma,nfs
start_reader perf record -o perf.dat --source perf
await_reader signal pid stock perf
wait-for test -e /tmp/started
start_counting
write_file 4k 10
read_file 4k 10
await_idle
print_counts >several.counts
stop_reader signal TERM
kill $sleeper
reap_reader pid
stop_reader stock
stop_reader perf HUP

# Too much: for the kernel's buffers, for the disk, and for --max-disk.
mkdir /tmp/small
mount -t tmpfs -o size=128k none /tmp/small
flood=(--group op --event syscalls:sys_enter_kill)
start_reader killed record -o killed.dat "${flood[@]}"
start_reader lossy record -o lossy.dat "${flood[@]}" --buffer-size 8K --log lossy.log
start_reader full record -o /tmp/small/full.dat "${flood[@]}"
start_reader capped record -o capped.dat "${flood[@]}" --max-disk 128K
await_reader killed lossy full capped
write_file 4k 1
await_write /tmp/small/full.dat
await_write capped.dat
kill -STOP "${readers[lossy]}"
make_events 50000
kill -CONT "${readers[lossy]}"
reap_reader full
reap_reader capped
cp /tmp/small/full.dat .
stop_reader lossy

# Killed along with its guard, while a request hangs.
export-fs freeze
write_file 4k 1 &
writer=$!
wait-for sh -c 'trace-reader explain killed.dat | busybox grep -q ^stuck'
kill -KILL "$(pgrep -P "${readers[killed]}")"
stop_reader killed KILL
export-fs thaw
wait $writer
instances >instances.left

# The next run, which loses its module.
start_reader unloaded record -o unloaded.dat
await_reader unloaded
write_file 4k 1
await_write unloaded.dat
rmmod xprt_trace
reap_reader unloaded
instances >instances.after
other_tracing >other.after
