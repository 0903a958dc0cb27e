"""What a data folder's layout says: which entries are logs, and the class, group and split of each."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import compress
from pathlib import Path
from typing import NoReturn

from ..devices import devices_named
from ..support.errors import MlcError, notes
from .entries import Entry, natural_order
from .reader import SPREADSHEETS, is_log_folder
from .recording import Split
from .segmenting import Place
from .text.reader import has_rows

_TABLES = (".csv", ".tsv", ".tab", *SPREADSHEETS)
_TEXTS = (".txt", ".log", ".dat", "")
_UNREAD = re.compile(r"\.(gz|bz2|xz|7z|rar|tar|zip|np[yz]|mat|parquet|h5|hdf5|cbor|wav)")
_ASIDE_SUFFIX = re.compile(r"\.(png|jpe?g|gif|svg|pdf|html|py|ipynb|m|c|h|ino|ucf|arff)")
_DOCUMENT = re.compile(r"(?i)readme|licen[cs]e|notes?|docs?|changelog|requirements|copying|cmakelists")
_WRAPPER = re.compile(r"(?i)(\d+_)?(data|data_?sets?|data_?logs?|logs|recordings)")
_SPLITS: dict[str, Split] = dict.fromkeys(("train", "training"), "train")
_SPLITS |= dict.fromkeys(("test", "testing", "val", "valid", "validation"), "test")
_PERSON = r"(?:s|p|sub|subj|subject|user|participant|person)[ _-]?\d+"
_GROUP_FOLDER = re.compile(rf"(?i){_PERSON}|(?:session|day|outing)[ _-]?\d+")
_PERSON_IN_NAME = re.compile(rf"(?i)(?<![^ _-]){_PERSON}(?![^ _.-])")
_BEFORE_CLASS = re.compile(r"(?i)^(?:(?:\d+|(?:data_?)?log\d*)[ _.-]+)+")
_TAKE = r"(?<=[ _-])(?:copy|(?:trial|take|rep|log|session)(?=[ _-]?\d))"
_AFTER_CLASS = re.compile(rf"(?i)(?:[ _.#-]|\d|(?<=\d)T(?=\d)|\(\d+\)|{_TAKE})+$")


@dataclass(frozen=True)
class Found:
    """A log. It is `loose` if only its own name can tell its class."""

    entry: Entry
    place: Place
    loose: bool


@dataclass
class Layout:
    logs: list[Found] = field(default_factory=list)
    class_folders: list[tuple[str, Entry]] = field(default_factory=list)


def _tidy(name: str) -> str:
    # macOS stores é as two characters.
    return unicodedata.normalize("NFC", name).strip() or name


def class_in_name(stem: str) -> tuple[str | None, str | None]:
    """The class and the group in a file's name: walk_s01_2 is a walk of s01."""
    person = _PERSON_IN_NAME.search(stem)
    rest = _PERSON_IN_NAME.sub("", _tidy(stem)[:200]).strip(" _-")
    label = _AFTER_CLASS.sub("", _BEFORE_CLASS.sub("", rest))
    is_class = label and not re.fullmatch(r"(?i)(data[ _]?)?(log)?", label)
    return label if is_class else None, person[0] if person else None


def _is_log(entry: Entry) -> bool:
    if entry.is_folder:
        return is_log_folder(entry) or _is_zipped_file(entry)
    if _DOCUMENT.fullmatch(entry.stem):
        return False
    if entry.is_log is None:
        # A .txt file may be notes or a printed tree. One that is empty is a recording that failed.
        is_text = entry.suffix in _TEXTS
        entry.is_log = entry.suffix in _TABLES or (
            is_text and (has_rows(entry) if entry.size else bool(entry.suffix))
        )
        if not entry.is_log and entry.size and (is_text or _UNREAD.fullmatch(entry.suffix)):
            notes.info(f"passed over {entry.path}, which is not text with rows of numbers")
    return entry.is_log


def _is_zipped_file(entry: Entry) -> bool:
    return entry.suffix == ".zip" and [_is_log(each) for each in entry.children.values()] == [True]


def _is_build(folder: Entry) -> bool:
    """Git may have left out the hidden manifest."""
    return "mlc.ucf" in folder.children and "program.toml" in folder.children


def _contents(folder: Entry) -> tuple[list[Entry], list[Entry]]:
    """The logs in a folder, and its other folders."""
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
        elif entry.is_folder and not _is_build(entry):
            folders.append(entry)
    return logs, folders


def all_logs(root: Entry) -> list[Entry]:
    if not root.is_folder or _is_log(root):
        return [root]
    logs, folders = _contents(root)
    return logs + [log for folder in folders for log in all_logs(folder)]


