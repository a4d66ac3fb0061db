# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # scripts/guest sets the options
#
# An emulated boot takes ten times as long as restoring a booted guest, so each
# kind of machine is booted once, and its state is cached.

# snapshot_dir: print the directory that holds this machine's "state".
snapshot_dir() {
	local key

	key=$({
		qemu-system-x86_64 --version
		cat "$GUEST_FILES/boot"
		describe_machine
		printf '%s\n' "${machine[@]}"
	} | digest)
	cached "snapshot-$key" make_snapshot
}

make_snapshot() {
	local role=snapshot state=$PWD/state machine

	say "booting $(kernel_release "$kernel") once, to start from next time"
	describe_machine
	rm -rf "${run:?}/$role"
	enter_role $role
	truncate -s "$FILES_SIZE" files.cpio

	# Without the "global state", which says "paused", a restored guest runs.
	monitor_commands | run_qemu "$boot_limit" "${machine[@]}" \
		"${NO_LINKS[@]}" -monitor stdio \
		-global migration.store-global-state=off || true
	check_kernel $role
	if ! grep -aq 'Migration status: completed' qemu.log; then
		say "the guest did not boot:"
		show_console $role 'boot: ready'
		return 1
	fi
	mv state "$state"
}

monitor_commands() {
	local deadline=$((SECONDS + boot_limit))

	until grep -aqs 'boot: ready' console; do
		if [ $SECONDS -gt $deadline ] || grep -aqsE "$KERNEL_FAULT" console; then
			return
		fi
		sleep 0.1
		# An empty command, which fails if QEMU has gone.
		echo
	done
	# QEMU 7.2 misses some writes that an emulated guest makes while migrating.
	echo stop
	echo 'migrate_set_parameter max-bandwidth 100G'
	echo 'migrate "exec:cat >state"'
	echo 'info migrate'
	echo quit
}
