"""Files and folders as oodlink would never write them, but with every checksum in order."""

import hashlib
import io
import json
import shutil
import zipfile

import numpy as np

from tests.running import PROJECT

STORED = PROJECT / "tests" / "stored"


def zipped(members, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, method, compresslevel=1)
    return packed.getvalue()


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def written(save, *arguments, **options):
    """The bytes that `save(file, ...)` writes."""
    save(stream := io.BytesIO(), *arguments, **options)
    return stream.getvalue()


def array_header(shape, dtype="<i8"):
    """An `.npy` file that ends where its numbers should start."""
    header = {"descr": dtype, "fortran_order": False, "shape": shape}
    return written(np.lib.format.write_array_header_1_0, header)


def with_member(archive, name, content):
    return zipped(unzipped(archive) | {name: content})


def spreadsheet(rows, repeats=1):
    """An ods file, in which each row and cell says that it is repeated."""
    cell = (
        f'<table:table-cell table:number-columns-repeated="{repeats}" '
        'office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    )
    opening = f'<table:table-row table:number-rows-repeated="{repeats}">'
    body = "".join(f"{opening}{''.join(map(cell.format, row))}</table:table-row>" for row in rows)
    members = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest/>",
        "content.xml": f'<table:table table:name="edges">{body}</table:table>',
    }
    return zipped(members)


def stored_manifest(name):
    (path,) = (STORED / name).glob("*.json")
    return json.loads(path.read_text())


def forged(name, folder, files=None, change=lambda manifest: manifest, **entries):
    """A copy of a folder of `tests/stored`, with other `files` and manifest `entries`."""
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(STORED / name, folder)
    (path,) = folder.glob("*.json")
    manifest = stored_manifest(name) | entries
    for file, content in (files or {}).items():
        (folder / file).write_bytes(content)
        manifest["files"][file] = hashlib.sha256(content).hexdigest()
    del manifest["checksum"]
    manifest = change(manifest)
    checksum = hashlib.sha256(json.dumps(manifest, sort_keys=True).encode()).hexdigest()
    path.write_text(json.dumps(manifest | {"checksum": checksum}))
    return folder
