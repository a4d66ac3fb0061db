#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Freeze the export under a WRITE while explain watches, first with the module's
# events and until interrupted, then with the stock ones and for a set time.

. lib.sh

# start NAME OPTION...
start() {
	# A shell's background jobs ignore SIGINT unless it has job control.
	set -m
	trace-reader explain "${@:2}" >"$1" 2>"$1.err" &
	reader=$!
	set +m
	wait-for grep -qs '^trace-reader: tracing' "$1.err"
}

write_file 4k 12

start interrupted.json --format json
write_file 4k 12
export-fs freeze
write_file 4k 1 &
sleep 3
export-fs thaw
wait $!
kill -INT $reader
wait $reader

export-fs freeze
start timed.txt --group rpc,rdma,nfs --duration 10s
write_file 4k 1 &
wait $reader
export-fs thaw
wait $!
