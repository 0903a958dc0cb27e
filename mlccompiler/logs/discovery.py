"""Finding the logs in a data folder, and the class, group and split of each."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path
from typing import NamedTuple, NoReturn

from ..devices import devices_named
from ..formats.build_folder import is_build
from ..support.errors import MlcError, notes, silenced
from ..support.files import StrPath, real_path
from ..support.manifest import MANIFEST
from .entries import Entry, files_below, natural_order, open_entry
from .reader import SPREADSHEETS
from .recording import TrainOrTest
from .text.reader import has_rows
from .tools.hsdatalog import CONFIG, is_hsdatalog
from .tools.sensor_files import is_sensor_folder

_TABLES = (".csv", ".tsv", ".tab", *SPREADSHEETS)
_TEXTS = (".txt", ".log", ".dat", "")
_UNREAD = re.compile(r"\.(gz|bz2|xz|7z|rar|tar|zip|np[yz]|mat|parquet|h5|hdf5|cbor|wav)")
_ASIDE_SUFFIX = re.compile(r"\.(png|jpe?g|gif|svg|pdf|html|py|ipynb|m|c|h|ino|ucf|arff)")
_DOCUMENT = re.compile(r"(?i)readme|licen[cs]e|notes?|docs?|changelog|requirements|copying|cmakelists")
_WRAPPER = re.compile(r"(?i)(\d+_)?(data|data_?sets?|data_?logs?|logs|recordings)")
_VALIDATION = ("val", "valid", "validation")
_SPLITS: dict[str, TrainOrTest] = dict.fromkeys(("train", "training"), "train")
_SPLITS |= dict.fromkeys(("test", "testing", *_VALIDATION), "test")
_PERSON = r"(?:s|p|sub|subj|subject|user|participant|person)[ _-]?\d+"
_GROUP_FOLDER = re.compile(rf"(?i){_PERSON}|(?:session|day|outing)[ _-]?\d+")
_PERSON_IN_NAME = re.compile(rf"(?i)(?<![^ _-]){_PERSON}(?![^ _.-])")
_BEFORE_CLASS = re.compile(r"(?i)^(?:(?:\d+|(?:data_?)?log\d*)[ _.-]+)+")
_REPETITION = r"(?<=[ _-])(?:copy|(?:trial|take|rep|log|session)(?=[ _-]?\d))"
_AFTER_CLASS = re.compile(rf"(?i)(?:[ _.#-]|\d|(?<=\d)T(?=\d)|\(\d+\)|{_REPETITION})+$")


class FoundLog(NamedTuple):
    """A log, and what its path says. `name` is relative to the data folder.

    It is `loose` if it lies in no class folder, so that only its own name can give its class.
    """

    entry: Entry
    name: str
    label: str | None = None
    group: str | None = None
    split: TrainOrTest | None = None
    loose: bool = False

    def child(self, entry: Entry) -> "FoundLog":
        """Describe an entry of this folder, which inherits its class, group and split."""
        return self._replace(entry=entry, name=f"{self.name}/{entry.name}".lstrip("/"))


@dataclass
class DataFolder:
    """The logs of a data set, and its class folders with their classes."""

    logs: list[FoundLog] = field(default_factory=list)
    class_folders: list[tuple[str, Entry]] = field(default_factory=list)


def _tidy(name: str) -> str:
    # macOS stores é as two characters.
    return unicodedata.normalize("NFC", name).strip() or name


def class_in_name(stem: str) -> tuple[str | None, str | None]:
    """Parse the class and the group from a file's name: walk_s01_2 is a walk of s01."""
    person = _PERSON_IN_NAME.search(stem)
    rest = _PERSON_IN_NAME.sub("", _tidy(stem)[:200]).strip(" _-")
    label = _AFTER_CLASS.sub("", _BEFORE_CLASS.sub("", rest))
    is_class = label and not re.fullmatch(r"(?i)(data[ _]?)?(log)?", label)
    return label if is_class else None, person[0] if person else None


