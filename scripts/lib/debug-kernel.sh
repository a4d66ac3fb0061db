# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# The debug kernel: Debian's 6.12 source, configured by debug.config.

DEBUG_CONFIG=$TOP/scripts/guest-files/debug.config

# debug_kernel_dir: print its directory, building it if needed.
debug_kernel_dir() {
	local key

	key=$({ grep CONFIG_ "$DEBUG_CONFIG"; declare -f make_debug_kernel; } | digest)
	cached "linux-debug-$key" make_debug_kernel
}

make_debug_kernel() {
	install_packages build debug
	say "building the debug kernel in $PWD; this takes about half an hour of CPU time"
	unpack_packages package linux-source-6.12
	mkdir source
	tar -xf package/usr/src/linux-source-6.12.tar.xz -C source --strip-components=1
	configure_debug_kernel source
	make -s -j"$(nproc)" -C source bzImage modules
	install_kernel source "$PWD"
	rm -rf package source
}

# Kconfig drops an option without a word if one that it depends on is off.
configure_debug_kernel() {
	local lost

	make -s -C "$1" KCONFIG_ALLCONFIG="$DEBUG_CONFIG" allnoconfig
	if lost=$(grep -E '^(# )?CONFIG_' "$DEBUG_CONFIG" | grep -vxFf "$1/.config"); then
		die "the kernel's configuration lacks these lines of $DEBUG_CONFIG:"$'\n'"$lost"
	fi
}

# install_kernel SOURCE DIR: lay a built kernel out as kernel.sh describes.
install_kernel() {
	local source=$1 dir=$2 release

	release=$(<"$source/include/config/kernel.release")
	install -D -m 644 "$source/arch/x86/boot/bzImage" "$dir/boot/vmlinuz-$release"
	cp "$source/.config" "$dir/boot/config-$release"
	make -s -C "$source" INSTALL_MOD_PATH="$dir" modules_install
	make -s -C "$source" run-command \
		KBUILD_RUN_COMMAND="scripts/package/install-extmod-build headers"
	rm "$dir/lib/modules/$release/build"
	mv "$source/headers" "$dir/lib/modules/$release/build"
}