def _holds_logs(folder: Entry) -> bool:
    logs, folders = _contents(folder)
    return bool(logs) or any(map(_holds_logs, folders))


def _is_aside(folder: Entry) -> bool:
    """Whether a folder without logs has pictures, code or the like, and so is not an empty class."""
    return bool(_DOCUMENT.fullmatch(folder.name)) or any(
        _is_aside(each) if each.is_folder else _ASIDE_SUFFIX.fullmatch(each.suffix)
        for each in folder.children.values()
    )


def find_layout(root: Entry) -> Layout:
    layout = Layout()
    folder = root.stem
    if not root.is_folder or _is_log(root):
        layout.logs.append(Found(root, Place(root.name, *class_in_name(root.stem)), loose=True))
        above = (each.name for each in Path(root.path).absolute().parents)
        folder = next(name for name in above if not _GROUP_FOLDER.fullmatch(name)) or folder
    else:
        _add_classes(layout, root, Place(""))
    if not any(each.place.label for each in layout.logs):
        # The source is itself a class folder, or a log in one.
        layout.logs = [replace(each, place=each.place._replace(label=_tidy(folder))) for each in layout.logs]
    return layout


def _inside(place: Place, entry: Entry) -> Place:
    return place._replace(name=f"{place.name}/{entry.name}".lstrip("/"))


def _splits(names: list[str]) -> list[Split | None]:
    """What each name is. Validation data is the test set only where there is no other."""
    splits = [_SPLITS.get(name.lower()) for name in names]
    if any(name.lower() in ("test", "testing") for name in names):
        return [
            "train" if split and name[0] in "vV" else split for name, split in zip(names, splits, strict=True)
        ]
    return splits


def _are_groups(folders: list[Entry]) -> bool:
    """Whether these are s01, s02 and so on, with the same classes inside."""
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


def _add_classes(layout: Layout, root: Entry, place: Place) -> None:
    logs, folders = _contents(root)
    splits = _splits([each.stem for each in logs])
    for entry, split in zip(logs, splits, strict=True):
        label, group = class_in_name(entry.stem)
        here = _inside(place, entry)._replace(label=label, group=place.group or group)
        layout.logs.append(
            Found(entry, here._replace(label=None, split=split) if all(splits) else here, True)
        )

    filled = [each for each in folders if _holds_logs(each)]
    splits = _splits([each.stem for each in filled])
    if [each.stem.lower() for each in compress(filled, splits)] == ["train"] and len(filled) > 2:
        notes.info("took train for a class, since it lies among classes and there is no test folder")
    elif any(splits):
        if not all(splits):
            _refuse_beside(next(compress(filled, splits)), filled[splits.index(None)])
        for folder, split in zip(filled, splits, strict=True):
            _add_classes(layout, folder, _inside(place, folder)._replace(split=split))
        return
    # ST's examples have a folder for each part, and the logs in a folder below it.
    for folder in filled:
        if _WRAPPER.fullmatch(folder.stem) or devices_named(folder.stem) == [folder.stem.upper()]:
            if filled[1:]:
                _refuse_beside(folder, filled[folder is filled[0]])
            _add_classes(layout, folder, _inside(place, folder))
            return
    if _are_groups(filled):
        notes.info(f"took {filled[0].name}, {filled[1].name} and the like for groups, not classes")
        for folder in filled:
            _add_classes(layout, folder, _inside(place, folder)._replace(group=_tidy(folder.stem)))
        return
    for folder in folders:
        if folder not in filled and (_is_aside(folder) or folder.stem.lower() in _SPLITS):
            notes.info(f"passed over {folder.path}, which has no logs")
        else:
            layout.class_folders.append((_tidy(folder.stem), folder))
            layout.logs += _logs_of_class(folder, _inside(place, folder)._replace(label=_tidy(folder.stem)))


def _logs_of_class(folder: Entry, place: Place) -> Iterator[Found]:
    logs, folders = _contents(folder)
    for entry in logs:
        person = None if entry.is_folder else _PERSON_IN_NAME.search(entry.stem)
        here = place._replace(group=person[0]) if person and not place.group else place
        yield Found(entry, _inside(here, entry), loose=False)
    for inner in folders:
        here = _inside(place, inner)
        if inner.stem.lower() in _SPLITS:
            here = here._replace(split=_SPLITS[inner.stem.lower()])
        elif place.group is None and not _WRAPPER.fullmatch(inner.stem):
            here = here._replace(group=_tidy(inner.stem))
        yield from _logs_of_class(inner, here)