def inner_name(log: FoundLog) -> str | None:
    """Return the name below a log's class folder that could be its class: its group's, else its own."""
    if log.group and not _GROUP_FOLDER.fullmatch(log.group):
        return log.group
    if log.group and re.fullmatch(f"(?i){_PERSON}", log.group):
        return None
    folder_name = rf"(?i)(?<![^ _-]){re.escape(log.label or '')}(?![^ _-])"
    return class_in_name(re.sub(folder_name, "", log.entry.stem))[0]


def holds_logs(folder: StrPath) -> bool:
    """Tell whether any log lies in or below `folder`. Stops at the first, and skips what cannot be read."""
    with silenced():
        for path in files_below(folder):
            with suppress(MlcError):
                entry = open_entry(path)
                is_log = _has_logs(entry) if entry.is_folder else _is_log(entry) and has_rows(entry, True)
                if is_log or path.name == CONFIG:
                    return True
    return False


def refuse_log_folder(output: StrPath, sources: Iterable[StrPath] = ()) -> None:
    """Refuse to write among logs, unless the folder is a project's: it holds the current one, or a source."""
    folder = real_path(output)
    is_project = any(real_path(each).is_relative_to(folder) for each in (".", *sources))
    if not (is_project or (folder / MANIFEST).exists()) and holds_logs(folder):
        raise MlcError(
            f"{output} holds logs", "Choose another folder with -o, or add --force to write there."
        )


def _is_log(entry: Entry) -> bool:
    if entry.is_folder:
        if is_hsdatalog(entry) or is_sensor_folder(entry):
            return True
        return entry.suffix == ".zip" and [_is_log(each) for each in entry.children.values()] == [True]
    if _DOCUMENT.fullmatch(entry.stem):
        return False
    if entry.is_log is None:
        # A .txt file may be notes or a printed tree. One that is empty is a recording that failed.
        is_text, is_table = entry.suffix in _TEXTS, entry.suffix in _TABLES
        entry.is_log = is_table or (is_text and (has_rows(entry) if entry.size else bool(entry.suffix)))
        if not entry.is_log and entry.size and (is_text or _UNREAD.fullmatch(entry.suffix)):
            notes.info(f"passed over {entry.path}, which is not text with rows of numbers")
    return entry.is_log


def _contents(folder: Entry) -> tuple[list[Entry], list[Entry]]:
    """List a folder's logs, and its other folders."""
    logs, folders = [], []
    tables = {each.stem for each in folder.children.values() if each.suffix in _TABLES[:2]}
    for name in sorted(folder.children, key=natural_order):
        entry = folder.children[name]
        if entry.suffix == ".zip" and entry.stem in folder.children:
            continue  # It was unpacked where it lay.
        if entry.suffix in SPREADSHEETS and entry.stem in tables:
            continue
        if _is_log(entry):
            logs.append(entry)
        elif entry.is_folder and (not (entry.is_output or is_build(entry.children)) or _has_logs(entry)):
            folders.append(entry)
    return logs, folders


def all_logs(root: Entry) -> list[Entry]:
    """List every log at or below `root`."""
    if not root.is_folder or _is_log(root):
        return [root]
    logs, folders = _contents(root)
    return logs + [log for folder in folders for log in all_logs(folder)]


def _has_logs(folder: Entry) -> bool:
    logs, folders = _contents(folder)
    return bool(logs) or any(map(_has_logs, folders))


def _is_aside(folder: Entry) -> bool:
    """Tell whether a folder without logs holds pictures, code or the like, and so is no empty class."""
    return bool(_DOCUMENT.fullmatch(folder.name)) or any(
        _is_aside(each) if each.is_folder else _ASIDE_SUFFIX.fullmatch(each.suffix)
        for each in folder.children.values()
    )


