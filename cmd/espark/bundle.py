"""The archive that Spark unpacks on every executor: the pipeline, and all that it needs."""

import io
import os
import pkgutil
import re
import secrets
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

from failure import Failure
from options import Config
from release import TOOLS

# These only work with the loader that they came with, so the executor's own are used.
C_LIBRARY = re.compile(r"ld-|lib(c|m|dl|rt|pthread)\.")

# A program loads these on first use, so ldd lists them only if they are preloaded.
CODECS = "libisal.so.2 libzstd.so.1 liblzma.so.5 libbz2.so.1 liblz4.so.1 libsnappy.so.1 libbrotlidec.so.1"

# Only etide's programs get the shipped libraries; others in the pipeline keep their own.
LAUNCHER = b"""#!/bin/sh
LD_LIBRARY_PATH="${0%/*}/../lib" exec "${0%/*}/../libexec/${0##*/}" "$@"
"""


def program_named(name: str) -> str:
    beside = os.path.dirname(os.path.realpath(sys.argv[0]))
    path = shutil.which(name, path=beside) or shutil.which(name)
    if not path:
        raise Failure(f"{name} is neither beside espark nor on the PATH, so it cannot be shipped")
    return path


def libraries_of(program: str) -> dict[str, str]:
    environment = os.environ | {"LD_PRELOAD": CODECS}
    listing = subprocess.run(["ldd", program], env=environment, capture_output=True, text=True).stdout
    found = re.findall(r"^\s*([^/\s]+) => (.+) \(0x", listing, re.MULTILINE)
    return {name: path for name, path in found if not C_LIBRARY.match(name)}


def tools_named(config: Config) -> list[str]:
    """Those in the pipeline or in a shipped script, and eselect, which reads and writes the formats."""
    text = b"eselect\n" + os.fsencode(config.pipeline)
    for path in config.shipped:
        if os.access(path, os.X_OK):
            text += b"\n" + Path(path).read_bytes()
    return [tool for tool in TOOLS if re.search(rb"\b%s\b" % tool.encode(), text)]


def add_script(archive: tarfile.TarFile, name: str, text: bytes) -> None:
    member = tarfile.TarInfo(name)
    member.size, member.mode = len(text), 0o755
    archive.addfile(member, io.BytesIO(text))


def path_in(folder: Path) -> Path:
    """Where to pack the archive. Its stem is new for each run, and plain enough for any command."""
    # Spark drops the permissions in a plain .tar.
    return folder / f"espark-{secrets.token_hex(8)}.tgz"


def pack(config: Config, path: Path) -> None:
    files = {f"files/{os.path.basename(file)}": file for file in config.shipped}
    with tarfile.open(path, "w:gz", compresslevel=1, dereference=True) as archive:
        for script in ("partition.bash", "decode.bash", "encode.bash"):
            add_script(archive, script, pkgutil.get_data(__name__, script) or b"")
        add_script(archive, "pipeline", os.fsencode(config.pipeline) + b"\n")
        for tool in tools_named(config):
            add_script(archive, f"bin/{tool}", LAUNCHER)
            program = files[f"libexec/{tool}"] = program_named(tool)
            files.update({f"lib/{name}": file for name, file in libraries_of(program).items()})
        for name, file in files.items():
            archive.add(file, name)
