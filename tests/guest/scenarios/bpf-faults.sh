#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# bpf-faults.sh closes: --source bpf with the rarer reasons for a close.
# bpf-faults.sh modules: it and doctor, with each module of build-module-replacements
# in place of the kernel's own.

# shellcheck source-path=SCRIPTDIR
. module-lib.sh
. lib.sh

# start_bpf NAME
start_bpf() {
	start_reader "$1" --format json --source bpf
	await_reader "$1"
}

# await_close NAME CAUSE
await_close() {
	wait-for busybox grep -q "\"close_cause\":\"$2\"" "$1.out"
}

# eth0 becomes a bond, which then fails over.
change_address() {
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
	ip link set eth0 type bond active_slave port1
	await_close module address_change
	ping_mount /mnt
	unmount_rdma
}

# No handshake daemon runs, so the server agrees to TLS and the handshake fails.
refuse_handshake() {
	enable_events rpc_tls_not_started
	capture tls-mount nfs-mount 4.2 tcp xprtsec=tls /tls
	wait-for sh -c '! busybox grep -qsx dst_port=2049 /sys/kernel/sunrpc/*/*/xprt-*/xprt_info'
	save handshakes
}

close_rarely() {
	start_reader module --format json
	start_bpf bpf
	await_reader module
	change_address
	refuse_handshake
	stop_reader module
	stop_reader bpf
}

miss_calls() {
	enable_events 'xprt_conn:*'
	exercise nested tcp
	wait-for busybox grep -qvx 0 /sys/module/xprt_trace/status/missed_calls
	: >"$TRACING/set_event"
	capture doctor-missed trace-reader doctor
}

# replace_rpcrdma VARIANT
replace_rpcrdma() {
	nfs-server stop
	remove_module rpcrdma
	busybox insmod "$(command -v "rpcrdma-$1.ko")"
	capture "doctor-$1" trace-reader doctor
}

# restart_server NAME: under a mount, while BPF watches.
restart_server() {
	nfs-server start
	start_bpf "$1"
	nfs-mount 3 rdma
	nfs-server restart
	ping_mount /mnt
	unmount_rdma
	await_close "$1" unmount
	stop_reader "$1"
}

replace_sunrpc() {
	remove_nfs
	remove_module rpcrdma
	remove_module sunrpc
	busybox insmod "$(command -v sunrpc-shifted.ko)"
	capture doctor-sunrpc trace-reader doctor
}

if [ "$1" = closes ]; then
	close_rarely
	exit
fi
miss_calls
replace_rpcrdma untraced
restart_server untraced
replace_rpcrdma stub
replace_rpcrdma renamed
replace_sunrpc
