# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Debian packages: installing them on the host, and unpacking them unprivileged.

# packages_for PURPOSE...: the names that scripts/packages lists for them.
packages_for() {
	local purpose

	for purpose; do
		sed -n "s/^$purpose\t//p" "$TOP/scripts/packages"
	done | tr ' ' '\n'
}

as_root() {
	if [ "$(id -u)" = 0 ]; then
		"$@"
	else
		command -v sudo >/dev/null ||
			die "sudo is missing; run this as root first: $*"
		sudo "$@"
	fi
}

is_installed() {
	[ "$(dpkg-query -Wf '${db:Status-Status}' "$1" 2>/dev/null)" = installed ]
}

have_package_lists() {
	[ -n "$(apt-get indextargets 'Created-By: Packages')" ]
}

# install_packages PURPOSE...: install what the host lacks, and say so first.
install_packages() {
	local package missing=()

	command -v apt-get >/dev/null ||
		die "this needs Debian 12; scripts/packages lists what it uses"
	for package in $(packages_for "$@"); do
		is_installed "$package" || missing+=("$package")
	done

	if [ ${#missing[@]} -gt 0 ]; then
		say "installing with apt-get, as root: ${missing[*]}"
		as_root apt-get update -qq >&2
		as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq \
			--no-install-recommends "${missing[@]}" >/dev/null
	elif ! have_package_lists; then
		say "fetching the package lists with apt-get, as root"
		as_root apt-get update -qq >&2
	fi
}

# dependencies PATTERN PACKAGE...: their direct dependencies that match.
dependencies() {
	apt-cache depends "${@:2}" | sed -n 's/^ *Depends: //p' | grep -Ee "$1" ||
		die "apt knows no ${*:2}; enable bookworm-security and run: sudo apt-get update"
}

# with_dependencies PACKAGE...: all that an empty system would install for them.
with_dependencies() {
	apt-get install --simulate --no-install-recommends \
		-o Dir::State::status=/dev/null -o Dir::Cache::pkgcache= "$@" |
		awk '$1 == "Inst" { print $2 }' ||
		die "apt cannot resolve $*; run: sudo apt-get update"
}

# unpack_packages DIR PACKAGE...: download them and unpack their files into DIR.
unpack_packages() {
	local dir=$1 deb

	mkdir -p "$dir" "$dir.debs"
	# apt's own unprivileged user could not write to root's cache.
	(cd "$dir.debs" &&
		apt-get download -qq -o APT::Sandbox::User="$(id -un)" "${@:2}") ||
		die "download failed; if the package lists are old, run: sudo apt-get update"
	for deb in "$dir.debs"/*.deb; do
		dpkg-deb --fsys-tarfile "$deb" |
			tar -x -C "$dir" --keep-directory-symlink --no-same-owner
	done
	rm -r "$dir.debs"
}
