#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The tools of someone who is called when a hang has already begun.

# shellcheck source-path=SCRIPTDIR
. lib.sh

# await_screen NAME PATTERN: leave the first screen with PATTERN in NAME.screen.
await_screen() {
	wait-for sh -c "busybox sleep 0.2; tmux capture-pane -p >$1.screen; busybox grep -q '$2' $1.screen"
}

write_file 4k 1
tmux new-session -d -x 80 -y 24 trace-reader top --interval 100ms
await_screen resting 'at rest'

export-fs freeze
read -r before _ </proc/uptime
dd if=/dev/zero of=/mnt/data bs=4k count=1 oflag=direct conv=notrunc status=none &
writer=$!
echo $writer >writer
wait-for sh -c "busybox cat /sys/kernel/debug/sunrpc/rpc_clnt/*/tasks >tasks;
		busybox grep -q 'WRITE.*xprt_pending' tasks"
read -r sent _ </proc/uptime
await_screen woken "WRITE .*dd.$writer"
await_screen found '^stuck'
tmux send-keys q

read -r asked _ </proc/uptime
capture module trace-reader top --once --format json
capture default trace-reader --duration 1s --format json
read -r answered _ </proc/uptime
echo "$before $sent $asked $answered" >uptimes
capture explain trace-reader explain --duration 1s --format json
capture stall trace-reader record -o stall.dat --ring 1M --trigger stall=1s --count 1
capture stock trace-reader top --once --format json --group rpc

rmmod xprt_trace
capture bpf trace-reader record -o bpf.dat --group all -- sh -c "export-fs thaw; ls /mnt/new; exit 0"
wait $writer
