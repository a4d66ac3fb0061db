#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# reader-faults.sh DELAY_MS: one live reader watches a mount across a real link,
# which is first slowed and then loses its connection in one way after another.

. lib.sh

# closed_by CAUSE [FILE]
closed_by() {
	wait-for busybox grep -Eq "\"close_cause\": ?\"$1\"" "${2:-faults.out}"
}

start_reader faults --format json
await_reader faults
nfs-mount 3 rdma

write_file 1k 5
netem delay "$1ms"
read_file 1k 5
netem off

inject-disconnect
ping_mount
closed_by injected
# The reply can beat the close, and then nothing has reconnected.
ping_mount

nfs-server stop
closed_by peer
ping_mount &
closed_by connect_failed
nfs-server start
wait $!

rdma-device remove
closed_by device_removal
rdma-device add
ping_mount

unmount_rdma
stop_reader faults

# The server is there, but answers too late.
nfs-mount 3 rdma timeo=10
start_reader timeout --format json
await_reader timeout
export-fs freeze
busybox chmod 600 /mnt/data &
closed_by timeout timeout.out
export-fs thaw
wait $!
stop_reader timeout
