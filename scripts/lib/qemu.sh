# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # scripts/guest sets the options
#
# Starting a guest and judging how it ended.  A guest's role is "client" or
# "server"; what it writes goes to $run/ROLE.{console,stdout,stderr,status}.

# How long a guest may take to boot and to stop, on top of its command's limit.
BOOT_SECONDS=120

# The first line of each kind of kernel report.
KERNEL_FAULT='WARNING:|BUG:|Oops|UBSAN:|Kernel panic|kernel BUG at|general protection fault'
KERNEL_FAULT+='|blocked for more than|detected stall|cut here'

# Any exit but through finish is a failure of ours, not a status of the command.
outcome=125

finish() {
	# shellcheck disable=SC2034 # scripts/guest exits with it
	outcome=$1
	exit
}

# start_guest ROLE: start QEMU in the background.
start_guest() {
	local role=$1 port args cmdline

	cmdline="console=ttyS0 loglevel=5 panic=-1 oops=panic panic_on_warn=1"
	cmdline+=" mitigations=off cryptomgr.notests no_timer_check tsc=reliable"
	cmdline+=" init_on_alloc=0 ROLE=$role $kernel_args"
	args=(
		-nodefaults -no-user-config -display none -no-reboot
		"${accel[@]}" -smp "$cpus" -m "$memory"
		-kernel "$boot/vmlinux" -initrd initramfs -append "$cmdline"
		-serial "file:$role.console"
		-drive "if=virtio,format=raw,snapshot=on,file=${userland//,/,,}/disk.img"
		-drive "if=virtio,format=raw,snapshot=on,file=export.img"
		-virtfs "local,mount_tag=work,security_model=none,multidevs=remap,path=${work//,/,,}"
		-device "virtio-serial-pci,ioeventfd=off"
	)
	# Plain files, as QEMU would drop what a slow pipe had not taken by the end.
	for port in stdout stderr status; do
		: >"$run/$role.$port"
		args+=(-chardev "file,id=$port,path=$role.$port"
			-device "virtserialport,chardev=$port")
	done
	if [ "$pair" = 1 ]; then
		add_link "$role" nfs 0
		add_link "$role" control 1
	fi

	# Relative paths keep the sockets' names within their length limit.
	TMPDIR=$run env -C "$run" \
		timeout --foreground -s KILL $((limit + BOOT_SECONDS)) \
		qemu-system-x86_64 "${args[@]}" "${qemu_args[@]}" \
		</dev/null >"$run/$role.qemu" 2>&1 &
}

# add_link ROLE NAME INDEX: give start_guest a NIC wired to the other guest.
add_link() {
	local listen=off host=2

	if [ "$1" = server ]; then
		listen=on host=1
	fi
	args+=(-netdev "stream,id=$2,server=$listen,addr.type=unix,addr.path=$2.socket"
		-device "virtio-net-pci,netdev=$2,romfile=,mac=52:54:00:00:0$3:0$host")
}

# show_console ROLE PATTERN: the console from just before PATTERN, or its end.
show_console() {
	local console=$run/$1.console

	cat "$run/$1.qemu"
	[ -e "$console" ] || return 0
	{ grep -a -m 1 -B 3 -A 120 -E "$2" "$console" || tail -n 40 "$console"; } |
		tr -d '\r'
} >&2

# check_kernel ROLE: finish, with the evidence, if its kernel reported a fault.
check_kernel() {
	grep -aqsE "$KERNEL_FAULT" "$run/$1.console" || return 0
	say "the $1's kernel reported a fault:"
	show_console "$1" "$KERNEL_FAULT"
	finish 125
}

# check_guest ROLE: finish, with the evidence, unless the guest ended in order.
check_guest() {
	check_kernel "$1"
	[[ ! $(<"$run/$1.status") =~ ^[0-9]+$ ]] || return 0
	if [ "$(<"$run/$1.status")" = timeout ] ||
		[ $SECONDS -ge $((limit + BOOT_SECONDS)) ]; then
		say "timed out after $limit s; the $1's console says:"
		show_console "$1" 'init: time is up'
		finish 124
	fi
	say "the $1 failed outside the command:"
	show_console "$1" 'init: set-up failed'
	finish 125
}
