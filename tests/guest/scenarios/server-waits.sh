#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Hold one synchronous WRITE on each of two slow disks, and one on a frozen export.
# Record the server with the module's events, and with stock events.

. lib.sh

DELAY_MS=400
STOCK='svc_*,svcrdma_*,nfsd_compound*,nfsd_write_start,sched_switch,sched_waking,block_bio_queue'
STOCK+=',contention_begin,ext4_sync_file_enter,xfs_file_fsync,xfs_log_force'

# write_as_user FILE SIZE: the size tells the tests which WRITE this is.
write_as_user() {
	setpriv --reuid 1234 --regid 1234 --clear-groups \
		dd if=/dev/zero of="/mnt/$1" bs="$2" count=1 oflag=direct,sync conv=notrunc status=none
}

slow-disk add ext4 ext4 bio >ext4.device
slow-disk add xfs xfs request >xfs.device
mkdir -m 777 /export/{.,ext4,xfs}/'a dir'
for dir in . ext4 xfs; do
	write_as_user "$dir/a dir/file" 512
done
[ -e "$TRACING/events/lock/contention_begin" ] || STOCK=${STOCK/,contention_begin/}

# A lone guest loses no packet, so a file stands in for one of the port's counters.
echo 5 >/tmp/counter
mount --bind /tmp/counter /sys/class/infiniband/*/ports/1/hw_counters/completer_retry_err

start_reader module record -o module.dat --group server,wait
start_reader stock record -o stock.dat --event "$STOCK"
await_reader module stock

slow-disk delay ext4 $DELAY_MS
write_as_user 'ext4/a dir/file' 4096
slow-disk delay ext4 0
echo 12 >/tmp/counter
slow-disk delay xfs $DELAY_MS
write_as_user 'xfs/a dir/file' 8192
slow-disk delay xfs 0

export-fs freeze
write_as_user 'a dir/file' 12288 &
writer=$!
wait-for sh -c 'ps -o stat= -C nfsd | grep -q D'
busybox usleep ${DELAY_MS}000
export-fs thaw
wait $writer

for source in module stock; do
	stop_reader $source
	trace-reader --format json --group server,wait $source.dat >$source.json
done
trace-reader events --format json --event xprt_listed_port module.dat >ports.json
busybox stat -c %i '/export/a dir/file' >fileid
