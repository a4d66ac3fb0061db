#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# faults.sh SOURCES FAULT...: in a pair of guests, inject each FAULT under an
# application, and record both ends.  SOURCES is a list with commas:
#
#   all     record --group all, from the module if it is loaded, and else from BPF
#   stock   systems of stock events, as a bug report would have them
#
# Starting a recorder is slow, so SOURCE-client.dat and SOURCE-server.dat hold all the
# faults.  Each fault leaves a folder, with its first and last second in "window", the
# application's own times in "victim", and the truth in "culprit" or "device".

# shellcheck source-path=SCRIPTDIR
. lib.sh

SECONDS_HELD=4
STOCK_EVENTS=sunrpc,rpcrdma,filelock,tcp_retransmit_skb,lock
CLIENT_EVENTS=nfs,nfs4,balance_dirty_pages,folio_wait_writeback,writeback_start
SERVER_EVENTS=nfsd,block,jbd2,sched_switch,sched_waking
SERVER_EVENTS+=",ext4_sync_file_*,xfs_file_fsync,xfs_log_force"

start_recorders() {
	local source events=$SERVER_EVENTS

	[ "$ROLE" = server ] || events=$CLIENT_EVENTS
	for source in ${recorded//,/ }; do
		case $source in
		all) set -- --group all ;;
		stock) set -- --event "$STOCK_EVENTS,$events" ;;
		esac
		start_reader "$source-$ROLE" record -o "$source-$ROLE.dat" "$@"
		# Enabling a thousand events takes a CPU that quick polling would take from it.
		until busybox grep -qs '^trace-reader: tracing' "$source-$ROLE.err"; do
			kill -0 $! || { cat "$source-$ROLE.err" >&2 && false; }
			busybox sleep 1
		done
	done
	echo "${readers[@]}" >/tmp/recorders
}

stop_recorders() {
	local pid pids

	read -ra pids </tmp/recorders
	kill -INT "${pids[@]}"
	for pid in "${pids[@]}"; do
		wait-for -t 600 sh -c "busybox sleep 1; [ ! -e /proc/$pid/exe ]"
	done
}

# on_both FUNCTION
on_both() {
	on-server faults.sh --call "$1" "$recorded" &
	local server=$!

	"$1"
	wait $server
}

mark_window() {
	local now

	read -r now _ </proc/uptime
	echo "$now" >>"$fault/window"
}

# begin MOUNT_ARGUMENT...: mount, and make some healthy requests.
begin() {
	nfs-mount "$@"
	actor warm-up direct-read /mnt/data 2 >/dev/null
	mark_window
	actor usual direct-read /mnt/data 20 >/dev/null
}

victim() {
	actor victim "$@" >>"$fault/victim"
}

# culprit ACTION PATH [SECONDS [WRAPPER]]: start one on the server, and wait until it is in the way.
culprit() {
	on-server sh -c "${4-} actor culprit $1 $2 ${3:-$SECONDS_HELD} >$fault/culprit 2>&1 &
		wait-for test -s $fault/culprit"
}

# later COMMAND: run it on the server once the fault has lasted long enough.
later() {
	on-server sh -c "(busybox sleep $SECONDS_HELD; $1) >/dev/null 2>&1 &"
}

# slow_disk FILESYSTEM KIND
slow_disk() {
	slow-disk add "$1" "$1" "$2" >"$fault/device"
	begin 4.2 rdma
	actor usual fsync "/mnt/$1/data" 1 >/dev/null
	slow-disk delay "$1" 700
	victim fsync "/mnt/$1/data" 2
	slow-disk delay "$1" 0
}

disk_ext4() {
	slow_disk ext4 bio
}

disk_xfs() {
	slow_disk xfs request
}

freeze() {
	begin 4.2 rdma
	export-fs freeze
	later 'export-fs thaw'
	victim direct-write /mnt/data 1
}

directory_lock() {
	on-server mkdir /export/held
	begin 3 rdma
	culprit hold-directory /export/held
	victim create /mnt/held/file 1
}