def discover(root: Entry) -> DataFolder:
    """Find the logs at `root`, with the class, group and split that their paths give."""
    found = DataFolder()
    folder = root.stem
    if not root.is_folder or _is_log(root):
        found.logs.append(FoundLog(root, root.name, *class_in_name(root.stem), loose=True))
        above = (each.name for each in Path(root.path).absolute().parents)
        folder = next(name for name in above if not _GROUP_FOLDER.fullmatch(name)) or folder
    else:
        _add_classes(found, FoundLog(root, ""))
    if not any(each.label for each in found.logs):
        # The source is itself a class folder, or a log in one.
        found.logs = [each._replace(label=_tidy(folder)) for each in found.logs]
    return found


def _splits(names: list[str]) -> list[TrainOrTest | None]:
    """Return the split that each name stands for. Validation data is the test set if there is no other."""
    names = [name.lower() for name in names]
    has_test = "test" in names or "testing" in names
    return ["train" if has_test and name in _VALIDATION else _SPLITS.get(name) for name in names]


def _are_groups(folders: list[Entry]) -> bool:
    """Tell whether these folders are s01, s02 and so on, with the same classes inside."""
    if not all(_GROUP_FOLDER.fullmatch(each.stem) for each in folders):
        return False
    inside: Counter[str | None] = Counter()
    for logs, inner in map(_contents, folders):
        inside.update({class_in_name(each.stem)[0] for each in logs + inner} - {None})
    return sum(count > 1 for count in inside.values()) > 1


def _refuse_beside(special: Entry, beside: Entry) -> NoReturn:
    raise MlcError(
        f"{special.path} is not a class, and lies beside {beside.name}",
        f"Name the folder that holds just the classes, such as {special.path}.",
    )


def _add_classes(found: DataFolder, parent: FoundLog) -> None:
    """Add a folder that holds classes, perhaps below folders for splits or groups."""
    logs, folders = _contents(parent.entry)
    splits = _splits([each.stem for each in logs])
    for entry, split in zip(logs, splits, strict=True):
        label, group = class_in_name(entry.stem)
        log = parent.child(entry)._replace(label=label, group=parent.group or group, loose=True)
        found.logs.append(log._replace(label=None, split=split) if all(splits) else log)

    filled = [each for each in folders if _has_logs(each)]
    splits = _splits([each.stem for each in filled])
    if [each.stem.lower() for each in compress(filled, splits)] == ["train"] and len(filled) > 2:
        notes.info("took train for a class, since it lies among classes and there is no test folder")
    elif any(splits):
        if not all(splits):
            _refuse_beside(next(compress(filled, splits)), filled[splits.index(None)])
        for folder, split in zip(filled, splits, strict=True):
            _add_classes(found, parent.child(folder)._replace(split=split))
        return
    # ST's examples have a folder for each part, and the logs in a folder below it.
    for folder in filled:
        if _WRAPPER.fullmatch(folder.stem) or devices_named(folder.stem) == [folder.stem.upper()]:
            if filled[1:]:
                _refuse_beside(folder, filled[folder is filled[0]])
            _add_classes(found, parent.child(folder))
            return
    if _are_groups(filled):
        notes.info(f"took {filled[0].name}, {filled[1].name} and the like for groups, not classes")
        for folder in filled:
            _add_classes(found, parent.child(folder)._replace(group=_tidy(folder.stem)))
        return
    for folder in folders:
        if folder not in filled and (_is_aside(folder) or folder.stem.lower() in _SPLITS):
            notes.info(f"passed over {folder.path}, which has no logs")
        else:
            found.class_folders.append((_tidy(folder.stem), folder))
            found.logs += _logs_of_class(parent.child(folder)._replace(label=_tidy(folder.stem)))


def _logs_of_class(parent: FoundLog) -> Iterator[FoundLog]:
    logs, folders = _contents(parent.entry)
    for entry in logs:
        person = None if parent.group or entry.is_folder else _PERSON_IN_NAME.search(entry.stem)
        yield parent.child(entry)._replace(group=person[0] if person else parent.group)
    for inner in map(parent.child, folders):
        if (name := inner.entry.stem).lower() in _SPLITS:
            inner = inner._replace(split=_SPLITS[name.lower()])
        elif parent.group is None and not _WRAPPER.fullmatch(name):
            inner = inner._replace(group=_tidy(name))
        yield from _logs_of_class(inner)
