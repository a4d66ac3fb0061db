# SPDX-License-Identifier: GPL-2.0
"""The packages, and a clone, installed outside the checkout and used in a guest."""

import dataclasses
import os
import re
import shutil
import tempfile
from collections import Counter
from pathlib import Path

import pytest

import man_pages
from installing import ROOT, Dkms, ccache, files_in, run, scripts_lib

# One worker, so that each is built once.
pytestmark = pytest.mark.xdist_group("install")

VERSION = re.search(r"^VERSION := (.*)", (ROOT / "Makefile").read_text(), re.MULTILINE)[1]
NAME = f"xprt-trace-{VERSION}"
MODULE = f"xprt-trace/{VERSION}"
UNIT = "xprt-trace-recorder.service"
KERNELS = ["6.12", "6.1"]
ORIGINS = ["clone", "deb"]
JOBS = f"-j{os.cpu_count()}"
UNPRIVILEGED = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}

# What each example that needs root must print, while a file is being written.
EXPECTED = {
    "--source bpf": r"WRITE nfsv4 .* ok ",
    "modprobe": r"\A\Z",
    "doctor": r"^ok +group op",
    "--proc": r"WRITE nfsv4 .* ok ",
    "stats --interval": r"^WRITE +\d",
    "job.dat": r"cp exited with status 0",
    "--trigger": r"flight\.dat",
    "cat flight.txt": r"WRITE nfsv4 .* ok ",
    "--list": r"^sw .* available",
    "--bundle sw": r"task.clock",
    "reader enable": r"^enabled xprt_op:xprt_op_free",
    "reader disable": r"^disabled xprt_op:xprt_op_free",
}
ENDLESS = ["--source bpf", "--proc", "stats --interval"]
EXAMPLES = [example for page in ("trace-reader", "xprt-trace-perf-capture")
            for example in man_pages.examples(page, "#")]


def cheaply(downloads):
    return {**ccache(downloads / "ccache"), "CFLAGS": "-O0", "CPPFLAGS": ""}


@pytest.fixture(scope="session")
def packages():
    """The folder that "make deb" fills, for a user without git or root who has the tarball."""
    run("make", "dist", cwd=ROOT, env={"HOME": os.environ["HOME"]})
    # pytest's own folders are closed to other users.
    with tempfile.TemporaryDirectory(prefix="xprt-deb.") as top:
        shutil.copy(ROOT / f"build/{NAME}.tar.gz", f"{top}/download")
        os.chmod(f"{top}/download", 0o644)
        os.chown(top, UNPRIVILEGED.get("user", -1), -1)
        run("tar", "-xf", "download", cwd=top, **UNPRIVILEGED)
        tree = Path(top) / NAME
        run("make", "deb", cwd=tree, **UNPRIVILEGED,
            env={"DEB_BUILD_OPTIONS": "noopt noautodbgsym", **cheaply(tree.parent)})
        yield tree / "build/deb"


@pytest.fixture(scope="session")
def rpms(packages):
    """What "make rpm" builds in the same tree, by the name of the package."""
    tree = packages.parents[1]
    run("make", "rpm", "RPMFLAGS=--define 'optflags -O0 -g'", cwd=tree, **UNPRIVILEGED,
        env={"HOME": str(tree.parent), **cheaply(tree.parent)})
    return {path.name.partition(f"-{VERSION}-")[0] + ".src" * (".src." in path.name): path
            for path in tree.glob("build/rpm/*.rpm")}


@pytest.fixture(scope="session")
def unpacked(packages, tmp_path_factory):
    """Both packages' files, and their maintainer scripts in DEBIAN."""
    top = tmp_path_factory.mktemp("deb")
    (top / "DEBIAN").mkdir()
    for package in packages.glob("*.deb"):
        run("dpkg-deb", "--extract", package, top)
        run("dpkg-deb", "--control", package, top / "DEBIAN" / package.name.split("_")[0])
    return top


@pytest.fixture(scope="session")
def clone(packages, tmp_path_factory):
    """make(*arguments) in a clone of the last commit, with the packages' compiler cache."""
    tree = tmp_path_factory.mktemp("clone")
    run("git", "clone", "--depth=1", ROOT.as_uri(), tree, env={"HOME": os.environ["HOME"]})
    env = cheaply(packages.parents[2])
    return lambda *args, **options: run("make", JOBS, *args, cwd=tree, env=env, **options)


@pytest.fixture(scope="session")
def prefixes(clone, unpacked, tmp_path_factory):
    prefix = tmp_path_factory.mktemp("prefix")
    clone("install", f"PREFIX={prefix}")
    return {"clone": prefix, "deb": unpacked / "usr"}


