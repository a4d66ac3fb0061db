# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Kernels for the guest, and modules built against them.
#
# A kernel is a directory laid out as an installation would be: it holds
# boot/vmlinuz-RELEASE and lib/modules/RELEASE, whose "build" is the KDIR.

# shellcheck source=scripts/lib/debug-kernel.sh
. "$TOP/scripts/lib/debug-kernel.sh"

# shellcheck disable=SC2034 # for the scripts that cover every kernel
KERNELS=(5.10 6.1 6.12 6.12-rt newest)

# kernel_dir VERSION|debug|DIR: print the kernel's directory, fetching it if needed.
kernel_dir() {
	case $1 in
	5.10) cached "kernel-$1" fetch_kernel bullseye amd64 ;;
	6.1) cached "kernel-$1" fetch_kernel bookworm amd64 ;;
	6.12) cached "kernel-$1" fetch_kernel bookworm 6.12-amd64 ;;
	6.12-rt) cached "kernel-$1" fetch_kernel bookworm 6.12-rt-amd64 ;;
	newest) cached "kernel-$1" fetch_kernel trixie-backports amd64 ;;
	debug) debug_kernel_dir ;;
	*) realpath "$1" ;;
	esac
}

kernel_release() {
	local images=("$1"/boot/vmlinuz-*)

	if [ ${#images[@]} != 1 ] || [ ! -f "${images[0]}" ]; then
		die "$1 is no kernel: it needs exactly one boot/vmlinuz-RELEASE"
	fi
	echo "${images[0]##*/vmlinuz-}"
}

# kernel_has KERNEL OPTION: was it built with CONFIG_OPTION?
kernel_has() {
	grep -qs "^CONFIG_$2=[ym]" "$1"/boot/config-*
}

# fetch_kernel SUITE FLAVOUR: unpack here what the metapackages now point to,
# with the compiler that the kernel was built with.
fetch_kernel() {
	local SUITE=$1 packages release file

	say "downloading linux-image-$2 of Debian's $SUITE into $PWD"
	packages=$(kernel_packages "$2")
	merge_usr root
	# shellcheck disable=SC2086 # a list of names
	unpack_packages root $packages
	mv root/* .
	rmdir root
	rm -rf usr/share

	# New kernels keep these beside their modules.
	release=$(basename lib/modules/*)
	mkdir -p boot
	for file in vmlinuz config; do
		[ -e "boot/$file-$release" ] || cp "lib/modules/$release/$file" "boot/$file-$release"
	done
	relocate_headers "$release"
	relocate_compiler "$release"
	depmod -b . "$release"
}

# kernel_packages FLAVOUR: its image, modules and headers, and all that kbuild runs.
# shellcheck disable=SC2046,SC2086 # lists of names
kernel_packages() {
	local part='^linux-(image|base|binary|modules|headers)-[0-9]' top parts tools

	top=$(dependencies "$part" "linux-image-$1" "linux-headers-$1")
	parts=$(dependencies "$part" $top)
	tools=$(dependencies '^(linux-kbuild|linux-compiler|gcc)-' $top)
	tools=$(with_dependencies $tools)
	# The sanitizers' libraries are large, and of no use to a module.
	printf '%s\n' $top $parts $tools | grep -Ev '^lib(a|hwa|l|t|ub)san' | sort -u
}

# relocate_headers RELEASE: make Debian's headers work where they are unpacked.
relocate_headers() {
	local headers=usr/src/linux-headers-$1

	sed -i "s|\([ =]\)/usr/src/|\1$PWD/usr/src/|g" "$headers/Makefile"
	ln -sfn "$PWD/$headers" "lib/modules/$1/build"
	# With vmlinux present kbuild wants pahole, for BTF that nothing reads.
	rm -f "$headers/vmlinux" "lib/modules/$1/source"
}

# wrap_in_loader DIR PROGRAM: replace it by a script that runs it with the libraries
# in DIR.  use_libraries will not do here, since patchelf 0.18 breaks cc1.
wrap_in_loader() {
	mv "$2" "$2.real"
	printf '#!/bin/sh\nexec %s --library-path %s %s "$@"\n' \
		"${1@Q}/ld-linux-x86-64.so.2" "${1@Q}" "${2@Q}.real" >"$2"
	chmod +x "$2"
}

# relocate_compiler RELEASE: make the headers use the compiler unpacked here,
# and make that and kbuild's own programs run on any host.
relocate_compiler() {
	local prefix=$PWD/usr/bin/x86_64-linux-gnu- libraries=$PWD/usr/lib/x86_64-linux-gnu
	local program cc1

	find "$prefix"* "$PWD"/usr/lib*/gcc -type f -executable ! -name '*.so*' | sort |
		while read -r program; do
			! is_elf "$program" || wrap_in_loader "$libraries" "$program"
		done
	# These are changed in place, since objtool finds its other half by its own name.
	find usr/lib/linux-kbuild-* -type f -executable | sort | while read -r program; do
		use_libraries "$libraries" "$program"
	done
	use_libraries "$libraries" usr/bin/pahole
	# gcc looks for the assembler beside cc1 first, and then on the PATH.
	cc1=$(find usr/lib*/gcc -name cc1)
	ln -s "${prefix}as" "${cc1%/*}/as"
	ln -s "${prefix}as" "${cc1%/*}/x86_64-linux-gnu-as"
	# New kernels warn if pahole is missing, even when they make no BTF.
	printf 'override %s = %s\n' CROSS_COMPILE "$prefix" PAHOLE "$PWD/usr/bin/pahole" \
		>>"usr/src/linux-headers-$1/.kernelvariables"
}

# module_sources DIR: the files, relative to $TOP, that DIR's module is made of.
module_sources() (
	cd "$TOP" || return
	if [ "$1" = . ]; then
		set -- Kbuild kmod
	fi
	find "$@" include -type f ! -name '*.mod.c' ! -path 'kmod/bpf/*' \
		\( -name '*.[ch]' -o -name 'Kbuild*' -o -name '*.sh' \) | sort
)

# kbuild KERNEL TREE DIR [MAKE_ARGUMENT...]: build the module whose Kbuild is in
# $TOP/DIR.  Objects go to TREE/DIR, beside links to the sources, because kbuild
# cannot otherwise keep one set of an external module's objects per kernel.
# Nothing here reads debug information, and it is slow to make.
kbuild() {
	local kernel=$1 tree=$2 dir=$3 source

	mkdir -p "$tree"
	find "$tree" -xtype l -delete
	module_sources "$dir" | while read -r source; do
		mkdir -p "$tree/$(dirname "$source")"
		ln -sfn "$TOP/$source" "$tree/$source"
	done
	make -s -j"$(nproc)" -C "$kernel"/lib/modules/*/build \
		M="$(realpath "$tree/$dir")" KCFLAGS=-g0 "${@:4}" modules 2>&1 |
		sed '/^Skipping BTF generation/d'
}

# build_module KERNEL DIR DEST: copy DIR's up-to-date .ko files into DEST.
build_module() {
	local tree

	tree=$TOP/build/kmod/$(kernel_release "$1")-$(digest <<<"$1")
	locked "$tree.lock" update_module "$1" "$tree" "$2" "$3" >&2
}

# Even with nothing to do kbuild takes seconds, which every boot would pay.
update_module() {
	local kernel=$1 tree=$2 dir=$3 dest=$4 stamp inputs

	stamp=$tree/$dir/.inputs
	inputs=$(cd "$TOP" && {
		stat -c %Y "$kernel"/boot/vmlinuz-*
		module_sources "$dir" | xargs sha256sum
	} | digest)
	if [ "$inputs" != "$(cat "$stamp" 2>/dev/null)" ]; then
		rm -f "$stamp"
		kbuild "$kernel" "$tree" "$dir"
		echo "$inputs" >"$stamp"
	fi
	cp "$tree/$dir"/*.ko "$dest"
}
