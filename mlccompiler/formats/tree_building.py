"""What every source of trees shares: putting nodes together, and giving classes their codes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from ..devices import Device
from ..program import Leaf, Node, Tree, preorder
from ..support.errors import MlcError


@dataclass(frozen=True)
class NodeTest:
    """The test `values[value] <= threshold`. Its `le` side comes first, unless `gt_first`."""

    value: int
    threshold: float
    gt_first: bool = False


# A tree in prefix order: a test and then its two sides. A leaf is a result code or a class name.
Item = NodeTest | int | str


def build_tree(items: Sequence[Item], labels: Iterable[tuple[int, str]], device: Device) -> Tree:
    """Build the tree of a whole prefix list. Where there are `labels`, each class must be among them."""
    labels = tuple(labels)
    names = [item for item in items if isinstance(item, str)]
    if not labels:
        codes = device.assign_codes(set(names), {}, {item for item in items if isinstance(item, int)})
        labels = tuple((code, name) for name, code in codes.items())
    codes = {name: _code(name, labels) for name in dict.fromkeys(names)}
    # The sensor cannot hold a bare leaf, so a test with that leaf on both sides stands in.
    items = items if len(items) > 1 else [NodeTest(0, 0.0), *items, *items]
    nodes: dict[int, Node] = {}
    finished: list[Leaf | int] = []
    for index, item in reversed(list(enumerate(items))):
        if isinstance(item, NodeTest):
            sides = finished.pop(), finished.pop()
            nodes[index] = Node(item.value, item.threshold, *(sides[::-1] if item.gt_first else sides))
            finished.append(index)
        else:
            finished.append(Leaf(item if isinstance(item, int) else codes[item]))
    return Tree(preorder(nodes), labels)


def _code(name: str, labels: Sequence[tuple[int, str]]) -> int:
    codes = [code for code, label in labels if label == name]
    codes = codes or [code for code, label in labels if label.casefold() == name.casefold()]
    if len(codes) > 1:
        raise MlcError(
            f"the class {name!r} could have any of the codes {codes}: name one, as `code {codes[0]}`"
        )
    if not codes:
        known = ", ".join(repr(label) for _, label in labels)
        raise MlcError(f"the tree gives the class {name!r}, which has no code", f"The classes are {known}.")
    return codes[0]


def find_name(name: str, places: Mapping[str, int]) -> int | None:
    """Look up the exact name, or else any letter case where that leaves no doubt."""
    if name in places:
        return places[name]
    alike = [place for known, place in places.items() if known.casefold() == name.casefold()]
    return alike[0] if len(alike) == 1 else None
