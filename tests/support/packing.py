# SPDX-License-Identifier: GPL-2.0
"""Makes archives and mail with Python's library. `files` maps names to bytes."""

import io
import tarfile
import zipfile
from email.message import EmailMessage


def tar(files):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return out.getvalue()


def zipped(files, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return out.getvalue()


def message(body=b"Hello\n", files=(), cte="8bit", charset="utf-8"):
    result = EmailMessage()
    result["From"], result["Subject"] = "user@example.org", "a slow READ"
    result.set_content(body.decode(), cte=cte, charset=charset)
    for name in files:
        result.add_attachment(files[name], "application", "octet-stream", filename=name)
    return result


def mail(*args, **options):
    return bytes(message(*args, **options))


def mailbox(*mails):
    return b"".join(b"From list@example.org Thu Jan  1 00:00:00 1970\n" + m + b"\n" for m in mails)
