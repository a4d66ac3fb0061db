#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# module-faults.sh [tls]: transport ids, missed calls, and the rarer reasons
# for a close.  These depend most on the kernel's version.

# shellcheck source=tests/guest/scenarios/module-lib.sh
. module-lib.sh

EVENTS=('xprt_conn:*' 'xprt_op:*' 'xprt_probe:*')

# Enough calls to use each of a mount's transports.
use_mount() {
	dd if=/dev/zero of="$1/data" bs=4k count=8 oflag=direct status=none
}

# One mount goes while no event is enabled, and another takes its memory.
transport_ids() {
	nfs-mount 3 tcp nconnect=3 /tcp
	nfs-mount 3 rdma
	enable_events "${EVENTS[@]}"
	use_mount /tcp
	use_mount /mnt
	save ids-first

	: >"$TRACING/set_event"
	wait-for sh -c "! busybox grep -q xprt_release $KPROBES"
	busybox umount /tcp
	wait-for sh -c "! ss -Htn state established dport = 2049 | grep -q ."
	nfs-mount 3 tcp nconnect=3 /tcp
	enable_events "${EVENTS[@]}"
	use_mount /mnt
	use_mount /tcp
	save ids-second
	busybox umount /tcp
}

missed_calls() {
	save_status before
	exercise nested tcp
	await xprt_probe_loss
	save_status nested
	save nested

	echo 0 >"${KPROBES%/*}/enabled"
	until busybox grep -q xprt_probe_loss "$TRACING/trace"; do
		use_mount /mnt
	done
	echo 1 >"${KPROBES%/*}/enabled"
	save disarmed
}

# eth0 becomes a bond, which then fails over to a port with another address.
address_change() {
	unmount_and_wait 20049
	nfs-server stop
	rdma-device remove
	modprobe bonding max_bonds=0
	ip -batch - <<-EOF
		link delete eth0
		link add eth0 type bond mode active-backup fail_over_mac active
		link add port0 master eth0 type dummy
		link add port1 master eth0 type dummy
		address add $SERVER/24 dev eth0
		link set eth0 up
	EOF
	rdma-device add
	nfs-server start
	nfs-mount 3 rdma
	: >"$TRACING/trace"
	ip link set eth0 type bond active_slave port1
	await 'xprt_op_close: .*:20049$'
	ping_mount /mnt
	save address_change
}

# No handshake daemon runs, so the server agrees to TLS and the handshake fails.
refused_handshake() {
	enable_events rpc_tls_not_started
	nfs-mount 4.2 tcp xprtsec=tls /tls 2>tls.err && return 1
	wait-for sh -c "[ \$(grep -c xprt_conn_create $TRACING/trace) = \
		\$(grep -c xprt_op_destroy $TRACING/trace) ]"
	save tls
	trace-reader --format json tls.trace >tls.json
}

transport_ids
missed_calls
trace-reader --format json nested.trace >nested.json
address_change
[ $# = 0 ] || refused_handshake