@pytest.fixture(scope="session", params=KERNELS)
def debian_kernel(request):
    if request.param not in (request.config.getoption("kernel") or KERNELS):
        pytest.skip(f"--kernel does not name {request.param}")
    return request.param


@pytest.fixture(scope="session")
def dkms(debian_kernel, tmp_path_factory):
    return Dkms(tmp_path_factory.mktemp("dkms"), debian_kernel)


@pytest.fixture(scope="session")
def installed(prefixes, dkms, tmp_path_factory):
    """A folder with each origin's programs, and the module that DKMS made of its source."""
    work = tmp_path_factory.mktemp("installed")
    for origin, prefix in prefixes.items():
        shutil.rmtree(dkms.sources / NAME, ignore_errors=True)
        if origin == "deb":
            shutil.copytree(prefix / "src" / NAME, dkms.sources / NAME)
        dkms("add", MODULE if origin == "deb" else prefix / "src" / NAME)
        dkms("build", MODULE)
        dkms("install", MODULE)
        shutil.copytree(dkms.installed / "updates", work / origin / "updates")
        shutil.copytree(prefix / "bin", work / origin / "bin")
        scripts_lib(f"use_libraries /opt/lib {work}/{origin}/bin/trace-reader")
        dkms("remove", MODULE)
        assert not files_in(dkms.installed)
    return work


@pytest.fixture(scope="session")
def traced(guest, installed, debian_kernel):
    for number, example in enumerate(EXAMPLES if debian_kernel == KERNELS[0] else []):
        (installed / f"example-{number:02}.sh").write_text(example)
        if any(key in example for key in ENDLESS):
            (installed / f"example-{number:02}.endless").touch()
    result = guest("--kernel", debian_kernel, "--work", installed, "--no-module",
                   "--timeout", "600", "--program", Path(__file__).with_name("scenarios"),
                   "installed.sh", *ORIGINS)
    assert result.status == 0, result.stderr
    return dataclasses.replace(result, work=installed)


def test_lintian_has_no_error_or_warning(packages):
    (changes,) = packages.glob("*.changes")
    assert {path.name.split("_")[0] for path in packages.glob("*.deb")} == {
        "xprt-trace", "xprt-trace-dkms"}
    run("lintian", "--no-cfg", "--fail-on", "error,warning", changes, cwd=packages,
        **UNPRIVILEGED)


def test_rpmlint_has_no_error_or_warning(rpms, tmp_path):
    assert set(rpms) >= {"xprt-trace", "xprt-trace-dkms", "xprt-trace.src"}
    assert "0 errors, 0 warnings" in run(
        "rpmlint", "--strict", "--config", ROOT / "packaging/rpmlint.toml", *rpms.values(),
        env={"HOME": str(tmp_path)})


def test_the_rpms_hold_a_reader_with_bpf_and_the_same_module_as_the_debs(rpms, unpacked, tmp_path):
    for name in "xprt-trace", "xprt-trace-dkms":
        run("sh", "-c", 'rpm2cpio "$0" | cpio -id', rpms[name], cwd=tmp_path)
    assert files_in(tmp_path / "usr/bin") == files_in(unpacked / "usr/bin")
    assert files_in(tmp_path / "usr/share/man") == files_in(unpacked / "usr/share/man")
    assert f"usr/lib/systemd/system/{UNIT}" in files_in(tmp_path)
    assert run(tmp_path / "usr/bin/trace-reader", "--version") == f"trace-reader {VERSION}\n"
    assert "libbpf" in run("ldd", tmp_path / "usr/bin/trace-reader")
    run("diff", "-r", tmp_path / "usr/src", unpacked / "usr/src")


def test_the_tarball_packs_itself_again(packages):
    assert (packages.parent / f"{NAME}.tar.gz").read_bytes() == (
        packages.parents[2] / "download").read_bytes()


def test_the_packages_put_files_where_debian_looks(unpacked):
    assert files_in(unpacked) >= {
        "usr/bin/trace-reader", "usr/share/man/man1/trace-reader.1.gz",
        "usr/share/bash-completion/completions/trace-reader",
        "usr/share/zsh/vendor-completions/_trace-reader",
        "usr/share/doc/xprt-trace/docs/guide/install.md", f"lib/systemd/system/{UNIT}",
        f"usr/src/{NAME}/dkms.conf"}


def test_openssl_is_ready_before_dkms_needs_a_signing_key(unpacked):
    """dpkg orders only by Depends, and openssl does not work until it is configured."""
    control = (unpacked / "DEBIAN/xprt-trace-dkms/control").read_text()
    assert re.search(r"^Depends:.* openssl\b", control, re.M)


