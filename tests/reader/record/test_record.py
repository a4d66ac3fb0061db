# SPDX-License-Identifier: GPL-2.0
"""What record refuses before it touches the kernel, and record-nodes against a stand-in for ssh."""

import os
import shutil
import subprocess

import pytest
from running import FIXTURES, ROOT


@pytest.mark.parametrize("arguments, cause", [
    ("", "needs a file to write"),
    ("-o -", "needs a file to write"),
    ("-o x --pid 1 -- true", "--pid or a command, not both"),
    ("-o x --pid 0", "--pid cannot be '0'"),
    ("-o x --trigger error", "need --ring"),
    ("-o x --count 2", "need --ring"),
    ("-o x --ring 1M --count 0", "--count cannot be '0'"),
    ("-o x --ring 64", "--ring cannot be '64'"),
    ("-o x --ring 1M --trigger slow", "--trigger cannot be 'slow'"),
    ("-o x --ring 1M --trigger stall=5", "--trigger cannot be 'stall=5'"),
    ("-o x --ring 1M --trigger error=1s", "--trigger cannot be 'error=1s'"),
    ("-o x --ring 1M --trigger error,,slow=1s", "--trigger cannot be"),
    ("-o x --user nobody", "--user needs a command"),
    ("-o x --rotate", "--rotate needs --ring"),
    ("-o x --max-disk 1K", "--max-disk cannot be '1K'"),
    ("-o x --slower-than 5ms", "filters apply to --log only"),
    ("-o x --format json", "--format does not apply to record"),
    ("-o x" + " --log y" * 17, "up to 16"),
])
def test_wrong_usage(reader, tmp_path, arguments, cause):
    assert cause in reader.run("record", *arguments.split(), status=2, cwd=tmp_path).stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("arguments, error", [
    ("-o old", "old: it exists; add --force to replace it"),
    ("-o dangling", "dangling: it exists; add --force to replace it"),
    ("-o . --force", ".: a capture can only be written to a regular file"),
    ("-o x --user no-such-user", "--user no-such-user: there is no such user"),
    ("-o no/x", "no/x: cannot create it: No such file or directory"),
])
def test_bad_output_is_refused_before_the_command_runs(reader, tmp_path, arguments, error):
    (tmp_path / "old").write_text("evidence")
    (tmp_path / "dangling").symlink_to("elsewhere")
    result = reader.run("record", *arguments.split(), "--", "touch", "ran", status=1, cwd=tmp_path)
    assert result.stderr == f"trace-reader: {error}\n"
    assert sorted(os.listdir(tmp_path)) == ["dangling", "old"]
    assert (tmp_path / "old").read_text() == "evidence"


def test_pid_must_be_running(reader, tmp_path):
    process = subprocess.Popen(["true"])
    os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
    for cause in ("the process has already ended", "there is no such process"):
        result = reader.run("record", "-o", tmp_path / "x", "--pid", process.pid, status=1)
        assert result.stderr == f"trace-reader: --pid {process.pid}: {cause}\n"
        process.wait()


# Runs the command here.  The host's name says how it misbehaves.
SSH = r"""#!/bin/bash
while [ "$1" != -- ]; do shift; done
case $2:$3 in
mute:*) exec sleep 600 ;;
rude:*) printf 'no \033[2Jentry\n' >&2; exit 255 ;;
gone:*"cat /"*) exit 255 ;;
esac
HOST=$2 exec sh -c "${3//\/var\/tmp/$HOSTS/$2}"
"""

# The recorder of host "dies" ends early, and leaves what it had flushed.
RECORDER = """#!/bin/sh
cp "$CAPTURE" "$3"
shift 6
if [ "$HOST" = dies ]; then "$@" </dev/null; exit 137; fi
exec "$@"
"""


@pytest.fixture
def nodes(reader, tmp_path):
    programs = tmp_path / "bin"
    programs.mkdir()
    for name, text in [("ssh", SSH), ("it's a recorder", RECORDER),
                       ("sudo", '#!/bin/sh\nshift\nexec "$@"\n')]:
        (programs / name).write_text(text)
        (programs / name).chmod(0o755)
    (programs / "trace-reader").symlink_to(reader.path)
    shutil.copy(ROOT / "scripts" / "record-nodes", programs)
    for host in ("good", "dies", "gone"):
        (tmp_path / host).mkdir()

    def run(*arguments):
        return subprocess.run(
            ["record-nodes", "-o", "out", "--reader", "it's a recorder", *arguments],
            cwd=tmp_path, input="input\n", capture_output=True, text=True, timeout=120,
            env={**reader.env, "PATH": f"{programs}:{os.environ['PATH']}", "HOSTS": tmp_path,
                 "CAPTURE": FIXTURES / "server-restart.dat"})
    return run


def test_nodes_pass_the_commands_input_output_and_status_through(nodes, tmp_path):
    done = nodes("good", "--", "sh", "-c", "cat; exit 9")
    assert done.returncode == 9, done.stderr
    assert done.stdout.startswith("input\nreconnect ")
    assert not os.listdir(tmp_path / "good")


def test_nodes_keep_what_a_failing_host_has_recorded(nodes, tmp_path):
    done = nodes("rude", "dies", "gone", "--", "true")
    assert done.returncode == 1
    assert "no ^[[2Jentry" in done.stderr and "dies: its recording did not end well" in done.stderr
    assert [path.name for path in (tmp_path / "out").glob("*.dat")] == ["dies.dat"]
    (left,) = (tmp_path / "gone").glob("*/trace.dat")
    assert f"gone: its capture could not be fetched from /var/tmp/{left.parent.name}" in done.stderr


def test_nodes_run_nothing_if_no_host_answers(nodes, tmp_path):
    done = nodes("--timeout", "1", "mute", "--", "touch", "ran")
    assert done.returncode == 1
    assert "mute: it did not start to record within 1 s" in done.stderr
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("arguments", ["good", "-- true", "good good -- true", "good --",
                                       "-oProxyCommand=x -- true", "good --timeout -- true"])
def test_nodes_wrong_usage(nodes, arguments):
    assert nodes(*arguments.split()).returncode == 2
