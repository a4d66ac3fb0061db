#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# installed.sh ORIGIN...: trace with nothing but what each folder of /work holds:
# programs in bin, and DKMS's module in updates.  Then run /work/example-*.sh,
# and interrupt those that are marked as endless once they have shown a WRITE.

. lib.sh

rm /opt/bin/trace-reader
path=$PATH

for origin; do
	PATH=/work/$origin/bin:$path
	cp -r "$origin/updates" "/lib/modules/$(uname -r)"
	[ "$origin" != "$1" ] || depmod
	modprobe xprt_trace
	start_reader "$origin" --group op --format json
	await_reader "$origin"
	write_file 4k 5
	read_file 4k 3
	stop_reader "$origin"
	rmmod xprt_trace
done

# The examples need something to see, and among it a request that is slow on any host.
while write_file 4k 1 && write_file 1M 1; do
	sleep 0.3
done &
writer=$!
shopt -s nullglob
for example in example-*.sh; do
	name=${example%.sh}
	if [ -e "$name.endless" ]; then
		eval "start_reader $name $(sed 's/^trace-reader//' "$example")"
		wait-for -t 300 busybox grep -qs WRITE "$name.out"
		stop_reader "$name"
	else
		capture "$name" bash "$example"
	fi
done
kill $writer
