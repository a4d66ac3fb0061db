#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# module-server.sh reject | slow: answer the NULL calls on standard input as
# nfsd never does: with a rejected credential, or after a long time.

call=/tmp/call.$$
while head -c 44 >$call && [ -s $call ]; do
	if [ "$1" = reject ]; then
		# REPLY, MSG_DENIED, AUTH_ERROR, AUTH_REJECTEDCRED
		marker='\x80\0\0\x14' body='\0\0\0\1\0\0\0\1\0\0\0\1\0\0\0\2'
	else
		# REPLY, MSG_ACCEPTED, an empty verifier, SUCCESS
		marker='\x80\0\0\x18' body='\0\0\0\1\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0'
		sleep 2.5
	fi
	# shellcheck disable=SC2059 # the formats are the data
	{
		printf "$marker"
		dd if=$call bs=4 skip=1 count=1 status=none
		printf "$body"
	} >$call.reply
	cat $call.reply
done
