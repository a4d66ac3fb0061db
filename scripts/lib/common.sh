# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Paths, messages and the download cache.  Every script sources this first.

set -euo pipefail
shopt -s inherit_errexit

# shellcheck disable=SC2034 # for those scripts
TOP=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/xprt-trace

# depmod, modprobe and mke2fs need no privilege but are not on a user's PATH.
PATH=$PATH:/usr/sbin:/sbin

say() {
	echo "${0##*/}: $*" >&2
}

die() {
	say "$@"
	exit 1
}

usage_error() {
	say "$* (see $0 --help)"
	exit 2
}

# digest: a short hash of standard input, for naming what was made from it.
digest() {
	sha256sum | cut -c1-12
}

# locked FILE COMMAND...: run COMMAND in a subshell that holds FILE's lock.
locked() (
	mkdir -p "${1%/*}"
	exec 9>"$1"
	flock 9
	"${@:2}" 9>&-
)

# cached NAME COMMAND...: print the path of the cache entry NAME.  If it is
# missing, COMMAND fills it first, with the entry as its current directory.
# An entry never changes once it is complete, so checkouts can share the cache.
cached() {
	local entry=$CACHE/$1

	[ -e "$entry/.complete" ] ||
		locked "$entry.lock" fill_entry "$entry" "${@:2}" >&2
	echo "$entry"
}

fill_entry() {
	[ ! -e "$1/.complete" ] || return 0
	rm -rf "$1"
	mkdir "$1"
	cd "$1" || return
	("${@:2}")
	touch .complete
}
