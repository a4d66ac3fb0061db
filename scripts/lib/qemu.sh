# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # scripts/guest sets the options
#
# Starting a guest and judging how it ended.  A guest's role is "client" or
# "server".  QEMU runs in $run/ROLE, where the guest's disks and its console,
# stdout, stderr and status are.

# How long a guest may take to boot and to stop, on top of its command's limit.
# An idle host needs 20 s; an overloaded one can need ten times as long.
# shellcheck disable=SC2034 # for scripts/guest
BOOT_SECONDS=400

# Every time limit, in the guest too, is this much longer for such a kernel.
KASAN_SLOWDOWN=20

# A restored guest remembers how large its disks are.
FILES_SIZE=1G

# Work that emulation makes dear.  Above all, a program is translated afresh for
# each address that it is loaded at.
FAST_ARGS="norandmaps mitigations=off cryptomgr.notests init_on_alloc=0 audit=0"
FAST_ARGS+=" clearcpuid=rep_good rcupdate.rcu_expedited=1"

NO_LINKS=(-netdev "hubport,id=nfs,hubid=0" -netdev "hubport,id=control,hubid=1")

# The first line of each kind of kernel report.
KERNEL_FAULT='WARNING:|BUG:|Oops|UBSAN:|Kernel panic|kernel BUG at|general protection fault'
KERNEL_FAULT+='|blocked for more than|detected stall|cut here|INFO: trying to register'

# Any exit but through finish is a failure of ours, not a status of the command.
outcome=125

finish() {
	# shellcheck disable=SC2034 # scripts/guest exits with it
	outcome=$1
	exit "$1"
}

# describe_machine: set "machine" to the QEMU arguments that all roles share.
describe_machine() {
	local port cmdline slowdown=1

	cmdline="console=ttyS0 loglevel=5 panic=-1 oops=panic panic_on_warn=1"
	cmdline+=" no_timer_check tsc=reliable $FAST_ARGS"
	if kernel_has "$kernel" KASAN; then
		# There, ACPI would take half a minute to route each interrupt.
		slowdown=$KASAN_SLOWDOWN cmdline+=" acpi=noirq"
	fi
	cmdline+=" rcupdate.rcu_cpu_stall_timeout=$((60 * slowdown))"
	cmdline+=" START_SERVER=$server SLOWDOWN=$slowdown $kernel_args"
	# With vmgenid, guests restored from one snapshot draw different random numbers.
	machine=(
		-nodefaults -no-user-config -display none -no-reboot
		"${accel[@]}" -smp "$cpus" -m "$memory"
		-kernel "$boot/vmlinux" -initrd initramfs -append "$cmdline"
		-drive "if=virtio,format=raw,readonly=on,file=${userland//,/,,}/disk.img"
		-drive "if=virtio,format=raw,snapshot=on,file=../export.img"
		-drive "if=virtio,format=raw,readonly=on,file=files.cpio"
		-virtfs "local,mount_tag=work,security_model=none,multidevs=remap,path=work/."
		-device "virtio-net-pci,netdev=nfs,romfile="
		-device "virtio-net-pci,netdev=control,romfile="
		-device vmgenid -serial file:console
		-device "virtio-serial-pci,ioeventfd=off"
	)
	# Synchronous writes to plain files: nothing is in transit when QEMU exits.
	for port in stdout stderr status; do
		machine+=(-chardev "file,id=$port,path=$port"
			-device "virtserialport,chardev=$port")
	done
}

# run_qemu SECONDS ARGUMENT...: become QEMU, for at most that long.
run_qemu() {
	TMPDIR=$run exec timeout --foreground -s KILL "$1" \
		qemu-system-x86_64 "${@:2}" >qemu.log 2>&1
}

# enter_role ROLE: make QEMU's directory, with what the kernel boots from.
enter_role() {
	mkdir -p "$run/$1"
	cd "$run/$1" || return
	ln -sfn "$work" work
	archive ../root | cat "$boot/modules.cpio" - >initramfs
}

# start_guest ROLE: start QEMU in the background, with the files in $run/opt.
start_guest() {
	local role=$1 machine link listen=off

	enter_role "$role"
	touch stdout stderr status
	echo "export ROLE=$role START_TIME=$EPOCHSECONDS" >../opt/role
	archive ../opt >files.cpio
	truncate -s "$FILES_SIZE" files.cpio

	describe_machine
	[ -z "$snapshot" ] || machine+=(-incoming "exec:cat ${snapshot@Q}/state")
	if [ "$pair" = 1 ]; then
		[ "$role" = client ] || listen=on
		for link in nfs control; do
			machine+=(-netdev
				"stream,id=$link,server=$listen,addr.type=unix,addr.path=../$link")
		done
	else
		machine+=("${NO_LINKS[@]}")
	fi
	run_qemu $((limit + boot_limit)) "${machine[@]}" "${qemu_args[@]}" </dev/null &
	cd "$OLDPWD" || return
}

# show_console ROLE PATTERN: the console from just before PATTERN, or its end.
show_console() {
	local console=$run/$1/console

	grep -a '^qemu' "$run/$1/qemu.log" | grep -v 'warning: hub' || true
	[ -e "$console" ] || return 0
	{ grep -a -m 1 -B 3 -A 120 -E "$2" "$console" || tail -n 40 "$console"; } |
		tr -d '\r'
} >&2

# check_kernel ROLE: finish, with the evidence, if its kernel reported a fault.
check_kernel() {
	grep -aqsE "$KERNEL_FAULT" "$run/$1/console" || return 0
	say "the $1's kernel reported a fault:"
	show_console "$1" "$KERNEL_FAULT"
	finish 125
}

# check_guest ROLE: finish, with the evidence, unless the guest ended in order.
check_guest() {
	check_kernel "$1"
	[[ ! $(<"$run/$1/status") =~ ^[0-9]+$ ]] || return 0
	if [ "$(<"$run/$1/status")" = timeout ] ||
		[ $SECONDS -ge $((limit + boot_limit)) ]; then
		say "timed out after $limit s; the $1's console says:"
		show_console "$1" 'init: time is up'
		finish 124
	fi
	say "the $1 failed outside the command:"
	show_console "$1" 'init: set-up failed'
	finish 125
}
