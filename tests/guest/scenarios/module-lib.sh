# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Shared by the scenarios that test the module through tracefs alone.

set -Eeu -o pipefail
trap 'echo "${BASH_SOURCE[0]}:$LINENO: failed: $BASH_COMMAND" >&2; save failure' ERR

# shellcheck disable=SC2034 # for the scenarios
INJECT=/sys/kernel/debug/xprt_trace/inject_disconnect KPROBES=/sys/kernel/debug/kprobes/list
STATUS=/sys/module/xprt_trace/status

# enable_events [-i INSTANCE] EVENT...
enable_events() {
	local dir=$TRACING event

	if [ "$1" = -i ]; then
		dir=$TRACING/instances/$2
		shift 2
	fi
	for event; do
		echo "$event" >>"$dir/set_event"
	done
}

# save NAME: move what has been traced to NAME.trace.
save() {
	busybox cat "$TRACING/trace" >"/work/$1.trace"
	: >"$TRACING/trace"
}

# save_status NAME: the module's status files, as "FILE: TEXT" lines.
save_status() {
	local file

	for file in "$STATUS"/*; do
		echo "${file##*/}: $(<"$file")"
	done >"/work/$1.status"
}

# await PATTERN: wait until the trace has a matching line.
await() {
	wait-for busybox grep -Eq "$1" "$TRACING/trace"
}

# exercise ACTION PROTO [PORT [ADDRESS]]: see tests/kmod/rpc_exercise.c.
exercise() {
	local port=2049

	[ "$2" = tcp ] || port=20049
	busybox insmod "$KMODS/rpc_exercise.ko" "action=$1" "proto=$2" \
		"port=${3:-$port}" "address=${4:-$SERVER}"
	busybox rmmod rpc_exercise
}

# ping_mount DIRECTORY: make one call; the result is never cached.
ping_mount() {
	busybox stat -f "$1" >/dev/null
}

# transport_of PORT: the id, according to sysfs, of the one transport to PORT.
transport_of() {
	local info

	for info in /sys/kernel/sunrpc/xprt-switches/*/xprt-*/xprt_info; do
		if busybox grep -q "^dst_port=$1\$" "$info"; then
			info=${info%/*}
			info=${info##*/xprt-}
			echo "${info%-*}"
			return
		fi
	done
	return 1
}

# unmount_and_wait PORT: transports are destroyed in the background.
unmount_and_wait() {
	busybox umount /mnt
	await "xprt_op_destroy: .*:$1\$"
}

load() {
	busybox insmod "$KMODS/xprt_trace.ko" "$@"
}

unload() {
	busybox rmmod xprt_trace
}

# Transports, which pin their module, are destroyed in the background.
remove_module() {
	wait-for busybox rmmod "$1" 2>/dev/null
}

# One call and its connection's whole life.
call_and_save() {
	exercise call "$2"
	await xprt_op_destroy
	save "$1"
}

# Stop the NFS daemons that every guest boots with, so that sunrpc can go.
remove_nfs() {
	local pid

	for pid in $(pidof rpcbind nfsdcld rpc.mountd); do
		kill -9 "$pid"
	done
	wait-for busybox umount /proc/fs/nfsd 2>/dev/null
	wait-for busybox umount /var/lib/nfs/rpc_pipefs 2>/dev/null
	wait-for modprobe -r nfsd nfsv3 nfsv4
	modprobe -r lockd
}
