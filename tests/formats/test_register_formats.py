import json
import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from programs import AWKWARD_NAMES, VIBRATION, ladder, programs

from mlccompiler import Configuration, MlcError, Wait, Write, decode, encode, load, load_configuration, save
from mlccompiler.formats import dump, parse
from mlccompiler.formats.c_text import strip_comments
from mlccompiler.program.retargeting import retarget

CONFIGURATION = encode(VIBRATION)
WITH_WAIT = encode(retarget(VIBRATION, "lis2dux12").program)
AWKWARD = replace(VIBRATION, trees=(ladder(range(16), AWKWARD_NAMES, name="a,1='b' */"),))
LABELLED = [(".ucf", "current"), (".json", "current"), (".h", "current"), (".h", "legacy-ext")]
PAIRS = [f"{{0x{step.address:02X}, 0x{step.value:02X}}}" for step in CONFIGURATION.operations]
ROWS = ",\n".join(PAIRS)


@settings(max_examples=40)
@given(programs())
def test_every_format_gives_back_what_it_was_given(program):
    configuration = encode(program)
    for suffix, style in LABELLED:
        assert parse(dump(program, suffix, header_style=style), suffix) == configuration
    assert parse(dump(program, ".bin"), ".bin", device=program.device).operations == configuration.operations


@pytest.mark.parametrize(("suffix", "style"), [*LABELLED, (".h", "legacy"), (".toml", "current")])
def test_awkward_class_names_survive(tmp_path, suffix, style):
    save(AWKWARD, tmp_path / f"a{suffix}", header_style=style)
    (tree,) = load(tmp_path / f"a{suffix}").trees
    assert (tree.labels, tree.name) == (tuple(enumerate(AWKWARD_NAMES)), "a,1='b' */")


def test_ucf_follows_the_rules_of_every_loader():
    comments, commands = dump(retarget(AWKWARD, "lis2dux12").program, ".ucf").decode("ascii").split("\n\n")
    assert all(line.startswith("-- ") for line in comments.split("\n"))
    assert re.fullmatch(r"(Ac [0-9A-F]{2} [0-9A-F]{2}\n|WAIT [0-9]\n)+", commands)


def test_json_has_the_layout_that_loaders_expect():
    document = json.loads(dump(WITH_WAIT, ".json"))
    (sensor,) = document["sensors"]
    assert document["json_format"] == {"type": "reg_config", "version": "2.0"}
    assert document["application"]["name"] == "mlccompiler"
    assert sensor["name"] == ["LIS2DUX12"]
    assert sensor["configuration"][:2] == [
        {"type": "write", "address": "0x13", "data": "0x10"},
        {"type": "delay", "data": "5"},
    ]
    (output,) = sensor["outputs"]
    assert (output["reg_addr"], output["reg_name"], output["len"]) == ("0x34", "MLC1_SRC", "1")
    assert output["results"][2] == {"code": "0x02", "label": "high"}


def test_linux_firmware_is_bare_pairs():
    assert dump(WITH_WAIT, ".bin").startswith(bytes.fromhex("1310 FF05 1400 3F80"))


@pytest.mark.parametrize("suffix", [".ucf", ".json", ".h", ".bin"])
def test_a_long_wait_is_split(suffix):
    data = dump(Configuration("LIS2DUX12", (Write(0x3F, 0x80), Wait(600))), suffix)
    assert parse(data, suffix, device="lis2dux12").operations[1:] == (Wait(255), Wait(255), Wait(90))


def test_a_wait_is_never_dropped_unasked():
    with pytest.raises(MlcError, match="legacy-ext"):
        dump(WITH_WAIT, ".h", header_style="legacy")
    with pytest.raises(MlcError, match="Linux loader"):
        dump(replace(CONFIGURATION, operations=(Wait(1), *CONFIGURATION.operations)), ".bin")


