# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# What a guest boots from: a disk with a Debian userland and, for each kernel,
# an uncompressed image and an initramfs with its modules.  All are cached.

GUEST_FILES=$TOP/scripts/guest-files

# A library's name, size and time, in find's notation.  Packages keep the time.
LIBRARY_ID='%f %s %Ts\n'

# userland_dir: print the directory that holds disk.img and busybox.
userland_dir() {
	local key

	key=$({ packages_for guest; declare -f make_userland; } | digest)
	cached "userland-$key" make_userland
}

make_userland() {
	local packages applet

	say "downloading the guest's programs into $PWD"
	umask 022
	# shellcheck disable=SC2046 # a list of names
	packages=$(with_dependencies $(packages_for guest))
	merge_usr root
	# shellcheck disable=SC2086 # a list of names
	unpack_packages root $packages
	rm -rf root/usr/share/{doc,info,locale,man}

	# No maintainer script has run: this is the part of their work we need.
	mkdir -p root/{mnt,opt,work,export,usr/lib/modules}
	mkdir -p root/var/lib/nfs/{nfsdcld,rpc_pipefs}
	touch root/var/lib/nfs/{etab,rmtab}
	rm -rf root/var/run
	ln -s /run root/var/run
	ln -s /proc/self/mounts root/etc/mtab
	ln -s mawk root/usr/bin/awk
	printf '%s::%d:%d::/:/bin/sh\n' root 0 0 _rpc 100 65534 \
		nobody 65534 65534 >root/etc/passwd
	printf '%s::%d:\n' root 0 nogroup 65534 >root/etc/group
	echo '127.0.0.1 localhost' >root/etc/hosts
	for applet in $(root/bin/busybox --list); do
		[ -e "root/bin/$applet" ] || [ -e "root/sbin/$applet" ] ||
			[ -L "root/bin/$applet" ] || [ -L "root/sbin/$applet" ] ||
			ln -s busybox "root/bin/$applet"
	done

	cp root/bin/busybox .
	find -L root/usr/lib/x86_64-linux-gnu -maxdepth 1 -type f -printf "$LIBRARY_ID" >libraries
	mke2fs -q -t ext4 -O ^has_journal -d root disk.img 2G >/dev/null
	# The files must belong to root in the image, whoever has unpacked them.
	find root -printf 'sif "/%P" uid 0\nsif "/%P" gid 0\n' |
		debugfs -w -f - disk.img >/dev/null 2>&1
	rm -rf root
}

# boot_dir KERNEL: print the directory that holds its vmlinux and modules.cpio.
boot_dir() {
	local release key

	release=$(kernel_release "$1")
	key=$({
		stat -c '%n %Y' "$1/boot/vmlinuz-$release"
		cat "$GUEST_FILES/modules"
		declare -f make_boot_files
	} | digest)
	cached "boot-$release-$key" make_boot_files "$1" "$release"
}

# Decompression is slow under emulation, so it is all done here, once.
make_boot_files() {
	local kernel=$1 release=$2 dest=root/lib/modules/$2 names

	mkdir -p "$dest"
	mapfile -t names < <(grep '^[a-z0-9]' "$GUEST_FILES/modules")
	# A kernel of one's own may well lack some of them.
	{ modprobe -qaD -C /dev/null -d "$kernel" -S "$release" "${names[@]}" || true; } |
		sed -n 's/^insmod \(.*[^ ]\) *$/\1/p' | sort -u |
		xargs -r -d '\n' cp -t "$dest"
	find "$dest" -name '*.xz' -exec unxz {} +
	cp "$kernel/lib/modules/$release"/modules.{order,builtin*} "$dest"
	depmod -b root "$release"
	archive root >modules.cpio
	rm -r root

	if kernel_has "$kernel" PVH; then
		extract_vmlinux "$kernel/boot/vmlinuz-$release" >vmlinux
	else
		cp "$kernel/boot/vmlinuz-$release" vmlinux
	fi
}

# number_at FILE OFFSET SIZE
number_at() {
	od -An -j "$2" -N "$3" -t "u$3" "$1"
}

# extract_vmlinux BZIMAGE: print the ELF file inside, which QEMU enters by PVH.
# The offsets are setup_sects, payload_offset and payload_length of the x86 boot
# protocol; the payload ends with four bytes of uncompressed length.
extract_vmlinux() {
	local start length

	start=$((($(number_at "$1" 497 1) + 1) * 512 + $(number_at "$1" 584 4)))
	length=$(($(number_at "$1" 588 4) - 4))
	case $(od -An -j "$start" -N 1 -t x1 "$1") in
	*fd) set -- "$1" xz ;;
	*28) set -- "$1" zstd ;;
	*) cat "$1" && return ;;
	esac
	dd if="$1" iflag=skip_bytes,count_bytes skip="$start" count="$length" \
		bs=1M status=none | "$2" -dc
}

# archive DIR: print DIR as an initramfs.
archive() {
	(cd "$1" && find . | cpio --quiet -o -H newc -R 0:0)
}

# add_program USERLAND DIR PROGRAM: copy a host program into DIR/bin, and the
# host's libraries that it needs into DIR/lib, which the guest sees as /opt/lib.
# Copying is slow in the guest, so one that the userland has too is only a link.
add_program() {
	local library

	install -m 755 "$3" "$2/bin"
	is_elf "$3" || return 0
	use_libraries /opt/lib "$2/bin/${3##*/}"
	for library in $(ldd "$3" 2>/dev/null | sed -En 's|^(.*=>)?\s*(/.*) \(0x.*|\2|p'); do
		if grep -qxF "$(find -L "$library" -printf "$LIBRARY_ID")" "$1/libraries"; then
			ln -sf "/usr/lib/x86_64-linux-gnu/${library##*/}" "$2/lib"
		else
			cp --remove-destination "$library" "$2/lib"
		fi
	done
}
