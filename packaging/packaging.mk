# SPDX-License-Identifier: GPL-2.0
#
# Installing and packaging, for the top Makefile; docs/guide/install.md is the manual.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
MANDIR ?= $(PREFIX)/share/man
DOCDIR ?= $(PREFIX)/share/doc/xprt-trace
BASHDIR ?= $(PREFIX)/share/bash-completion/completions
ZSHDIR ?= $(PREFIX)/share/zsh/site-functions
UNITDIR ?= $(PREFIX)/lib/systemd/system
SRCDIR ?= $(PREFIX)/src

# A cross build cannot run its own reader, and names a native one here.
COMPLETION_READER ?= build/trace-reader

DIST_NAME := xprt-trace-$(VERSION)
DKMS_DIR = $(SRCDIR)/$(DIST_NAME)

SCRIPTS := scripts/perf-capture scripts/record-nodes
MAN_PAGES := $(wildcard packaging/man/*.1)
UNITS := $(wildcard packaging/*.service)
DOCS := README.md $(wildcard docs/*/*.md docs/*/*.png packaging/monitoring/*)
MODULE_FILES = Kbuild $(sort $(shell find -H kmod include -type f ! -name '*.mod.c' ! -path 'kmod/bpf/*' \
	\( -name '*.[ch]' -o -name 'Kbuild*' -o -name '*.sh' \)))

.PHONY: install install-reader install-dkms uninstall check-paths dist deb rpm

# One list for each package serves install and uninstall.  It calls $1 with a
# source, its destination and its mode, or $2 where the source is a template.
define reader-files
$(call $1,build/trace-reader,$(BINDIR)/trace-reader,755)
$(foreach f,$(SCRIPTS),$(call $1,$f,$(BINDIR)/xprt-trace-$(notdir $f),755))
$(foreach f,$(MAN_PAGES),$(call $2,$f,$(MANDIR)/man1/$(notdir $f),644))
$(foreach f,$(UNITS),$(call $2,$f,$(UNITDIR)/$(notdir $f),644))
$(foreach f,$(DOCS),$(call $1,$f,$(DOCDIR)/$f,644))
$(call $1,build/completion.bash,$(BASHDIR)/trace-reader,644)
$(call $1,build/completion.zsh,$(ZSHDIR)/_trace-reader,644)
endef

define dkms-files
$(foreach f,$(MODULE_FILES),$(call $1,$f,$(DKMS_DIR)/$f,644))
$(call $2,packaging/dkms.conf,$(DKMS_DIR)/dkms.conf,644)
endef

# Each ends with an empty line, which keeps a list's commands apart.
define copy-file
@echo "  INSTALL $(DESTDIR)$2"
@install -D -m $3 $1 "$(DESTDIR)$2"

endef

define fill-in-file
$(copy-file)
@sed -i -e 's|@VERSION@|$(VERSION)|g' -e 's|@DOCDIR@|$(subst -,\\-,$(DOCDIR))|g' \
	-e 's|/usr/bin/trace-reader|$(BINDIR)/trace-reader|g' "$(DESTDIR)$2"

endef

define remove-file
@rm -f "$(DESTDIR)$2"

endef

# These are written into the unit and the man pages, which would need quoting.
check-paths:
	@for dir in "$(PREFIX)/" "$(BINDIR)" "$(DOCDIR)"; do \
		case $$dir in [!/]* | *[[:space:]\\\&\|%,\']*) \
			echo "cannot install in $$dir: the path must be absolute," \
				"without spaces or any of \\ & | % , '" >&2; exit 1;; \
		esac; \
	done

install: install-reader install-dkms
	@test -n "$(DESTDIR)" || echo "For the module, run: sudo dkms install $(DKMS_DIR)"

build/completion.%: build/trace-reader
	@echo "  GEN     $@"
	@$(COMPLETION_READER) completion $* >$@.new && mv $@.new $@

install-reader: check-paths build/trace-reader build/completion.bash build/completion.zsh
	$(call reader-files,copy-file,fill-in-file)

install-dkms: check-paths
	$(call dkms-files,copy-file,fill-in-file)

uninstall: check-paths
	$(call reader-files,remove-file,remove-file)
	$(call dkms-files,remove-file,remove-file)
	@for dir in "$(DESTDIR)$(DOCDIR)" "$(DESTDIR)$(DKMS_DIR)"; do \
		test ! -d "$$dir" || find "$$dir" -type d -empty -delete; \
	done

dist:
	@packaging/make-tarball $(DIST_NAME) build

# From the tarball, so that debhelper leaves the source tree alone.  The
# variables and jobs of this make are not meant for the one in debian/rules.
deb: dist
	@test "$$(dpkg-parsechangelog -S Version)" = $(VERSION) || { \
		echo "debian/changelog has no entry for version $(VERSION)" >&2; exit 1; }
	rm -rf build/deb
	mkdir build/deb
	tar -xf build/$(DIST_NAME).tar.gz -C build/deb
	cd build/deb/$(DIST_NAME) && MAKEFLAGS= dpkg-buildpackage --no-sign --no-pre-clean --build=binary
	rm -rf build/deb/$(DIST_NAME)
	@ls build/deb/*.deb

# Where rpm does not manage the host, it cannot know that the build dependencies are there.
rpm: dist
	@grep -q -e '- $(VERSION)-[0-9]*$$' packaging/xprt-trace.spec || { \
		echo "packaging/xprt-trace.spec has no changelog entry for $(VERSION)" >&2; exit 1; }
	rm -rf build/rpm
	mkdir build/rpm
	sed 's/@VERSION@/$(VERSION)/' packaging/xprt-trace.spec >build/rpm/xprt-trace.spec
	MAKEFLAGS= rpmbuild -ba $$(rpm -q rpm >/dev/null 2>&1 || echo --nodeps) $(RPMFLAGS) \
		--define '_topdir $(CURDIR)/build/rpm/work' --define '_sourcedir $(CURDIR)/build' \
		build/rpm/xprt-trace.spec
	mv build/rpm/work/RPMS/*/*.rpm build/rpm/work/SRPMS/*.rpm build/rpm
	rm -rf build/rpm/work
	@ls build/rpm/*.rpm
