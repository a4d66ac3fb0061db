#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# --source bpf beside the module, on one workload with every kind of fault that a
# lone guest allows.  Then without the module, and what it says when it cannot run.

. lib.sh

# Under emulation, loading the programs takes seconds of a CPU that this must leave to it.
await_loading() {
	local name

	for name; do
		until [ -s "$name.err" ]; do
			busybox sleep 0.5
		done
	done
	await_reader "$@"
}

# await_output NAME COUNT PATTERN: wait until that many lines of NAME.out match.
await_output() {
	wait-for sh -c "[ \$(busybox grep -Ec '$3' $1.out) -ge $2 ]"
}

await_transports_gone() {
	wait-for sh -c '! busybox grep -qsE "^dst_port=[1-9]" /sys/kernel/sunrpc/*/*/xprt-*/xprt_info'
}

# hang DIRECTORY: leave a MKDIR waiting at the server, for longer than the filter's limit.
hang() {
	export-fs freeze
	busybox mkdir "$1" &
	wait-for sh -c 'busybox grep -qs "MKDIR.*xprt_pending" /sys/kernel/debug/sunrpc/rpc_clnt/*/tasks'
	sleep 0.5
}

# work PROTO: on its mount, with a disconnect.  What is counted follows one READLINK and ends
# with the next.
work() {
	busybox readlink "/mnt/$1-from" >/dev/null
	start_counting
	write_file 3000 10
	write_file 1M 1
	read_file 4k 20
	[ ! -e /mnt/missing ]
	hang "/mnt/$1"
	export-fs thaw
	wait $!
	busybox readlink "/mnt/$1-to" >/dev/null
	print_counts >"$1.counts"

	nfs-server restart
	ping_mount
}

remove_device() {
	rdma-device remove
	await_output module 1 device_removal
	rdma-device add
	nfs-server restart
	ping_mount
}

# exercise ACTION PROTO PORT [ADDRESS]: see tests/kmod/rpc_exercise.c.
exercise() {
	busybox insmod "$KMODS/rpc_exercise.ko" "action=$1" "proto=$2" "port=$3" "address=${4:-$SERVER}"
	busybox rmmod rpc_exercise
}

unusual_calls() {
	local action

	for action in no_memory no_slot restart idle bad_name; do
		exercise $action rdma 20049
	done
	exercise call rdma 9
	exercise call tcp 9 ::1
	exercise abandon tcp 2049 192.0.2.99

	echo 1023 >/proc/sys/sunrpc/min_resvport
	echo 1022 >/proc/sys/sunrpc/max_resvport
	exercise abandon tcp 2049
	echo 1023 >/proc/sys/sunrpc/max_resvport
	echo 665 >/proc/sys/sunrpc/min_resvport
}

compare_sources() {
	local name names=(module module-events recorder bpf-events slow tiny no-rdma-btf)

	start_reader module --format json
	start_reader module-events events --format json
	start_reader recorder record --source bpf -o /tmp/bpf.dat
	start_reader bpf-events events --format json --source bpf
	start_reader slow --format json --source bpf --slower-than 100ms
	start_reader tiny events --format json --source bpf --buffer-size 4K
	await_loading "${names[@]::6}"

	mkdir /tmp/btf
	cp /sys/kernel/btf/{vmlinux,sunrpc} /tmp/btf
	mount --bind /tmp/btf /sys/kernel/btf
	start_reader no-rdma-btf events --format json --source bpf
	await_loading no-rdma-btf
	umount /sys/kernel/btf

	kill -STOP "${readers[tiny]}"
	work rdma
	kill -CONT "${readers[tiny]}"
	remove_device
	unmount_rdma
	unusual_calls
	await_transports_gone

	# The last call must not be repeated while the readers stop.
	nfs-mount 3 tcp timeo=6000
	work tcp
	hang /mnt/never
	kill -INT "${readers[@]}"
	for name in "${names[@]}"; do
		reap_reader "$name"
	done
	export-fs thaw
	wait $!
	install -m 644 /tmp/bpf.dat .
	capture bpf trace-reader --format json bpf.dat
}

switch_kprobes_off() {
	echo 0 >/sys/kernel/debug/kprobes/enabled
	capture no-kprobes trace-reader --source bpf --duration 1s
	capture doctor-no-kprobes trace-reader doctor
	echo 1 >/sys/kernel/debug/kprobes/enabled
}

# It starts on a kernel that takes no unsigned module and has no rpcrdma.
do_without_modules() {
	nfs-server stop
	wait-for rmmod xprt_trace rpcrdma
	rpc.nfsd --grace-time 10
	mount -t securityfs securityfs /sys/kernel/security
	echo integrity >/sys/kernel/security/lockdown
	capture insmod load-module
	ping_mount

	mkfifo /tmp/lines
	ln -s /tmp/lines prompt.out
	start_reader prompt --format json --source bpf
	exec 3</tmp/lines
	await_loading prompt
	measure_delays <&3 >delays
	rm prompt.out
	busybox cat <&3 >prompt.out &
	exec 3<&-

	modprobe rpcrdma
	wait-for busybox grep -q rpcrdma_xprt_connect /sys/kernel/debug/kprobes/list
	# A poll that gives this call has come after the one that attached to rpcrdma.
	busybox mkdir /mnt/attached
	await_output prompt 1 MKDIR
	capture refused mount.nfs "$SERVER:/" /mnt/attached -o vers=4.2,proto=rdma,port=9,retry=0
	await_output prompt 1 connect_failed
	stop_reader prompt
}

# hiding DIRECTORY COMMAND...
hiding() {
	# shellcheck disable=SC2016 # for that shell
	unshare --mount sh -c 'mount -t tmpfs none "$0" && exec "$@"' "$@"
}

# with_btf_of MODULES COMMAND...: as if only these had BTF.  The files are empty.
with_btf_of() {
	hiding /sys/kernel/btf sh -c "cd /sys/kernel/btf && busybox touch $1 && exec ${*:2}"
}

refusals() {
	local reader=(trace-reader --source bpf --duration 1s) source

	capture no-btf hiding /sys/kernel/btf "${reader[@]}"
	capture no-module-btf with_btf_of vmlinux "${reader[@]}"
	capture no-sunrpc-btf with_btf_of "vmlinux nfs" "${reader[@]}"
	capture no-sunrpc hiding /sys/module "${reader[@]}"
	capture no-privilege setpriv --reuid 65534 --regid 65534 --clear-groups "${reader[@]}"
	capture doctor hiding /sys/kernel/btf trace-reader doctor
	echo confidentiality >/sys/kernel/security/lockdown
	for source in bpf ftrace perf; do
		capture "lockdown-$source" trace-reader --source $source --duration 1s
	done
}

for link in {rdma,tcp}-{from,to}; do
	busybox ln -s data "/export/$link"
done
await_idle
compare_sources
switch_kprobes_off
do_without_modules
refusals
