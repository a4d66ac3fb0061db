# SPDX-License-Identifier: GPL-2.0
"""-o leaves alone whatever the reader can read, and replaces its own earlier output."""

import gzip
import io
import lzma
import tarfile
from email.message import EmailMessage

import pytest

from running import FIXTURES

EXAMPLE = FIXTURES / "example.dat"
TEXT = gzip.decompress((FIXTURES / "text/tracefs.txt.gz").read_bytes())


def in_tar(data):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        member = tarfile.TarInfo("trace.dat")
        member.size = len(data)
        archive.addfile(member, io.BytesIO(data))
    return packed.getvalue()


def in_mail(data):
    mail = EmailMessage()
    mail["From"] = "nobody@example.org"
    mail["Subject"] = "a trace"
    mail.set_content("It is attached.")
    mail.add_attachment(data, "application", "octet-stream", filename="trace.dat")
    return mail.as_bytes()


CAPTURES = {
    "dat.gz": lambda: gzip.compress(EXAMPLE.read_bytes()),
    "dat.xz": lambda: lzma.compress(EXAMPLE.read_bytes()),
    "tar": lambda: in_tar(EXAMPLE.read_bytes()),
    "eml": lambda: in_mail(EXAMPLE.read_bytes()),
    "txt": lambda: TEXT,
    "txt.gz": lambda: gzip.compress(TEXT),
}


@pytest.mark.parametrize("kind", CAPTURES)
def test_a_capture_is_replaced_only_with_force(reader, tmp_path, kind):
    path, content = tmp_path / f"precious.{kind}", CAPTURES[kind]()
    path.write_bytes(content)
    assert reader.json(path).requests
    assert "would overwrite a capture" in reader.run("-o", path, EXAMPLE, status=1).stderr
    assert path.read_bytes() == content
    reader.run("-o", path, "--force", EXAMPLE)
    assert path.read_bytes() == reader.run(EXAMPLE).raw


@pytest.mark.parametrize("arguments", ["", "-v", "-f json", "-f csv", "-f html", "-f perfetto",
                                       "stats", "stats -f prometheus", "explain", "explain -v",
                                       "events -f json"])
def test_a_command_can_be_repeated(reader, tmp_path, arguments):
    for _ in range(2):
        reader.run(*arguments.split(), "-o", tmp_path / "out", FIXTURES / "server-restart.dat")
