#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Save what the kernel says of the module's events, parameters and control files.

set -eu

for event in "$TRACING"/events/xprt_{op,conn,probe,app}/*/; do
	event=${event%/}
	busybox cat "$event/format" >"$(busybox basename "${event%/*}"):${event##*/}.format"
done
for file in /sys/module/xprt_trace/parameters/*; do
	echo "${file##*/} mode $(busybox stat -c %a "$file") default $(<"$file")"
done >parameters
modinfo -p "$KMODS/xprt_trace.ko" >parameter-types

busybox rmmod xprt_trace
load-module allow_inject=1
busybox stat -c '%n mode %a' /sys/kernel/debug/xprt_trace/* /sys/module/xprt_trace/status/* \
	>control-files
