#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# explain-faults.sh NAME...: in a pair of guests with nothing mounted, inject each
# fault and leave NAME.dat, NAME.json and, for some, NAME-server.dat.

. lib.sh

# fact KEY JSON: something that was injected.
fact() {
	facts+=",\"$1\": $2"
}

# The emulator is much slower in code that it runs for the first time.
mount_warm() {
	nfs-mount "$@"
	write_file 4k 2
	read_file 4k 4
	ping_mount
}

# begin [with-server]
begin() {
	with_server=${1-}
	[ -z "$with_server" ] || on-server explain-capture.sh start
	explain-capture.sh start
}

end() {
	echo 0 >"$TRACING/tracing_on"
	[ -z "$with_server" ] || on-server explain-capture.sh stop "$name-server.dat"
	explain-capture.sh stop "$name.dat"
}

# read_deep DEPTH COUNT
read_deep() {
	fio --name=deep --filename=/mnt/data --rw=read --bs=4k --size="$(($2 * 4))k" --direct=1 \
		--ioengine=libaio --iodepth="$1" >/dev/null
	fact depth "$1"
	fact reads "$2"
}

delay() {
	netem delay "$1ms"
	fact delay_ms "$1"
}

fault_healthy() {
	mount_warm 4.2 rdma
	begin with-server
	read_file 4k 16
	write_file 4k 12
	read_file 64k 3
	[ ! -e /mnt/missing ]
	end
}

fault_delay() {
	mount_warm 3 rdma nocto
	begin with-server
	read_file 4k 20
	delay 600
	read_file 4k 8
	netem off
	read_file 4k 12
	end
	fact delayed_reads 8
}

fault_long_path() {
	mount_warm 3 rdma nocto
	delay 25
	begin
	read_file 4k 16
	end
	netem off
}

fault_freeze() {
	mount_warm 3 rdma nocto
	begin with-server
	write_file 4k 12
	export-fs freeze
	write_file 4k 1 &
	sleep 1.5
	export-fs thaw
	wait $!
	write_file 4k 4
	end
	fact frozen_ms 1500
}

fault_threads() {
	local writers=()

	nfs-server stop
	nfs-server start 3
	mount_warm 3 rdma nocto
	begin with-server
	read_file 4k 12
	export-fs freeze
	for _ in 1 2 3; do
		write_file 4k 1 &
		writers+=($!)
	done
	sleep 1.5
	ping_mount &
	sleep 1.5
	export-fs thaw
	wait "${writers[@]}" $!
	end
	nfs-server start
	fact threads 3
	fact frozen_ms 3000
}

fault_slots() {
	local limit=/sys/module/nfs/parameters/max_session_slots before

	before=$(<$limit)
	echo 5 >$limit
	mount_warm 4.2 rdma
	echo "$before" >$limit
	delay 30
	begin
	read_deep 24 48
	end
	netem off
	fact slots 5
}

fault_credits() {
	local credits=/proc/sys/sunrpc/svc_rdma/max_requests
	local slots=/proc/sys/sunrpc/rdma_slot_table_entries

	on-server sh -c "echo 6 >$credits"
	echo 16 >$slots
	mount_warm 3 rdma nocto
	on-server sh -c "echo 64 >$credits"
	echo 128 >$slots
	delay 30
	begin
	read_deep 40 48
	end
	netem off
	fact credits 6
	fact slots 16
}

fault_stuck() {
	local writer

	mount_warm 3 rdma nocto
	begin with-server
	read_file 4k 10
	export-fs freeze
	write_file 4k 1 &
	writer=$!
	sleep 2
	for _ in 1 2 3 4 5; do
		ping_mount
	done
	end
	export-fs thaw
	wait $writer
	fact frozen_ms 2000
	fact overtaken_by 5
}

fault_storm() {
	mount_warm 3 rdma nocto
	begin
	for _ in 1 2 3 4; do
		inject-disconnect
		ping_mount
		ping_mount
	done
	end
	fact closes 4
}

# Each mount makes a transport, finds no listener, and destroys it.
fault_mount_loop() {
	nfs-server stop
	begin
	for _ in 1 2 3 4 5 6; do
		if nfs-mount 4.2 rdma 2>/dev/null; then return 1; fi
	done
	end
	nfs-server start
	fact mounts 6
}

fault_no_device() {
	mount_warm 3 rdma nocto
	rdma-device remove
	begin
	ping_mount &
	sleep 7
	end
	rdma-device add
	wait $!
}

fault_blackout() {
	mount_warm 3 rdma nocto
	begin
	read_file 4k 8
	netem loss 100%
	ping_mount &
	wait-for grep -q xprt_op_close "$TRACING/trace"
	netem off
	wait $!
	end
}

# The export stays frozen to the end, for several of the mount's time-outs.
fault_resend() {
	mount_warm 3 tcp nocto,timeo=5,retrans=10
	begin
	write_file 4k 4
	export-fs freeze
	write_file 4k 1 &
	sleep 6
	end
	export-fs thaw
	wait $!
}

# nfsd answers JUKEBOX while a local process has a lease, and the client waits 5 s each time.
fault_jukebox() {
	mount_warm 3 rdma nocto
	on-server sh -c 'head -c 4096 /dev/zero >/export/leased'
	[ -s /mnt/leased ]
	begin
	on-server hold-lease /export/leased 14
	dd if=/mnt/leased of=/dev/null bs=4k count=1 iflag=direct status=none
	end
	fact lease_ms 14000
}

fault_stale() {
	mount_warm 3 rdma nocto
	on-server sh -c 'head -c 4096 /dev/zero >/export/gone'
	exec 3</mnt/gone
	on-server rm /export/gone
	begin
	read_file 4k 4
	if dd of=/dev/null bs=4k count=1 iflag=direct status=none <&3 2>/dev/null; then return 1; fi
	end
	exec 3<&-
}

# The caller shares a CPU quota with a busy loop, so its replies wait for the next period.
fault_quota() {
	local group=/tmp/cgroup/slow paths=()

	mount_warm 3 rdma nocto
	mkdir -p /tmp/cgroup
	mount -t cgroup2 none /tmp/cgroup
	echo +cpu >/tmp/cgroup/cgroup.subtree_control
	mkdir $group
	echo 100000 1000000 >$group/cpu.max
	for _ in {1..60}; do
		paths+=(/mnt)
	done
	(echo $BASHPID >$group/cgroup.procs && while :; do :; done) &
	begin
	(echo $BASHPID >$group/cgroup.procs && exec busybox stat -f "${paths[@]}" >/dev/null)
	kill $!
	end
	fact throttled_ms 900
}

on-server sh -c 'head -c 256k /dev/zero >/export/data'
for name; do
	facts=
	"fault_${name//-/_}"
	! grep -q ' /mnt nfs' /proc/mounts || nfs-umount
	echo "{\"kernel\": \"$(uname -r)\"$facts}" | jq . >"$name.json"
done
