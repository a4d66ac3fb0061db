#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# record-nodes between the two guests, over ssh, with a third host that refuses.

# shellcheck source-path=SCRIPTDIR
. lib.sh

CLIENT=198.51.100.2
SERVER_CONTROL=198.51.100.1

start_sshd() {
	mkdir -p /tmp/sshd /.ssh
	echo /bin/sh >/etc/shells
	sed -i 's/^root::/root:*:/' /etc/passwd
	install -m 600 key.pub /.ssh/authorized_keys
	dropbearkey -t ed25519 -f /tmp/sshd/key >/dev/null 2>&1
	dropbear -s -r /tmp/sshd/key -P /tmp/sshd/pid
}

if [ "${1-}" = sshd ]; then
	start_sshd
	exit
fi

ssh-keygen -q -t ed25519 -N '' -f /tmp/key
cp /tmp/key.pub .
start_sshd
on-server record-nodes.sh sshd
cat >/tmp/ssh_config <<EOF
Host client
	HostName $CLIENT
Host server
	HostName $SERVER_CONTROL
Host broken
	HostName $SERVER_CONTROL
	Port 2
Host *
	IdentityFile /tmp/key
	StrictHostKeyChecking no
	UserKnownHostsFile /dev/null
	LogLevel error
EOF

write_file 120k 1
capture nodes record-nodes -o nodes --format json --timeout 300 --ssh 'ssh -F /tmp/ssh_config' \
	--reader "$(command -v trace-reader)" client broken server -- bash -c '
	. lib.sh
	read_file 4k 30
	export-fs freeze
	write_file 4k 1 &
	sleep 2
	export-fs thaw
	wait'
stat -c '%a %n' nodes nodes/*.dat >nodes.modes
look="ls -A /var/tmp; ls -A $TRACING/instances"
sh -c "$look" >leftovers
on-server sh -c "$look" >>leftovers
