# SPDX-License-Identifier: GPL-2.0
"""What a guest needs for RPC-with-TLS: the handshake daemon and a certificate."""

import re
import tarfile
from pathlib import Path

from installing import run, scripts_lib

SERVER = "192.0.2.1"

# Debian 12 has no tlshd, so this is Debian 13's, with its libraries.
FETCH = """
fetch_tlshd() {
    SUITE=trixie-backports
    merge_usr root
    unpack_packages root $(with_dependencies ktls-utils)
}
cached tlshd fetch_tlshd
"""


def pack_tlshd(folder):
    """Write tlshd.tar, for scenarios/kernels.sh, and return its path."""
    root = Path(scripts_lib(FETCH)) / "root"
    daemon, libraries = root / "usr/sbin/tlshd", root / "usr/lib/x86_64-linux-gnu"
    loader = libraries / "ld-linux-x86-64.so.2"
    needed = re.findall(r"=> (/\S+)", run(loader, "--library-path", libraries, "--list", daemon))
    run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
        "-nodes", "-subj", f"/CN={SERVER}", "-addext", f"subjectAltName=IP:{SERVER}",
        "-keyout", "key.pem", "-out", "certificate.pem", cwd=folder)

    def as_root(member):
        member.uid = member.gid = 0
        member.uname = member.gname = "root"
        return member

    files = {daemon, loader, folder / "key.pem", folder / "certificate.pem", *map(Path, needed)}
    with tarfile.open(folder / "tlshd.tar", "w", dereference=True) as archive:
        for path in files:
            archive.add(path, path.name, filter=as_root)
    return folder / "tlshd.tar"