# The culprit takes the one CPU that nfsd may use, and leaves the other to the network.
cpu_hog() {
	# shellcheck disable=SC2016 # for the server's shell
	local pin='for pid in $(pgrep -x nfsd); do busybox taskset -p $0 $pid; done >/dev/null'

	on-server sh -c "$pin" 2
	begin 4.2 tcp
	culprit hold-cpu - "" 'taskset 2'
	victim direct-read /mnt/data 40
	on-server sh -c "$pin" 3
}

mountd() {
	begin 3 rdma
	on-server sh -c 'pkill -STOP -x rpc.mountd; exportfs -f'
	later 'pkill -CONT -x rpc.mountd'
	victim direct-read /mnt/data 1
}

# Every eighth packet or so; the client's own count of retransmissions is the truth.
loss() {
	begin 4.2 tcp
	nstat -n
	netem loss 12%
	victim direct-write /mnt/data 6
	netem off
	nstat -z TcpRetransSegs >"$fault/retransmissions"
}

# It looks like loss, and like a slow server.
delay() {
	begin 4.2 tcp
	netem delay 120ms
	victim direct-read /mnt/data 20
	netem off
}

# The server's machine is also the other client.
other_client() {
	on-server sh -c 'grep -q /other /proc/mounts || nfs-mount 4.2 tcp "" /other'
}

file_lock() {
	other_client
	begin 4.2 rdma
	culprit hold-lock /other/locked
	victim lock /mnt/locked 1
}

# The other client is slow to return its delegation.  NFSv3 tries again after 5 s.
delegation() {
	other_client
	on-server sh -c 'echo text >/export/delegated'
	begin 3 rdma
	culprit hold-open /other/delegated 10
	on-server tc qdisc add dev lo root netem delay 40ms
	victim create /mnt/delegated 1
	on-server tc qdisc del dev lo root
}

id_mapper() {
	local numeric=/sys/module/nfs/parameters/nfs4_disable_idmapping

	echo "create id_resolver * * /bin/sleep $SECONDS_HELD" >/etc/request-key.d/id_resolver.conf
	echo 0 >$numeric
	begin 4.2 rdma
	victim chown /mnt/data 1234
	echo 1 >$numeric
}

dirty_limit() {
	begin 4.2 tcp
	netem delay 50ms
	echo 524288 >/proc/sys/vm/dirty_bytes
	victim write /mnt/large 64
	echo 20 >/proc/sys/vm/dirty_ratio
	netem off
}

noac() {
	on-server sh -c 'mkdir -p /export/lib/python/site; echo >/export/lib/python/site/module.py'
	begin 4.2 tcp noac
	victim stat /mnt/lib/python/site/module.py 100
}

# Eight readers keep the session's two slots full.
slots() {
	local limit=/sys/module/nfs/parameters/max_session_slots usual jobs=()

	usual=$(<$limit)
	echo 2 >$limit
	begin 4.2 tcp
	netem delay 100ms
	for _ in {1..8}; do
		actor culprit direct-read /mnt/data 10 >>"$fault/culprit" &
		jobs+=($!)
	done
	wait-for busybox grep -qs 'Slot table' /sys/kernel/debug/sunrpc/rpc_clnt/*/tasks
	victim direct-read /mnt/data 3
	wait "${jobs[@]}"
	netem off
	echo "$usual" >$limit
}

healthy() {
	begin 4.2 rdma
	victim write /mnt/healthy 16
	victim fsync /mnt/healthy 3
	victim lock /mnt/healthy 3
	victim create /mnt/healthy 3
	victim stat /mnt/healthy 50
}

# The other client reclaims nothing, so the grace period lasts its ten seconds.
grace() {
	other_client
	begin 4.2 rdma
	nfs-server restart
	victim create /mnt/after-restart 1
}

if [ "$1" = --call ]; then
	recorded=$3
	"$2"
	exit
fi

recorded=$1
shift
# XFS has its events only once it is loaded.
on-server modprobe xfs
on-server dd if=/dev/zero of=/export/data bs=64k count=1 status=none
on_both start_recorders
trap 'on_both stop_recorders' EXIT
for fault; do
	mkdir "$fault"
	# A fault that cannot be injected fails its own tests, and spares the others.
	"$fault" >"$fault/log" 2>&1 &
	wait $! || touch "$fault/failed"
	mark_window
	nfs-umount || true
done
