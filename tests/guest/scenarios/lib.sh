# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Shared by the scenarios that record fixtures or run the reader.

set -Eeu -o pipefail
trap 'echo "${BASH_SOURCE[0]}:$LINENO: failed: $BASH_COMMAND" >&2' ERR

# The stock events of an NFS client.  The server's are in the same systems.
enable_stock_events() {
	local dir=$1 system event

	for system in sunrpc rpcrdma nfs nfs4; do
		echo 1 >"$dir/events/$system/enable"
	done
	for event in "$dir"/events/{sunrpc,rpcrdma}/{svc,cache_}*/enable; do
		[ ! -e "$event" ] || echo 0 >"$event"
	done
}

# write_file BLOCK_SIZE COUNT and read_file BLOCK_SIZE COUNT bypass the page
# cache, so that a block of up to 128 KiB is exactly one call.
write_file() {
	dd if=/dev/zero of=/mnt/data bs="$1" count="$2" oflag=direct conv=notrunc status=none
}

read_file() {
	dd if=/mnt/data of=/dev/null bs="$1" count="$2" iflag=direct status=none
}

# One call, which no cache can answer: FSSTAT in version 3, STATFS in 4.
ping_mount() {
	busybox stat -f /mnt >/dev/null
}

# Wait until no RPC is in progress.
await_idle() {
	wait-for sh -c '! busybox grep -qs . /sys/kernel/debug/sunrpc/rpc_clnt/*/tasks'
}

# Unmount, and wait for the RDMA transport, which is destroyed in the background.
unmount_rdma() {
	nfs-umount
	wait-for sh -c '! busybox grep -qsx dst_port=20049 /sys/kernel/sunrpc/*/*/xprt-*/xprt_info'
}

# trace-cmd would copy these, megabytes in all, into its file.
hide_symbols() {
	echo >/tmp/empty
	mount --bind /tmp/empty /proc/kallsyms
	mount --bind /tmp/empty "$TRACING/printk_formats"
}

# The same, and the formats of the events that are not in the trace.
hide_the_unused() {
	local patterns

	patterns=$(sed -En 's|^[^#].* [0-9.]+: (\w+): .*|*/\1/format|p' "$TRACING/trace" | sort -u)
	rm -rf /tmp/events
	mkdir /tmp/events
	# shellcheck disable=SC2086 # a list of patterns
	(cd "$TRACING/events" && cp --parents header_* ftrace/print/format $patterns /tmp/events)
	mount --bind /tmp/events "$TRACING/events"
	hide_symbols
}

declare -A readers

# start_reader NAME ARGUMENT...: its output goes to NAME.out and NAME.err.
# The shell would have a background command ignore SIGINT.
start_reader() {
	env --default-signal trace-reader "${@:2}" >"$1.out" 2>"$1.err" &
	readers[$1]=$!
}

# await_reader NAME...: wait until they are tracing.
await_reader() {
	local name ready='^trace-reader: tracing'

	for name; do
		wait-for sh -c "busybox grep -qs '$ready' $name.err || [ ! -e /proc/${readers[$name]} ]" ||
			true
		busybox grep -qs "$ready" "$name.err" || { cat "$name.err" >&2 && false; }
	done
}

# Start a JSON reader for each source that this kernel has, and name them in "sources".
start_each_source() {
	sources=(module stock)
	if [ -e /sys/kernel/btf/sunrpc ]; then
		sources+=(bpf)
		start_reader bpf --format json --source bpf
		# Loading takes seconds of a CPU, which quick polling would take from it.
		until [ -s bpf.err ]; do
			busybox sleep 0.5
		done
	fi
	start_reader module --format json --group op,conn
	start_reader stock --format json --group rpc,rdma,nfs
	await_reader "${sources[@]}"
}

# reap_reader NAME: wait until it has ended, and leave NAME.status.
reap_reader() {
	local status=0

	wait "${readers[$1]}" 2>/dev/null || status=$?
	echo $status >"$1.status"
}

# stop_reader NAME [SIGNAL]
stop_reader() {
	kill -"${2:-INT}" "${readers[$1]}"
	reap_reader "$1"
}

# Print the microseconds from the end of a call, on an idle system, until a
# reader's line for it arrives on standard input.
measure_delays() {
	local line start

	for _ in {1..9}; do
		ping_mount
		start=${EPOCHREALTIME/./}
		while read -r -t 60 line; do
			[[ $line != *FSSTAT* ]] || break
		done
		echo $((${EPOCHREALTIME/./} - start))
		sleep 0.1
	done
}

# capture NAME COMMAND...: leave NAME.out, NAME.err and NAME.status.
capture() {
	local status=0

	"${@:2}" >"$1.out" 2>"$1.err" || status=$?
	echo $status >"$1.status"
}

start_counting() {
	busybox cat /proc/self/mountstats >/tmp/mountstats
}

# Print as JSON what the kernel has counted per procedure since start_counting.
print_counts() {
	awk '
	BEGIN {
		n = split("ops transmissions timeouts bytes_sent bytes_received" \
			  " queue_ms rtt_ms execute_ms errors", names)
	}
	$1 ~ /^[A-Z_]+:$/ && NF == n + 1 {
		proc = substr($1, 1, length($1) - 1)
		for (i = 1; i <= n; i++)
			count[proc, i] += FILENAME == ARGV[1] ? -$(i + 1) : $(i + 1)
		if (FILENAME != ARGV[1] && count[proc, 1] > 0)
			procs[++used] = proc
	}
	END {
		print "{"
		for (p = 1; p <= used; p++) {
			printf "    \"%s\": {", procs[p]
			for (i = 1; i <= n; i++)
				printf "\"%s\": %d%s", names[i], count[procs[p], i],
				       i < n ? ", " : p < used ? "},\n" : "}\n"
		}
		print "  }"
	}' /tmp/mountstats /proc/self/mountstats
}
