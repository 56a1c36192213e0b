"""Zip archives for tests."""

import io
import zipfile


def zipped(members, method=zipfile.ZIP_DEFLATED):
    """The bytes of an archive of `members`, which maps each name to its text or bytes."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()
