"""Finding the files that a project names, although it may have been saved on another computer."""

import os
from collections import defaultdict
from collections.abc import Collection
from functools import cached_property
from pathlib import Path, PureWindowsPath

from ..support.errors import MlcError


class FileFinder:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        found = defaultdict(list)
        for folder, _, names in os.walk(self.folder):
            for name in names:
                found[name.casefold()].append(Path(folder, name))
        return found

    def find(self, name: str, others: Collection[str] = ()) -> Path | None:
        """Look for a stated path by its last folders, and then by its file name anywhere below the folder.

        `others` are the case-folded names of folders that hold other files of the project.
        """
        stated = PureWindowsPath(name)
        parts = stated.parts[bool(stated.anchor) :]
        if not parts:
            return None
        # ST's tutorials keep their logs beside the workspace, so the folder above is tried too.
        tails = [Path(*parts[start:]) for start in range(max(0, len(parts) - 20), len(parts) - 1)]
        near = [base / tail for tail in tails for base in (self.folder, self.folder.resolve().parent)]
        # Path.is_file would raise for a name that is too long.
        if path := next(filter(os.path.isfile, (self.folder / stated.as_posix(), *near)), None):
            return path
        alike = self._by_name.get(parts[-1].casefold(), [])
        in_folder = [p for p in alike if parts[1:] and p.parent.name.casefold() == parts[-2].casefold()]
        alike = in_folder or [
            p for p in alike if p.parent == self.folder or p.parent.name.casefold() not in others
        ]
        if len(alike) > 1:
            raise MlcError(f"this could be {alike[0]} or {alike[1]}", "Correct the path in the file.")
        return alike[0] if alike else None
