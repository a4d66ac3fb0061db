#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The flight recorder.  Several run at once, so each also sees the others' causes.

# shellcheck source-path=SCRIPTDIR
. lib.sh

# fly NAME OPTION...
fly() {
	start_reader "$1" record -o "$1.dat" --buffer-size 512K "${@:2}"
}

write_file 4k 1
mkdir /mnt/doomed
exec 3</mnt/doomed

# Beyond any healthy request, and short of the mount's time-out.
limit=$((2 + SLOWDOWN))
echo $limit >limit

fly stall --ring 4M --trigger stall=${limit}s --count 1 --log stall.log --slower-than ${limit}s
fly stock --ring 4M --trigger stall=${limit}s --count 1 --group rpc,rdma
fly slow --ring 4M --trigger slow=${limit}s --count 1
await_reader stall stock slow
fly disconnect --ring 4M --trigger disconnect --count 1
fly error --ring 4M --trigger error --count 1
fly asked --ring 32K --count 2
await_reader disconnect error asked

# Neither ordinary work nor a lookup that misses is a trigger.  It fills the smallest ring.
read_file 4k 1
for _ in 1 2 3; do
	write_file 4k 50
done
test ! -e /mnt/no-such-file
await_idle
busybox ls >files.healthy
kill -USR2 "${readers[asked]}"
wait-for busybox grep -q wrote asked.err
start_counting
read_file 4k 3
await_idle
print_counts >asked.counts
kill -USR2 "${readers[asked]}"
reap_reader asked

export-fs freeze
write_file 4k 1 &
writer=$!
reap_reader stall
reap_reader stock
busybox ls >files.frozen
export-fs thaw
wait $writer
reap_reader slow

rmdir /export/doomed
busybox stat -f /proc/self/fd/3 2>/dev/null || true
exec 3<&-
reap_reader error

inject-disconnect
read_file 4k 3
reap_reader disconnect

# A second run goes on from the first one's files, and they count against its cap.
cksum asked.dat asked-2.dat >asked.sums
# shellcheck disable=SC2016 # for the command's own shell
capture again trace-reader record -o asked.dat --ring 32K -- \
	sh -c 'kill -USR2 $PPID; exit 5'
cksum asked.dat asked-2.dat >again.sums
head -c 128K /dev/zero >asked-9.dat
capture crowded trace-reader record -o asked.dat --ring 32K --max-disk 128K

# Each snapshot takes some of the cap, until there is none.
fly capped --ring 32K --max-disk 128K
await_reader capped
taken=0
until busybox grep -q 'no room' capped.err; do
	kill -USR2 "${readers[capped]}" || true
	taken=$((taken + 1))
	wait-for sh -c "[ \$(busybox grep -c -e wrote -e 'no room' capped.err) -ge $taken ]"
done
reap_reader capped

# With --rotate, the oldest snapshots make room for more than the cap could hold.
fly rotating --ring 32K --max-disk 128K --rotate
await_reader rotating
for ((round = 1; round <= taken + 2; round++)); do
	kill -USR2 "${readers[rotating]}"
	wait-for sh -c "[ \$(busybox grep -c wrote rotating.err) -ge $round ]"
done
stop_reader rotating TERM
echo $((taken + 2)) >rotating.rounds

# The systemd unit's command, with as little privilege as the unit gives it.
unit=$(command -v xprt-trace-recorder.service)
OPTIONS=$(sed -n 's/^Environment="OPTIONS=\(.*\)"$/\1/p' "$unit")
command=$(sed -n 's|%S|.|; s|^ExecStart=/usr/bin/||p' "$unit")
mkdir xprt-trace
OPTIONS=$OPTIONS setpriv --bounding-set=-all --no-new-privs sh -c "exec $command" >unit.out 2>unit.err &
readers[unit]=$!
await_reader unit
write_file 4k 1
kill -USR2 "${readers[unit]}"
stop_reader unit TERM
busybox ls "$TRACING/instances" >instances.after