@pytest.mark.parametrize("suffix", [".ucf", ".json", ".h", ".toml"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_load_as_windows_saves_them(tmp_path, suffix, encoding):
    program = replace(VIBRATION, trees=(ladder([1, 2], ["größe", "b"]),))
    path = tmp_path / f"A{suffix.upper()}"
    path.write_bytes(dump(program, suffix).decode().replace("\n", "\r\n").encode(encoding))
    assert load(path) == program


def test_ucf_as_people_type_it():
    text = b"-- LSM6DSOX\n\n  ac\t0x10  a -- range\nAC 11 00 # off\nwait 5 \n"
    assert parse(text, ".ucf").operations == (Write(0x10, 0x0A), Write(0x11, 0), Wait(5))


@pytest.mark.parametrize(
    "source",
    [
        f"const uint8_t config[][2] = {{\n{ROWS}\n}};",
        f"static const struct reg config[] PROGMEM = {{ /* {{1, 2}}, */ {ROWS}, // {{3, 4}}\n}};",
        f"const uint8_t flat[] = {{{ROWS.replace('{', '').replace('}', '')}}};",
        f"uint8_t c[][2] = {{{re.sub('0x(..)', lambda m: f'(uint8_t){int(m[1], 16)}U', ROWS)}}};",
        f"int t[][2] = {{{{1, 2}}, {{3, 999}}}};\nvoid f(void) {{ ucf_line_t c[] = {{{ROWS}}}; g('}}'); }}",
        f"ucf_line_t c[] = {{\n#if 0\n{{0x10, 0x99}},\n#endif\n{ROWS}}};",
        f"#if 0\nucf_line_t old[] = {{{{1, 128}}}};\n#else\nucf_line_t c[] = {{{ROWS}}};\n#endif",
        "ucf_line_t c[] = {" + re.sub(r"\{(\w+), (\w+)\}", r"{.data = \2, .address = \1,}", ROWS) + "};",
        f"ucf_line_ext_t c[] = {{{ROWS.replace('{', '{1, ')}}};",
        f"struct mems_conf_op c[] = {{{ROWS.replace('{', '{2, ')}}};",
        ROWS,
    ],
    ids=range(11),
)
def test_headers_as_people_paste_them(source):
    assert parse(source.encode(), ".h", device="lsm6dsox").operations == CONFIGURATION.operations


@pytest.mark.parametrize(
    ("suffix", "text", "message"),
    [
        (".ucf", "Ac 10 00\nAc 10 100\n", "line 2 is neither a write nor a wait"),
        (".ucf", "Ac 10 00\nAc 10 2", "line 2 ends in the middle of a byte"),
        (".ucf", "-- only this", "no register writes"),
        (".ucf", "WAIT 999999999\n", "limit of 60 s"),
        (
            ".json",
            '{"sensors": [{"configuration": [{"type": "write"}]}]}',
            "configuration[0].address: this key",
        ),
        (".json", '{"sensors": [{"configuration": [{"type": "poll_set"}]}]}', "only writes and waits"),
        (".json", '{"sensors": [{"configuration": [{"type": "write", "address": "10"}]}]}', "a byte in hex"),
        (".json", '{"accuracy": 1}', "neither a register configuration nor"),
        (".json", "[" * 100_000, "not valid JSON"),
        (".h", f"ucf_line_t c[] = {{{ROWS}", "never closed"),
        (
            ".h",
            f"ucf_line_t c[] = {{{ROWS},\n{{CTRL1_XL, 0x28}}}};",
            "macros and expressions are not evaluated",
        ),
        (
            ".h",
            f"ucf_line_t c[] = {{{ROWS},\n{{0x10, 0x20 | 8}}}};",
            "macros and expressions are not evaluated",
        ),
        (".h", f"ucf_line_t c[] = {{{ROWS},\n#ifdef X\n{{1, 2}}\n#endif\n}};", "depend on the build"),
        (".h", "ucf_line_ext_t c[] = {{MEMS_UCF_OP_POLL_SET, 1, 2}};", "only writes and waits"),
        (".bin", "abc", "not pairs"),
        (".pdf", "%PDF", "names no format"),
    ],
    ids=range(16),
)
def test_a_faulty_file_gets_its_cause(suffix, text, message):
    with pytest.raises(MlcError) as refused:
        parse(text.encode(), suffix, device="lsm6dsox")
    assert message in str(refused.value)


@pytest.mark.parametrize(
    ("source", "stripped"),
    [
        ("a/* b\nc */d // e\nf", "a d  \nf"),
        (r'"/* \" // */" /* "a */', r'"/* \" // */"  '),
        ("""'"' /* a */ '"'""" + "// it's", """'"'   '"' """),
        ("a // goes \\\n on\nb /* never closed", "a  \nb  "),
    ],
)
def test_stripping_comments_leaves_literals_whole(source, stripped):
    assert strip_comments(source) == stripped


def test_one_of_several_arrays_is_chosen_by_name(tmp_path):
    other = replace(VIBRATION, window=99)
    path = tmp_path / "both.h"
    path.write_bytes(dump(VIBRATION, ".h", name="first") + dump(other, ".h", name="second"))
    with pytest.raises(MlcError, match=r"#first_conf_0 \(LSM6DSOX\), #second_conf_0"):
        load(path)
    assert load(f"{path}#second_conf_0") == other


def test_one_of_several_sensors_is_chosen_by_part():
    document = json.loads(dump(CONFIGURATION, ".json"))
    document["sensors"] += json.loads(dump(WITH_WAIT, ".json"))["sensors"]
    assert parse(json.dumps(document).encode(), ".json", device="lis2dux12") == WITH_WAIT


def test_the_part_comes_from_the_file_then_the_option_then_the_name(tmp_path):
    bare = dump(CONFIGURATION, ".ucf").split(b"\n\n")[1]
    with pytest.raises(MlcError, match="this is for LSM6DSOX, not for LSM6DSO32X"):
        parse(dump(CONFIGURATION, ".ucf"), ".ucf", device="lsm6dso32x")
    with pytest.raises(MlcError, match="--device"):
        parse(bare, ".ucf")
    (tmp_path / "lsm6dsox_a.ucf").write_bytes(bare)
    assert load(tmp_path / "lsm6dsox_a.ucf").device == "LSM6DSOX"
    assert load(tmp_path / "lsm6dsox_a.ucf", device="lsm6dso32x").device == "LSM6DSO32X"


@pytest.mark.parametrize("part", ["ism330dhcx", "lis2dux12", "lsm6dsv16x"])
def test_writes_for_another_family_are_refused(part):
    with pytest.raises(MlcError, match="another"):
        decode(replace(CONFIGURATION, device=part))


def test_a_build_folder_stands_for_its_writes_until_its_files_disagree(tmp_path):
    for name in ("mlc.json", "program.toml"):
        save(VIBRATION, tmp_path / name)
    text = (tmp_path / "program.toml").read_text()
    (tmp_path / "program.toml").write_text(f"# a remark\n{text}")
    assert load_configuration(tmp_path) == CONFIGURATION
    (tmp_path / "program.toml").write_text(text.replace("0.03", "0.05"))
    with pytest.raises(MlcError, match="describe different programs"):
        load(tmp_path)
