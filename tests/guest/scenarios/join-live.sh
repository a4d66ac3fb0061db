#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Trace the server live, by itself and together with its client on this machine.

. lib.sh

write_file 4k 3
pgrep -x nfsd >nfsd.pids
start_reader server --group server --format json
start_reader both --group op,server --format json
await_reader server both

read_file 4k 3
export-fs freeze
write_file 64k 1 &
wait-for busybox grep -qs 'WRITE.*xprt_pending' /sys/kernel/debug/sunrpc/rpc_clnt/*/tasks
sleep 1
export-fs thaw
wait $!

stop_reader server
stop_reader both
