#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Record after a hang has begun: one process waits for a WRITE to a frozen export,
# another for a file lock.  The export is thawed while the second recording runs.

. lib.sh

write_file 4k 1
exec 9>/mnt/locked
flock 9
flock /mnt/locked true 9>&- &
locker=$!
export-fs freeze
dd if=/dev/zero of=/mnt/data bs=4k count=1 oflag=direct conv=notrunc status=none 9>&- &
writer=$!
echo "$writer $locker" >pids
wait-for sh -c 'busybox grep -qs "WRITE.*xprt_pending" /sys/kernel/debug/sunrpc/rpc_clnt/*/tasks'
wait-for sh -c 'busybox grep -qs nfsd_dispatch /proc/[0-9]*/stack'
busybox cat /sys/kernel/debug/sunrpc/rpc_clnt/*/tasks >tasks.txt

# The reader mounts debugfs for itself if it must.
umount /sys/kernel/debug
trace-reader record --group rpc,server --duration 2s -o hung.dat
trace-reader events --format json hung.dat >hung.json

start_reader thawed record --group rpc -o thawed.dat
await_reader thawed
wait-for sh -c 'trace-reader events thawed.dat | busybox grep -q xprt_listed_thread'
export-fs thaw
wait $writer
stop_reader thawed
trace-reader events --format json thawed.dat >thawed.json
exec 9>&-
wait $locker
