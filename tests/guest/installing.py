# SPDX-License-Identifier: GPL-2.0
"""Running make, dpkg's tools and DKMS so that they change nothing on the host."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PATH = "/usr/bin:/usr/sbin:/bin:/sbin"


def run(*command, env=None, status=0, **popen):
    """Run a command without the developer's build settings, and return all that it prints."""
    done = subprocess.run(
        list(map(str, command)), stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT, text=True,
        env={"PATH": PATH, "LC_ALL": "C.UTF-8", **(env or {})}, **popen)
    assert done.returncode == status, done.stdout
    return done.stdout


def ccache(folder):
    """An environment in which the second build of the same sources costs little."""
    return {"PATH": f"/usr/lib/ccache:{PATH}", "CCACHE_DIR": str(folder), "CCACHE_DEPEND": "1",
            "CCACHE_SLOPPINESS": "include_file_ctime,include_file_mtime"}


def files_in(top):
    return {str(path.relative_to(top)) for path in top.rglob("*") if not path.is_dir()}


def scripts_lib(code):
    """What shell code prints, with scripts/lib at hand."""
    libraries = "".join(f". scripts/lib/{name}.sh\n" for name in ("common", "debian", "kernel"))
    return subprocess.run(["bash", "-c", libraries + code], cwd=ROOT, check=True, text=True,
                          stdout=subprocess.PIPE).stdout.strip()


class Dkms:
    """Debian's dkms for one kernel, with all its trees and its signing key under one folder.

    The package is only unpacked, since installing it would hook the host's kernel upgrades.
    """

    def __init__(self, top, kernel):
        self.top = top
        (modules,) = (Path(scripts_lib(f"kernel_dir {kernel}")) / "lib/modules").iterdir()
        self.release = modules.name
        self.headers = modules / "build"
        self.sources = top / "src"
        self.installed = top / "modules" / self.release
        self.certificate = top / "mok.pub"
        self.env = {**ccache(top / "ccache"), "KCFLAGS": "-g0", "DEBIAN_KERNEL_USE_CCACHE": "1"}
        for folder in (top / "state", top / "etc", self.sources, self.installed):
            folder.mkdir(parents=True, exist_ok=True)

        # It has no option for its configuration, where the host's could name a real key.
        unpacked = Path(scripts_lib("cached dkms unpack_packages root dkms"))
        script = (unpacked / "root/usr/sbin/dkms").read_text()
        (top / "dkms").write_text(script.replace("/etc/dkms/", f"{top}/etc/"))
        (top / "etc/framework.conf").write_text(
            f"sign_file={self.headers}/scripts/sign-file\n"
            f"mok_signing_key={top}/mok.key\n"
            f"mok_certificate={self.certificate}\n")

    def __call__(self, action, *args, release=None, status=0):
        # dkms insists on root for these, though it writes only to the trees given.
        needs_root = action in ("add", "install") and os.geteuid() != 0
        return run(*["fakeroot"] * needs_root, "bash", self.top / "dkms", action, *args,
                   "-k", release or self.release, "--kernelsourcedir", self.headers,
                   "--dkmstree", self.top / "state", "--sourcetree", self.sources,
                   "--installtree", self.installed.parent, "--no-depmod",
                   env=self.env, status=status, cwd=self.top)
