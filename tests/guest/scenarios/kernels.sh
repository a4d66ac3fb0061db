#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# kernels.sh [removal]: what must hold on every kernel.  A live reader for each source
# that the kernel has watches a workload on each kind of mount, and then connections
# that close for known causes.  Both guests also record the workloads, for the join.

# shellcheck source-path=SCRIPTDIR
. lib.sh

NAMESPACE_ADDRESS=192.0.2.130

start_tls() {
	mkdir /tmp/tls
	busybox tar -xf /opt/bin/tlshd.tar -C /tmp/tls
	cat >/etc/tlshd.conf <<-EOF
		[authenticate.client]
		x509.truststore=/tmp/tls/certificate.pem
		[authenticate.server]
		x509.certificate=/tmp/tls/certificate.pem
		x509.private_key=/tmp/tls/key.pem
	EOF
	modprobe tls
	/tmp/tls/ld-linux-x86-64.so.2 --library-path /tmp/tls /tmp/tls/tlshd -s \
		>"tlshd-$ROLE.log" 2>&1 &
	wait-for busybox grep -qs 'Built from' "tlshd-$ROLE.log"
}

# The namespace reaches the server through a veth pair and this guest's eth0.
make_namespace() {
	ip netns add job
	ip -batch - <<-EOF
		link add name outside type veth peer name inside netns job
		link set outside up
		route add $NAMESPACE_ADDRESS dev outside
	EOF
	ip -netns job -batch - <<-EOF
		address add $NAMESPACE_ADDRESS/24 dev inside
		link set inside up
		link set lo up
	EOF
	echo 1 >/proc/sys/net/ipv4/ip_forward
	echo 1 >/proc/sys/net/ipv4/conf/all/proxy_arp
}

workload() {
	local i jobs=()

	for i in 1 2 3; do
		busybox dd if=/dev/zero of="/mnt/file$i" bs=100k count=2 conv=fsync status=none &
		jobs+=($!)
	done
	wait "${jobs[@]}"
	write_file 3000 5
	write_file 256k 1
	read_file 4k 10
	read_file 256k 1
	[ ! -e /mnt/missing ]
	busybox rm /mnt/file[123] /mnt/data
}

# count NAME: what the kernel counts follows one READLINK, and ends with the next.
count() {
	await_idle
	busybox readlink "/mnt/$1-from" >/dev/null
	start_counting
	workload
	await_idle
	busybox readlink "/mnt/$1-to" >/dev/null
	print_counts >"$1.counts"
	busybox grep ' /mnt ' /proc/mounts >"$1.mount"
	echo "$1" >>mounts
	nfs-umount
}

count_on_each_mount() {
	nfs-mount 3 rdma
	count v3-rdma
	nfs-mount 4.2 rdma
	count v4-rdma
	nfs-mount 3 tcp nconnect=2
	count v3-tcp
	make_namespace
	nsenter --net=/run/netns/job nfs-mount 4.2 tcp
	count namespace
	if [ -e /opt/bin/tlshd.tar ]; then
		nfs-mount 4.2 tcp xprtsec=tls
		count tls
		busybox cat /proc/net/tls_stat >tls_stat
	fi
}

# close PORT CAUSE COMMAND...: run COMMAND, and wait until the module has seen the close.
close() {
	local pattern="\"peer\": ?\"$SERVER:$1\".*\"close_cause\": ?\"$2\"" before

	before=$(busybox grep -Ec "$pattern" module.out) || true
	"${@:3}"
	wait-for sh -c "[ \$(busybox grep -Ec '$pattern' module.out) -gt $before ]"
}

inject() {
	inject-disconnect
	ping_mount
}

# leave_idle PROTO PORT: the test module makes a call, and shortens the idle timer of five minutes.
leave_idle() {
	close "$2" idle busybox insmod "$KMODS/rpc_exercise.ko" action=idle "proto=$1" \
		"address=$SERVER" "port=$2"
	busybox rmmod rpc_exercise
}

close_in_each_way() {
	nfs-mount 3 rdma
	if [ -e /sys/kernel/debug/xprt_trace/inject_disconnect ]; then
		close 20049 injected inject
		ping_mount
	fi
	close 20049 peer nfs-server restart
	ping_mount
	if [ "$1" = removal ]; then
		close 20049 device_removal rdma-device remove
		rdma-device add
		ping_mount
	fi
	close 20049 unmount nfs-umount
	leave_idle rdma 20049

	nfs-mount 3 tcp
	close 2049 peer nfs-server restart
	ping_mount
	close 2049 unmount nfs-umount
	leave_idle tcp 2049
}

start_server() {
	local name

	for name in v3-rdma v4-rdma v3-tcp namespace tls; do
		busybox ln -s target "/export/$name-from"
		busybox ln -s target "/export/$name-to"
	done
	[ ! -e /opt/bin/tlshd.tar ] || start_tls
	start_reader server-capture record --group server -o server.dat
	await_reader server-capture
	echo "${readers[server-capture]}" >/tmp/recorder
}

stop_server() {
	kill -INT "$(</tmp/recorder)"
	wait-for test ! -e "/proc/$(</tmp/recorder)/exe"
}

case ${1-} in
start-server) start_server; exit ;;
stop-server) stop_server; exit ;;
esac

on-server kernels.sh start-server
[ ! -e /opt/bin/tlshd.tar ] || start_tls
start_each_source
start_reader module-capture record --group op,conn -o module.dat
start_reader stock-capture record --group rpc,rdma,nfs -o stock.dat
await_reader {module,stock}-capture

count_on_each_mount
on-server kernels.sh stop-server
close_in_each_way "${1-}"
for name in "${sources[@]}" {module,stock}-capture; do
	stop_reader "$name"
done
