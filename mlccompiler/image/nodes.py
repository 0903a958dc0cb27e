"""Trees in memory: four-byte and eight-byte nodes, and the state block that locates and smooths them."""

import struct
from collections.abc import Sequence
from functools import partial
from itertools import accumulate

from ..devices import Device
from ..program import Leaf, Node, Tree, preorder
from ..program.model import reachable
from ..support.errors import MlcError, notes
from .memory import NODE_MEMORY, SensorState, damaged

SHORT_NODE, LONG_NODE = struct.Struct("<eBB"), struct.Struct("<eI2x")
_SHORT_MARK, _SHORT_LE_LEAF, _SHORT_GT_LEAF = 0x80, 0x40, 0x20
_LONG_MARK, _LONG_LE_LEAF, _LONG_GT_LEAF = 1 << 27, 1 << 25, 1 << 24
_SMOOTHING = struct.Struct("<4xI")  # eight running counters and eight end counters, a nibble each
TREE_STATE_BYTES = 2 + _SMOOTHING.size  # a tree also has a byte that locates it and one for its result
NODE_GAP = 1  # bytes between the state block and the nodes


def state_size(tree_count: int) -> int:
    """Return the size of the state block in bytes."""
    return TREE_STATE_BYTES * tree_count + 1


def _short_node(node: Node) -> bytes:
    le, gt = node.le, node.gt
    flags = _SHORT_MARK | _SHORT_LE_LEAF * isinstance(le, Leaf) | _SHORT_GT_LEAF * isinstance(gt, Leaf)
    low = le.result if isinstance(le, Leaf) else 0
    # Beside a leaf, the other child is always the next node. ST writes its index all the same.
    high = gt.result if isinstance(gt, Leaf) else gt % 16
    link = high << 4 | low if isinstance(le, Leaf) or isinstance(gt, Leaf) else gt
    return SHORT_NODE.pack(node.threshold, link, flags | node.value)


def _long_node(node: Node, root: int) -> bytes:
    le, gt = (child.result if isinstance(child, Leaf) else root + child for child in (node.le, node.gt))
    leaves = _LONG_LE_LEAF * isinstance(node.le, Leaf) | _LONG_GT_LEAF * isinstance(node.gt, Leaf)
    return LONG_NODE.pack(node.threshold, _LONG_MARK | leaves | node.value << 18 | le << 9 | gt)


def tree_blocks(device: Device, trees: Sequence[Tree]) -> tuple[bytes, bytes]:
    """Encode the state block and the nodes."""
    if device.layout.separate_nodes:
        nodes, locators = b"", []
        for tree in trees:
            nodes += bytes(len(nodes) % (2 * LONG_NODE.size))  # each tree starts on an even index
            root = len(nodes) // LONG_NODE.size
            locators.append(root // 2)
            nodes += b"".join(_long_node(node, root) for node in tree.nodes)
    else:
        nodes = b"".join(_short_node(node) for tree in trees for node in tree.nodes)
        locators = [0, *(len(tree.nodes) for tree in trees[:-1])]
    counters = (sum(end << 4 * group for group, end in enumerate(tree.end_counters)) for tree in trees)
    smoothing = b"".join(map(_SMOOTHING.pack, counters))
    return bytes([0, *locators]) + bytes(len(trees)) + smoothing, nodes


def _read_short(state: SensorState, root: int, index: int, relative: bool = False) -> Node:
    threshold, link, flags = state.unpack(SHORT_NODE, root + index * SHORT_NODE.size, f"node {index}")
    if not flags & _SHORT_MARK:
        raise damaged(f"node {index} has the unknown flags {flags:02X}")
    le: Leaf | int = Leaf(link & 15) if flags & _SHORT_LE_LEAF else index + 1
    subtree = index + 1 if flags & _SHORT_LE_LEAF else link + index * relative
    return Node(flags & 31, threshold, le, Leaf(link >> 4) if flags & _SHORT_GT_LEAF else subtree)


def _read_long(state: SensorState, index: int) -> Node:
    threshold, field = state.unpack(LONG_NODE, NODE_MEMORY + index * LONG_NODE.size, f"node {index}")
    if field >> 26 != _LONG_MARK >> 26:
        raise damaged(f"node {index} has the unknown flags {field >> 24:02X}")
    le = Leaf(field >> 9 & 511) if field & _LONG_LE_LEAF else field >> 9 & 511
    gt = Leaf(field & 511) if field & _LONG_GT_LEAF else field & 511
    return Node(field >> 18 & 63, threshold, le, gt)


def _read_short_tree(state: SensorState, root: int) -> tuple[Node, ...]:
    try:
        return preorder(reachable(partial(_read_short, state, root), 0))
    except MlcError as fault:
        # One beta of ST's generator counted links from the node that holds them.
        try:
            nodes = reachable(partial(_read_short, state, root, relative=True), 0)
        except MlcError:
            raise fault from None
        if list(nodes) != list(range(len(nodes))):
            raise
    notes.info(
        "this file's tree links count from each node, a fault of a beta of ST's generator. They are read "
        "as they were meant; convert to a program.toml and back to write them in the usual form"
    )
    return preorder(nodes)


def read_trees(device: Device, state: SensorState, count: int, state_at: int, nodes_at: int) -> list[Tree]:
    """Decode `count` trees with their end counters, and neither labels nor pins."""
    # The earliest generators leave out the last byte.
    block = state.read(state_at, state_size(count) - 1, "the tree state")
    block += bytes([state.memory.get(state_at + len(block), 0)])
    locators = block[1 : 1 + count]
    roots = [2 * locator for locator in locators] if device.layout.separate_nodes else accumulate(locators)
    trees: list[Tree] = []
    for root, (nibbles,) in zip(roots, _SMOOTHING.iter_unpack(block[1 + 2 * count :]), strict=True):
        try:
            if device.layout.separate_nodes:
                nodes = preorder(reachable(partial(_read_long, state), root), root)
            else:
                nodes = _read_short_tree(state, nodes_at + root * SHORT_NODE.size)
        except MlcError as error:
            raise damaged(f"tree {len(trees) + 1}: {error.cause}") from None
        trees.append(Tree(nodes, end_counters=tuple(nibbles >> 4 * group & 15 for group in range(8))))
    return trees
