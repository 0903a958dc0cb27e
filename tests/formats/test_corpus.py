"""ST's published configurations, as `corpus_index/configurations.tsv` lists them."""

import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pytest
from corpus_index import CONFIGURATIONS

from mlccompiler import Configuration, MlcError, decode, encode, get_device, load, load_configuration
from mlccompiler.formats import dump, parse
from mlccompiler.image import replay, unmodelled_writes
from mlccompiler.image.header import read_header
from mlccompiler.image.memory import NODE_MEMORY


@dataclass
class Published:
    path: Path
    row: dict
    configuration: Configuration

    @property
    def options(self):
        text = self.row["reason"]
        return json.loads(text.removeprefix("layout options ")) if text.startswith("layout") else {}


@pytest.fixture(scope="module")
def published(corpus):
    paths = [(corpus / row["file"], row) for row in CONFIGURATIONS if row["decodes"] == "yes"]
    return [Published(path, row, load_configuration(path)) for path, row in paths]


def image(configuration, end):
    """The header and the program, without the optional words and what a state machine keeps around them."""
    device = get_device(configuration.device)
    state = replay(device, configuration.operations)
    header, start = device.layout.header, read_header(device, state).addresses.records
    return {
        address: value
        for address, value in state.memory.items()
        if header <= address < header + 22 or start <= address <= end or address >= NODE_MEMORY
    }


def images(file):
    ours = encode(decode(file.configuration), start=file.options.get("program_start"))
    end = max(a for a in replay(get_device(ours.device), ours.operations).memory if a < NODE_MEMORY)
    return image(ours, end), image(file.configuration, end)


def test_every_file_decodes_for_the_part_that_it_names(published):
    assert Counter(file.row["family"] for file in published) == {"A": 54, "B": 54, "C": 132, "D": 48}
    for file in published:
        program = decode(file.configuration)
        assert program.device == file.row["device"], file.path
        assert program.trees, file.path


def test_programs_encode_to_the_published_images(published):
    identical = [f for f in published if f.row["identical_image"] == "yes"]
    identical = [f for f in identical if "node_relative_jumps" not in f.options]
    assert len(identical) == 270
    for file in identical:
        ours, theirs = images(file)
        assert ours == theirs, file.path


def test_padded_images_differ_only_in_zeros(published):
    padded = [file for file in published if file.row["identical_image"] == "padding-only"]
    assert len(padded) == 10
    for file in padded:
        ours, theirs = ({a: v for a, v in each.items() if v} for each in images(file))
        assert ours == theirs, file.path


def test_the_other_images_differ_as_documented(published):
    others = [file for file in published if file.row["identical_image"] == "no"]
    assert Counter(file.row["family"] for file in others) == {"B": 5, "D": 1}
    for file in others:
        ours, theirs = images(file)
        if file.row["family"] == "D":
            assert ours.items() ^ theirs.items() == {(0x0BF, 0x01)}
        else:
            # The fourth byte of a node's field is never 0, and that of a gap always is.
            nodes = [
                sum(a >= NODE_MEMORY and a % 8 == 5 and v > 0 for a, v in m.items()) for m in (ours, theirs)
            ]
            assert nodes[1] - nodes[0] == 3, file.path


def test_write_lists_follow_the_generator(published):
    for file in published:
        if file.row["identical_write_list"] == "yes":
            ours = encode(decode(file.configuration), start=file.options.get("program_start")).operations
            theirs = file.configuration.operations
            # Some files carry the range bytes of LSM6DSV16X, without a bit that their own part's driver sets.
            copied = {"LSM6DSV32X": 0x17, "LSM6DSV80X": 0x15, "LSM6DSV320X": 0x15, "ISM6HG256X": 0x15}
            for our, their in zip(ours, theirs, strict=True):
                assert our == their or our.address == their.address == copied.get(file.row["device"]), (
                    file.path
                )


def test_beta_links_are_written_as_in_the_twin_for_family_b(published):
    faulty = [file for file in published if "node_relative_jumps" in file.options]
    twin = next(f for f in published if "vehicle_stationary" in f.path.name and f.row["device"] == "LSM6DSRX")
    assert len(faulty) == 2
    for file in faulty:
        ours, theirs = images(file)
        assert ours != theirs
        again = decode(encode(decode(file.configuration)))
        assert again.trees[0].nodes == decode(twin.configuration).trees[0].nodes


def test_class_names_reach_their_trees(published):
    for file in published:
        labelled = [output.results for output in file.configuration.outputs if output.core == "MLC"]
        trees = decode(file.configuration).trees
        assert [tuple(sorted(results)) for results in labelled] in ([], [t.labels for t in trees]), file.path


def test_files_without_a_tree_say_so(corpus):
    rows = [row for row in CONFIGURATIONS if row["decodes"] != "yes"]
    assert rows
    for row in rows:
        with pytest.raises(MlcError, match="no decision tree"):
            load(corpus / row["file"], device=row["device"])


@pytest.mark.parametrize("suffix", [".ucf", ".json", ".h"])
def test_register_formats_keep_every_write_and_label(published, suffix):
    for file in published:
        assert parse(dump(file.configuration, suffix), suffix) == file.configuration, file.path


def test_program_files_hold_every_published_program(published):
    for file in published:
        program = decode(file.configuration)
        again = parse(dump(program, ".toml"), ".toml")
        assert again == program, file.path
        assert encode(again).operations == encode(program).operations, file.path


def test_only_merged_files_have_leftovers(published):
    for file in published:
        state = replay(get_device(file.configuration.device), file.configuration.operations)
        lost = unmodelled_writes(file.configuration, decode(file.configuration))
        if state.embedded[0x05] & 0x01:  # the state machine is on
            assert lost, file.path
        elif file.row["identical_write_list"] == "yes":
            assert not lost, file.path
