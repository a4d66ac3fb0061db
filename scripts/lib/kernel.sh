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
KERNELS=(6.1 6.12)

# kernel_dir VERSION|debug|DIR: print the kernel's directory, fetching it if needed.
kernel_dir() {
	case $1 in
	6.1) cached linux-6.1 fetch_kernel amd64 ;;
	6.12) cached linux-6.12 fetch_kernel 6.12-amd64 ;;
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

# fetch_kernel FLAVOUR: unpack here what the metapackages now point to.
fetch_kernel() {
	local packages support

	say "downloading linux-image-$1 and its headers into $PWD"
	packages=$(dependencies ^linux- "linux-image-$1" "linux-headers-$1")
	support=$(dependencies '-common$|^linux-kbuild' \
		"$(grep headers <<<"$packages")")
	# shellcheck disable=SC2086 # lists of names
	unpack_packages root $packages $support
	mv root/* .
	rmdir root
	relocate_headers "$(kernel_release .)"
	depmod -b . "$(kernel_release .)"
}

# relocate_headers RELEASE: make Debian's headers work where they are unpacked.
relocate_headers() {
	local headers=usr/src/linux-headers-$1

	sed -i "s|^include /usr/src/|include $PWD/usr/src/|" "$headers/Makefile"
	ln -sfn "../../../$headers" "lib/modules/$1/build"
	# With vmlinux present kbuild wants pahole, for BTF that nothing reads.
	rm -f "$headers/vmlinux"
}

# module_sources DIR: the files, relative to $TOP, that DIR's module is made of.
module_sources() (
	cd "$TOP" || return
	if [ "$1" = . ]; then
		set -- Kbuild kmod
	fi
	find "$@" include -type f ! -name '*.mod.c' \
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
