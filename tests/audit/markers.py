"""Looks for planted values in all that a command wrote, also in the usual disguises."""

import base64
import hashlib
import re
import subprocess
from functools import cache
from urllib.parse import quote


def disguises(marker):
    raw = marker.encode()
    yield from (raw, marker.encode("utf-16-le"), marker.encode("latin-1"), quote(marker).encode(), raw.hex().encode())
    yield from (hashlib.new(name, raw).hexdigest().encode() for name in ("md5", "sha1", "sha256"))
    yield base64.b64encode(raw)[:-4]


@cache
def _lowered_disguises(marker):
    return {form.lower() for form in disguises(marker)}


def markers_in(data, markers):
    lowered = re.sub(rb"\0{8,}", bytes(8), data).lower()  # A database file is mostly zeros.
    return [marker for marker in markers if any(form in lowered for form in _lowered_disguises(marker))]


def files_under(*folders):
    return [path for folder in folders for path in folder.rglob("*") if path.is_file()]


def contents_of(path):
    blobs = {str(path): str(path).encode() + path.read_bytes()}
    if path.suffix == ".pdf":
        blobs[f"text of {path}"] = subprocess.check_output(["pdftotext", path, "-"])
    return blobs


def everything_under(*folders):
    return {name: data for path in files_under(*folders) for name, data in contents_of(path).items()}
