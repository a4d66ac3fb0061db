# SPDX-License-Identifier: GPL-2.0
"""A kernel that the module does not support is refused, in one line, before anything is compiled.

Such a kernel is played by Debian's headers, with one definition changed, or with
the answer that they have none of the features that Kbuild asks for.
"""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

TOP = Path(__file__).resolve().parents[2]
CONFIG = "include/generated/autoconf.h"


@pytest.mark.parametrize("change, variables, message", [
    ("", ["xprt-trace-features="], "needs Linux 5.10 or later"),
    ("#undef CONFIG_X86_64", [], "supports only x86-64 and arm64"),
    ("#undef CONFIG_SUNRPC_MODULE", [], "needs a kernel with CONFIG_SUNRPC"),
    ("#undef CONFIG_KRETPROBES", [], "CONFIG_KPROBES"),
    ("#undef CONFIG_EVENT_TRACING", [], "CONFIG_EVENT_TRACING"),
], ids=["too old", "architecture", "sunrpc", "kprobes", "events"])
def test_refusal(kernel_dir, tmp_path, change, variables, message):
    real, = (path.resolve() for path in kernel_dir.glob("lib/modules/*/build"))
    headers, source = tmp_path / "headers", tmp_path / "source"
    shutil.copytree(real / "include/generated", headers / "include/generated")
    for path in [*real.iterdir(), *real.glob("include/*")]:
        link = headers / path.relative_to(real)
        if not link.exists():
            link.symlink_to(path)
    with open(headers / CONFIG, "a") as file:
        print(change, file=file)
    for name in ("kmod", "include"):
        shutil.copytree(TOP / name, source / name, ignore=shutil.ignore_patterns("*.o"))
    shutil.copy(TOP / "Kbuild", source)

    done = subprocess.run(["make", "-k", "-j4", "-C", headers, f"M={source}", *variables,
                           "modules"], capture_output=True, text=True)
    assert done.returncode != 0
    error, = re.findall(r"error: .*", done.stderr)
    assert "xprt_trace" in error and message in error
    assert not list(source.rglob("*.o"))
