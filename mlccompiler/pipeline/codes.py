"""Keeping result codes from one build to the next, since deployed firmware reads them."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from ..devices import Device
from ..program import Program
from ..support.errors import MlcError
from ..tasks.task import Task, classes_of


def _previous_codes(
    previous: Program | None, classes: Collection[str], name: str, place: int
) -> dict[str, int]:
    """Give the codes of the tree that had these classes: of several, the one with this name or place."""
    trees = [
        (bool(name) and tree.name == name, len(codes.keys() & set(classes)), index == place, -index, codes)
        for index, tree in enumerate(previous.trees if previous else ())
        if (codes := {label: code for code, label in tree.labels}).keys() & set(classes)
    ]
    return max(trees)[-1] if trees else {}


def with_kept_codes(tasks: Sequence[Task], previous: Program | None, device: Device) -> list[Task]:
    """State each class's `previous` code, unless the user states another. Refuses one that cannot stay."""
    result = []
    for task in tasks:
        classes = classes_of(task)
        old = _previous_codes(previous, classes, task.name, task.place)
        stated = {code: name for name, code in task.codes.items() if name in classes}
        kept = {name: code for name, code in old.items() if name in classes and name not in task.codes}
        for name, code in kept.items():
            if code in stated or code >= device.result_count:
                reason = f"it is stated for {stated[code]}" if code in stated else f"{device.name} lacks it"
                raise MlcError(
                    f"{name} has the code {code} in this folder's last build, and cannot keep it: {reason}",
                    f"Give it another, as in --code {name}=N, or build into a new folder.",
                )
        free = {code for name, code in old.items() if name not in kept and code < device.result_count}
        # A new class gets the code of a class that left only where no other is free.
        retired = sorted(free - {*stated})[: max(device.result_count - len(classes), 0)]
        result.append(replace(task, codes=kept | dict(task.codes), retired_codes=tuple(retired)))
    return result


def moved_codes(previous: Program | None, program: Program) -> list[str]:
    """Describe each class whose code differs from the `previous` one, and each code that has a new class."""
    moves = []
    for place, tree in enumerate(program.trees):
        old = _previous_codes(previous, dict(tree.labels).values(), tree.name, place)
        for code, name in tree.labels:
            if name in old and (old[name], name) not in tree.labels:
                moves.append(f"{name} from {old[name]} to {code}")
            elif name not in old:
                moves += [f"{code} from {other} to {name}" for other in old if old[other] == code]
    return moves
