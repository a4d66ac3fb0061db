# SPDX-License-Identifier: GPL-2.0
"""Fixtures for tests that boot a guest.

Booting is slow, so a scenario script does many things in one guest and leaves
the evidence in its work folder, and many tests then judge that folder:

    @pytest.fixture(scope="module")
    def run(scenario):
        return scenario("example.sh", "--vers", "3")

    def test_something(run):
        assert "READ" in run.read("out.txt")

Such tests run on 6.12, and with --all-kernels on 6.1 too.  A mark chooses
other kernels for a file:

    pytestmark = pytest.mark.kernels("5.10", "6.12", "newest")

A marked file runs on the kernels that it names, which may be none.  With
--all-kernels it runs on all five, except those in never=[...].
"""

import json
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
GUEST = HERE.parents[1] / "scripts" / "guest"
ALL_KERNELS = ["5.10", "6.1", "6.12", "6.12-rt", "newest"]

# The parameter of a test that has no kernel in this run, and so is left out.
NO_KERNEL = "none"

# These start first, so that none is left to run alone at the end.
LONGEST = ["test_debug_kernel", "test_module_lifecycle", "test_install", "test_fuzz",
           "test_module_events"]


@dataclass
class Run:
    """What a guest left behind.  Its console logs are in the work folder too."""

    work: Path
    status: int
    stdout: bytes
    stderr: str

    def read(self, name):
        return (self.work / name).read_text(errors="replace")

    def outcome(self, name):
        """The status, output and error lines that lib.sh saved under a name."""
        return (int(self.read(f"{name}.status")), self.read(f"{name}.out"),
                self.read(f"{name}.err").splitlines())

    def records(self, name, kind=None):
        """The objects in a file of JSON lines, or only those of one type."""
        records = [json.loads(line) for line in self.read(name).splitlines()]
        return [record for record in records if kind in (None, record["type"])]


def pytest_configure(config):
    config.addinivalue_line("markers", "kernels(*names, never): where a guest test runs")


def pytest_ignore_collect(collection_path, config):
    if collection_path.stem == "test_debug_kernel" and not config.getoption("debug_kernel"):
        return True
    return None


def kernels_for(mark, option):
    """The kernels that a test with this "kernels" mark, or with none, runs on."""
    if option("kernel") or option("debug_kernel"):
        kernels = option("kernel") or ["debug"]
    elif mark:
        kernels = ALL_KERNELS if option("all_kernels") else mark.args
    else:
        kernels = ["6.1", "6.12"] if option("all_kernels") else ["6.12"]
    never = mark.kwargs.get("never", []) if mark else []
    return [kernel for kernel in kernels if kernel not in never]


def pytest_generate_tests(metafunc):
    if "kernel" in metafunc.fixturenames:
        kernels = kernels_for(metafunc.definition.get_closest_marker("kernels"),
                              metafunc.config.getoption) or [NO_KERNEL]
        metafunc.parametrize("kernel", kernels, scope="module",
                             ids=[Path(kernel).name for kernel in kernels])


def kernel_of(item):
    return item.callspec.params.get("kernel") if hasattr(item, "callspec") else None


def rank(item):
    return LONGEST.index(item.path.stem) if item.path.stem in LONGEST else len(LONGEST)


@pytest.hookimpl(hookwrapper=True)
def pytest_collection_modifyitems(config, items):
    """Keep a file's tests for one kernel on one worker, so each guest boots once."""
    items[:] = [item for item in items if kernel_of(item) != NO_KERNEL]
    if config.getoption("debug_kernel"):
        items[:] = filter(kernel_of, items)
    for item in filter(kernel_of, items):
        if item.get_closest_marker("xdist_group"):
            continue
        group = f"{item.path.stem}-{Path(kernel_of(item)).name}"
        item.add_marker(pytest.mark.xdist_group(group))
    yield
    items.sort(key=rank)


@pytest.fixture(scope="session")
def guest_script():
    """The path of scripts/guest, where it can work."""
    if not shutil.which("qemu-system-x86_64"):
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("QEMU is not installed; scripts/test installs it")
    return GUEST


@pytest.fixture(scope="session")
def guest(guest_script, tmp_path_factory):
    """guest(*arguments) runs scripts/guest in a new work folder, whatever comes of it."""
    def run(*arguments):
        work = tmp_path_factory.mktemp("guest")
        done = subprocess.run([guest_script, "--work", work, "--logs", work, *arguments],
                              stdin=subprocess.DEVNULL, capture_output=True)
        return Run(work, done.returncode, done.stdout, done.stderr.decode(errors="replace"))
    return run


@pytest.fixture(scope="module")
def kernel_dir(guest_script, kernel):
    """The kernel's directory, which has boot/ and lib/modules/."""
    script = '. "$0/common.sh"; . "$0/debian.sh"; . "$0/kernel.sh"; kernel_dir "$1"'
    return Path(subprocess.check_output(["bash", "-c", script, guest_script.with_name("lib"),
                                         kernel], text=True).strip())


@pytest.fixture(scope="module")
def kernel_config(kernel_dir):
    """The options that the kernel is built with, less their CONFIG_."""
    text = "".join(path.read_text() for path in kernel_dir.glob("boot/config-*"))
    return set(re.findall(r"^CONFIG_(\w+)=", text, re.MULTILINE))


@pytest.fixture(scope="module")
def scenario(guest, kernel, kernel_config):
    """scenario(script, *options, args=(), needs=()) runs one of scenarios/, which must succeed.

    The options are those of scripts/guest.  All of scenarios/ is on the guest's
    PATH, so one script can source another by name.  It is skipped on a kernel
    that lacks an option in needs, such as "DEBUG_INFO_BTF".
    """
    def run(script, *options, args=(), needs=()):
        for option in needs:
            if option not in kernel_config:
                pytest.skip(f"the kernel {kernel} is built without CONFIG_{option}")
        result = guest("--kernel", kernel, "--timeout", "600", "--program", HERE / "scenarios",
                       *options, "--", script, *args)
        if result.status != 0:
            pytest.fail(f"{script} ended with {result.status} in {result.work}:\n"
                        f"{result.stdout.decode(errors='replace')}{result.stderr}",
                        pytrace=False)
        return result
    return run
