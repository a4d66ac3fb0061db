# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Installing on the host the Debian packages that scripts/packages lists.

# shellcheck source=scripts/lib/suite.sh
. "$TOP/scripts/lib/suite.sh"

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

# install_packages PURPOSE...: install what the host lacks, and say so first.
install_packages() {
	local package missing=()

	[ -z "${NO_INSTALL-}" ] || return 0
	is_installed apt || ask_to_install "$@"
	for package in $(packages_for "$@" | sort -u); do
		is_installed "$package" || missing+=("$package")
	done
	[ ${#missing[@]} -gt 0 ] || return 0

	say "installing with apt-get, as root: ${missing[*]}"
	as_root apt-get update -qq >&2
	as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq \
		--no-install-recommends "${missing[@]}" >/dev/null
}

# ask_to_install PURPOSE...: fail, on a host whose packages apt does not manage.
ask_to_install() {
	say "apt does not manage this host.  Install what Debian has in these packages:"
	packages_for "$@" | sort -u | xargs | fold -s -w 76 | sed 's/^/    /; s/ $//' >&2
	[[ " $* " != *" qemu "* ]] ||
		say "for the guests, also set DEBIAN_MIRROR to the address of a Debian mirror"
	die "then run this again with NO_INSTALL=1"
}
