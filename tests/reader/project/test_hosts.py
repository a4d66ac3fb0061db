# SPDX-License-Identifier: GPL-2.0
"""What the Makefile and the scripts say on a host that lacks something."""

import os
import re
import subprocess

import pytest

from running import ROOT

CURRENT = {"libtracefs": "1.8.2", "libtraceevent": "1.8.4", "libzstd": "1.5.7", "zlib": "1.3"}


def run(*command, **env):
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True,
                          env={"PATH": os.environ["PATH"], **env})


@pytest.mark.parametrize("versions, complaints", [
    ({}, []),
    ({"libtracefs": "1.3.1"}, ["libtracefs is version 1.3.1; the reader needs 1.6 or later"]),
    ({"libzstd": None}, ["libzstd is missing; the reader needs 1.4 or later"]),
], ids=["current", "old", "missing"])
def test_make_names_a_library_that_is_old_or_missing(tmp_path, versions, complaints):
    for name, version in {**CURRENT, **versions}.items():
        if version:
            (tmp_path / f"{name}.pc").write_text(f"Name: x\nDescription: x\nVersion: {version}\n")
    done = run("make", "libraries", PKG_CONFIG_LIBDIR=tmp_path)
    assert re.findall(r".*the reader needs.*", done.stderr) == complaints
    assert (done.returncode != 0) == ("dnf install" in done.stderr) == bool(complaints)


def test_make_refuses_an_old_c_library(tmp_path):
    (tmp_path / "features.h").write_text("#define __GLIBC__ 2\n#define __GLIBC_MINOR__ 28\n")
    done = run("make", "libraries", f"CC=cc -I{tmp_path}")
    assert done.returncode != 0 and "glibc 2.34 or later" in done.stderr


@pytest.mark.parametrize("script", ["demo", "test"])
def test_a_host_without_apt_is_told_what_to_install(tmp_path, script):
    """An empty database is what dpkg has on a host that it does not manage."""
    (tmp_path / "status").touch()
    done = run(ROOT / "scripts" / script, DPKG_ADMINDIR=tmp_path, HOME=tmp_path)
    assert done.returncode == 1
    assert {"libtracefs-dev", "qemu-system-x86", "NO_INSTALL=1"} <= set(done.stderr.split())