def test_the_package_neither_enables_nor_starts_the_recorder(unpacked):
    """debhelper renews the links of a unit that is enabled, and restarts one that runs."""
    script = (unpacked / "DEBIAN/xprt-trace/postinst").read_text()
    steps = re.findall(r"deb-systemd-helper (?:--quiet )?(\S+)", script)
    assert {"debian-installed", "was-enabled"} <= set(steps[:steps.index("enable")])
    assert re.findall(r"deb-systemd-invoke (\S+)", script) == ["try-restart"]
    assert not [name for name in files_in(unpacked) if ".wants/" in name]


@pytest.mark.parametrize("origin", ORIGINS)
def test_the_unit_runs_the_installed_reader(prefixes, unpacked, origin):
    top, prefix = (unpacked, "/usr") if origin == "deb" else (prefixes[origin],) * 2
    assert f"\nExecStart={prefix}/bin/trace-reader " in (
        top / "lib/systemd/system" / UNIT).read_text()


@pytest.mark.parametrize("origin", ORIGINS)
def test_each_program_knows_its_name_and_has_a_man_page(prefixes, origin):
    assert files_in(prefixes[origin] / "bin") == {
        "trace-reader", "xprt-trace-perf-capture", "xprt-trace-record-nodes"}
    for program in (prefixes[origin] / "bin").iterdir():
        assert re.search(rf"Usage:\s+{program.name} ", run(program, "--help"))
        assert list(prefixes[origin].glob(f"share/man/man1/{program.name}.1*"))


def test_install_and_uninstall_keep_to_destdir_and_prefix(clone, tmp_path):
    stage = tmp_path / "a stage"
    top = stage / "opt/xprt"
    others = {"opt/xprt/bin/other", "opt/xprt/share/doc/xprt-trace/notes"}
    for name in others:
        (stage / name).parent.mkdir(parents=True)
        (stage / name).touch()

    clone("install", f"DESTDIR={stage}", "PREFIX=/opt/xprt", umask=0o077)
    assert all(name.startswith("opt/xprt/") for name in files_in(stage))
    assert run(top / "bin/trace-reader", "--version") == f"trace-reader {VERSION}\n"
    assert (top / "share/zsh/site-functions/_trace-reader").exists()
    manual = run("groff", "-man", "-Tutf8", "-P-cbou", top / "share/man/man1/trace-reader.1")
    assert f"xprt-trace {VERSION}" in manual and " /opt/xprt/share/doc/xprt-trace" in manual
    for name in files_in(stage) - others:
        assert (stage / name).stat().st_mode & 0o777 == (0o755 if "/bin/" in name else 0o644)
        assert bytes(stage) not in (stage / name).read_bytes()

    clone("uninstall", f"DESTDIR={stage}", "PREFIX=/opt/xprt")
    assert files_in(stage) == others
    assert not list((top / "src").iterdir())


@pytest.mark.parametrize("prefix", ["relative", "~/.local", "/a b", "/a&b"])
def test_a_prefix_that_cannot_work_is_refused(clone, tmp_path, prefix):
    assert f"cannot install in {prefix}" in clone(
        "install", f"DESTDIR={tmp_path}/", f"PREFIX={prefix}", status=2)
    assert not files_in(tmp_path)


@pytest.mark.parametrize("origin", ORIGINS)
def test_dkms_installs_a_signed_module(dkms, installed, origin):
    (module,) = (installed / origin / "updates/dkms").iterdir()
    serial = run("openssl", "x509", "-inform", "DER", "-in", dkms.certificate, "-noout", "-serial")
    assert f"serial={run('modinfo', '-F', 'sig_key', module).replace(':', '')}" == serial


@pytest.mark.parametrize("release", ["4.18.0-553.el8_10.x86_64", "5.4.0-200-generic"])
def test_dkms_passes_over_an_old_kernel(dkms, installed, release):
    assert "BUILD_EXCLUSIVE" in dkms("build", MODULE, release=release, status=77)


@pytest.mark.parametrize("origin", ORIGINS)
def test_what_was_installed_traces_a_mount(traced, origin):
    assert traced.outcome(origin)[0] == 0
    calls = Counter((request["proc"], request["transport"], request["state"])
                    for request in traced.records(f"{origin}.out", "request"))
    assert (calls["WRITE", "rdma", "complete"], calls["READ", "rdma", "complete"]) == (5, 3)


@pytest.mark.parametrize("example", EXAMPLES)
@pytest.mark.parametrize("debian_kernel", KERNELS[:1], indirect=True)
def test_an_example_that_needs_root(traced, example):
    status, output, errors = traced.outcome(f"example-{EXAMPLES.index(example):02}")
    (expected,) = [pattern for key, pattern in EXPECTED.items() if key in example]
    assert status == (3 if "--trigger" in example else 0), errors
    assert re.search(expected, "\n".join([output, *errors]), re.MULTILINE), (output, errors)
