"""Writing a folder of generated files without harming what a user keeps there.

A manifest records the hash of each file written, so that a later run can tell its own files from edited
and foreign ones. All files are drafted first and then renamed into place under a lock.
"""

import json
import os
import shutil
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryFile

from filelock import FileLock

from .errors import MlcError
from .files import StrPath, explained, read_text, real_path, write_bytes
from .outputs import digest, refuse_foreign

MANIFEST = ".mlcc-manifest.json"
FORMAT_VERSION = 1
_DRAFTS = ".mlcc-drafts"
_LOCK = ".mlcc-lock"

# For each file, the contents that are ours: one, or two while it is being replaced.
_Hashes = dict[str, list[str]]


def read_manifest(folder: Path) -> _Hashes:
    if not (folder / MANIFEST).is_file():
        return {}
    try:
        manifest = json.loads(read_text(folder / MANIFEST))
        version = int(manifest["format_version"])
        hashes = {str(name): list(digests) for name, digests in manifest["files"].items()}
    except (ValueError, KeyError, TypeError, AttributeError):
        return {}  # Nothing is then known to be ours, which is the safe reading.
    if version > FORMAT_VERSION:
        raise MlcError(f"{folder} was written by a later mlccompiler", "Upgrade, or choose another folder.")
    return {
        name: known for name, known in hashes.items() if not (Path(name).anchor or ".." in Path(name).parts)
    }


def _write_manifest(folder: Path, hashes: _Hashes) -> None:
    draft = folder / _DRAFTS / MANIFEST
    text = json.dumps({"format_version": FORMAT_VERSION, "files": hashes}, indent=1, sort_keys=True)
    draft.write_bytes(f"{text}\n".encode())
    draft.replace(folder / MANIFEST)


def is_unedited(folder: Path, name: str, hashes: _Hashes) -> bool:
    path = folder / name
    return path.is_file() and digest(path.read_bytes()) in hashes.get(name, ())


def check_folder(folder: StrPath, names: Iterable[str]) -> None:
    """Refuse now, before long work, what `write_folder` would refuse for these files."""
    with explained("write to", folder):
        nearest = next(
            path
            for path in (Path(folder).absolute(), *Path(folder).absolute().parents)
            if os.path.lexists(path)
        )
        with TemporaryFile(dir=nearest):
            pass
        old = read_manifest(Path(folder))
        refuse_foreign((Path(folder, name), old.get(name, ()), "") for name in names)


def write_folder(
    folder: StrPath,
    files: Mapping[str, bytes],
    *,
    force: bool = False,
    owns: Collection[str] | None = None,
    keep: Collection[str] = (),
) -> None:
    """Write `files`, keyed by relative POSIX path, and remove unedited files of the last run that are not.

    With `owns`, only files of those names are removed, so that several runs can share the folder. Files named
    in `keep` are never removed.
    """
    folder = Path(folder)
    drafts = folder / _DRAFTS
    # Files are removed only from these, whatever links a manifest leads through.
    roots = {real_path(folder / each) for name in files for each in Path(name).parents[-2:]}
    new = {name: [digest(data)] for name, data in files.items()}
    with explained("write to", folder):
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / _LOCK):
            old = read_manifest(folder)
            if not force:
                refuse_foreign((folder / name, old.get(name, ()), new[name][0]) for name in files)
            try:
                drafts.mkdir(exist_ok=True)
                for number, (name, data) in enumerate(files.items()):
                    if (folder / name).is_dir():
                        raise MlcError(f"{folder / name} is a folder", "Move it, or choose another with -o.")
                    (folder / name).parent.mkdir(parents=True, exist_ok=True)
                    (drafts / str(number)).write_bytes(data)
                # If we are killed among the renames, the next run must still know both versions as ours.
                _write_manifest(folder, {name: old.get(name, []) + new.get(name, []) for name in old | new})
                for number, name in enumerate(files):
                    if (folder / name).parent.stat().st_dev == drafts.stat().st_dev:
                        (drafts / str(number)).replace(folder / name)
                    else:  # a linked folder on another disk
                        write_bytes(folder / name, files[name])
                kept = {
                    name: old[name] for name in old if name in keep or (owns is not None and name not in owns)
                }
                for name in old.keys() - new.keys() - kept.keys():
                    inside = any(real_path(folder / name).is_relative_to(each) for each in roots)
                    if inside and is_unedited(folder, name, old):
                        (folder / name).unlink()
                _write_manifest(folder, kept | new)
            finally:
                shutil.rmtree(drafts, ignore_errors=True)
