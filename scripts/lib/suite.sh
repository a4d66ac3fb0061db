# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Downloading and unpacking the packages of any Debian suite, without privilege.
# Each suite has private apt state in the cache, so the host's own release and
# package lists make no difference.
#
# A caller chooses with two variables, as in "SUITE=trixie unpack_packages ...".

SUITE=bookworm
SUITE_ARCH=amd64

DEBIAN_KEYRING=/usr/share/keyrings/debian-archive-keyring.gpg

# host_mirror SUITE: the address from which the host's apt gets that suite.
host_mirror() {
	# shellcheck disable=SC2016 # a field of apt's
	apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' \
		'Created-By: Packages' | awk -v suite="$1" '$1 == suite && !seen++ { print $2 }'
}

# Print the lines of sources.list for $SUITE.
suite_sources() {
	local mirror=${DEBIAN_MIRROR-} security=${DEBIAN_SECURITY_MIRROR-} release
	local deb="deb [signed-by=$DEBIAN_KEYRING]"

	# shellcheck disable=SC1091 # the host's file
	release=$(. /etc/os-release && [ "$ID" = debian ] && echo "${VERSION_CODENAME-}") || true
	if [ -z "$mirror" ] && [ -n "$release" ]; then
		mirror=$(host_mirror "$release")
		security=${security:-$(host_mirror "$release-security")}
	fi
	[ -n "$mirror" ] ||
		die "this host's apt names no Debian mirror; set DEBIAN_MIRROR to the address of one"

	echo "$deb $mirror $SUITE main"
	case $SUITE in
	*-backports) echo "$deb $mirror ${SUITE%-backports} main" ;;
	# Debian 12 has Linux 6.12 only among its security updates.
	bookworm) echo "$deb ${security:-${mirror%/}-security} $SUITE-security main" ;;
	esac
}

# Print settings that override the host's, but leave it its proxy and the like.
suite_settings() {
	cat <<-EOF
		#clear APT::Update;
		#clear APT::Architectures;
		#clear APT::Default-Release;
		APT::Architecture "$SUITE_ARCH";
		APT::Architectures { "$SUITE_ARCH"; };
		APT::Sandbox::User "$(id -un)";
		Acquire::Languages "none";
		Acquire::Retries "3";
		Dir::Cache "$1";
		Dir::Cache::pkgcache "pkgcache.bin";
		Dir::Etc::preferences "/dev/null";
		Dir::Etc::preferencesparts "$1/empty";
		Dir::Etc::sourcelist "$1/sources.list";
		Dir::Etc::sourceparts "$1/empty";
		Dir::State::lists "$1/lists";
		Dir::State::status "/dev/null";
	EOF
	[[ $SUITE != *-backports ]] || echo "APT::Default-Release \"$SUITE\";"
}

# update_suite DIR.  Old lists name packages that the mirror has since dropped.
update_suite() {
	[ -z "$(find "$1/updated" -mmin -120 2>/dev/null)" ] || return 0
	command -v apt-get >/dev/null ||
		die "the guests are made of Debian's packages; install apt, dpkg and Debian's keyring"
	[ -e "$DEBIAN_KEYRING" ] || die "$DEBIAN_KEYRING is missing; install debian-archive-keyring"

	mkdir -p "$1"/{empty,lists/partial,archives/partial}
	suite_sources >"$1/sources.list"
	suite_settings "$1" >"$1/apt.conf"
	apt-get -c "$1/apt.conf" -qq --error-on=any update >&2 ||
		die "cannot fetch the package lists of Debian's $SUITE, from $1/sources.list"
	touch "$1/updated"
}

# suite_apt apt-get|apt-cache ARGUMENT...
suite_apt() {
	local state=$CACHE/apt/$SUITE-$SUITE_ARCH

	locked "$state.lock" update_suite "$state" || exit
	"$1" -c "$state/apt.conf" "${@:2}"
}

# dependencies PATTERN PACKAGE...: their direct dependencies that match.
dependencies() {
	suite_apt apt-cache depends "${@:2}" | sed -n 's/^ *Depends: //p' | grep -Ee "$1" ||
		die "Debian's $SUITE has no ${*:2} that depends on $1"
}

# with_dependencies PACKAGE...: all that an empty system would install for them.
with_dependencies() {
	suite_apt apt-get install --simulate --no-install-recommends "$@" |
		awk '$1 == "Inst" { print $2 }' || die "Debian's $SUITE cannot provide $*"
}

# unpack_packages DIR PACKAGE...: download them and unpack their files into DIR.
unpack_packages() {
	local dir=$1 deb

	mkdir -p "$dir" "$dir.debs"
	(cd "$dir.debs" && suite_apt apt-get download -qq "${@:2}") ||
		die "cannot download from Debian's $SUITE"
	for deb in "$dir.debs"/*.deb; do
		dpkg-deb --fsys-tarfile "$deb" |
			tar -x -C "$dir" --keep-directory-symlink --no-same-owner
	done
	rm -r "$dir.debs"
}

# merge_usr DIR: make /lib and /usr/lib one directory, whichever a package names.
merge_usr() {
	local name

	for name in bin sbin lib lib64; do
		mkdir -p "$1/usr/$name"
		ln -s "usr/$name" "$1/$name"
	done
}

is_elf() {
	[ "$(head -c 4 "$1" | tr -d '\0')" = $'\177ELF' ]
}

# use_libraries DIR PROGRAM...: make them run with the loader and the libraries
# in DIR, and so on a system whose own C library is too old for them.  Scripts
# and static programs are left as they are.
use_libraries() {
	local program

	for program in "${@:2}"; do
		patchelf --print-interpreter "$program" >/dev/null 2>&1 || continue
		patchelf --set-interpreter "$1/ld-linux-x86-64.so.2" "$program"
		patchelf --force-rpath --set-rpath "$1" "$program"
	done
}
