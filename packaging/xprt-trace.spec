# SPDX-License-Identifier: GPL-2.0
#
# "make rpm" fills in the version.

# Debian's rpmbuild has no systemd macros.
%{!?_unitdir: %global _unitdir %{_prefix}/lib/systemd/system}
%global unit xprt-trace-recorder.service
%global paths PREFIX=%{_prefix} DOCDIR=%{_docdir}/%{name} UNITDIR=%{_unitdir}

Name:           xprt-trace
Version:        @VERSION@
Release:        1%{?dist}
Summary:        Timelines of NFS requests and connections, over RDMA and TCP
License:        GPL-2.0-only
Group:          Applications/System
Source0:        %{name}-%{version}.tar.gz
ExclusiveArch:  x86_64 aarch64

BuildRequires:  clang
BuildRequires:  gcc
BuildRequires:  make
BuildRequires:  pkgconfig(gmime-3.0)
BuildRequires:  pkgconfig(libarchive)
BuildRequires:  pkgconfig(libbpf) >= 1.1
BuildRequires:  pkgconfig(libtraceevent) >= 1.5
BuildRequires:  pkgconfig(libtracefs) >= 1.6
BuildRequires:  pkgconfig(libzstd) >= 1.4
BuildRequires:  pkgconfig(ncursesw)
BuildRequires:  pkgconfig(zlib)
# The reader loads these only when it meets an archive or a mail.
Recommends:     gmime30
Recommends:     libarchive
Suggests:       %{name}-dkms

%description
trace-reader folds the kernel's NFS and RPC trace events into one timeline for
each request and connection, and says why a request was slow or a transport
reconnected. It traces live, or reads a trace.dat, a perf.data or text.

It works with the kernel's stock events, with BPF, or with the module in
xprt-trace-dkms. The flight recorder's systemd unit is installed disabled.

%package dkms
Summary:        Tracepoints on the kernel's RPC transports, as DKMS source
Group:          System Environment/Kernel
BuildArch:      noarch
Requires:       dkms
Requires:       openssl
Requires(preun): dkms
Recommends:     %{name}

%description dkms
The xprt_trace module adds the xprt_op and xprt_conn trace events to the NFS
client's RDMA and TCP transports in an unmodified kernel, Linux 5.10 or later.

This package has the module's source. DKMS builds it for kernels whose headers
are installed. Nothing loads it automatically.

%prep
%setup -q

%build
%make_build user BPF=1 CFLAGS="%{optflags}" LDFLAGS="%{?build_ldflags}"

%install
%make_install BPF=1 %{paths}
# Debian's rpmbuild leaves the pages uncompressed and the symbols in.
%if "%{_vendor}" == "debian"
gzip -9n %{buildroot}%{_mandir}/man1/*.1
strip %{buildroot}%{_bindir}/trace-reader
%endif

%check
build/trace-reader stats tests/fixtures/server-restart.dat

%preun
if [ "$1" = 0 ] && [ -d /run/systemd/system ]; then
    systemctl disable --now %{unit} || :
fi

# An upgrade restarts the recorder only if it is running.
%postun
if [ -d /run/systemd/system ]; then
    systemctl daemon-reload || :
    [ "$1" = 0 ] || systemctl try-restart %{unit} || :
fi

%preun dkms
dkms remove %{name}/%{version} --all || :

# This runs after an older package has removed its module, even one of this version.
%posttrans dkms
dkms install %{name}/%{version} || :

%files
%license LICENSE
%{_bindir}/trace-reader
%{_bindir}/xprt-trace-*
%{_datadir}/bash-completion/
%{_datadir}/zsh/
%{_mandir}/man1/*.1*
%{_unitdir}/%{unit}
%doc %{_docdir}/%{name}/

%files dkms
%license LICENSE
%doc docs/reference/events.md
%{_usrsrc}/%{name}-%{version}/

%changelog
* Fri Dec 25 2026 Xprttrace maintainers <maintainers@users.noreply.xprttrace.example> - 0.1.0-1
- The first package.
