#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Run static-reader in a root that has nothing else but the kernel's file systems.

# shellcheck source-path=SCRIPTDIR
. lib.sh

mkdir -p /empty/{proc,sys,dev}
cp /opt/bin/static-reader /empty/trace-reader
for dir in proc sys dev; do
	mount --rbind "/$dir" "/empty/$dir"
done
printf '#!/bin/sh\nexec chroot /empty /trace-reader "$@"\n' >/opt/bin/trace-reader

start_reader record record -o /capture.dat
await_reader record
write_file 4k 5
read_file 4k 3
stop_reader record
capture read trace-reader --format json /capture.dat

if [ -e /sys/kernel/btf/sunrpc ]; then
	start_reader bpf --format json --source bpf
	wait-for -t 300 sh -c 'busybox sleep 0.5; [ -s bpf.err ]'
	await_reader bpf
	write_file 4k 5
	read_file 4k 3
	stop_reader bpf
else
	capture bpf trace-reader --source bpf --duration 1s
fi
