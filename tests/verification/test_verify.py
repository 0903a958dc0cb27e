"""`mlcc verify` on whole, damaged and edited builds."""

import hashlib
import json
import re
import shutil
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from builds import checks_of, every_construct, tool, write_build
from programs import AWKWARD_NAMES, VIBRATION, ladder

from mlccompiler import (
    Dataset,
    Feature,
    FeatureKind,
    Recording,
    Sensor,
    all_boards,
    all_devices,
    formats,
    render_firmware,
    verify,
)
from mlccompiler.simulator import decide
from mlccompiler.verification import compiler, golden
from mlccompiler.verification.golden_file import SAMPLES
from mlccompiler.verification.stimuli import node_rows, result_runs, signals

PROGRAM = every_construct("LSM6DSOX")
MODEL, DRIVER, CLASSES = "firmware/mlc_model.c", "firmware/mlc_driver.c", "firmware/mlc_classes.h"
SKETCH, SKETCH_HEADER = (f"firmware/arduino/mlc_sketch/mlc_{end}" for end in ("sketch.ino", "sensor.h"))
MODULE, DRIVER_HEADER = "firmware/micropython/mlc_sensor.py", "firmware/mlc_driver.h"
FILES = ["mlc.ucf", "mlc.json", "mlc.h", "golden.json", MODEL, DRIVER, CLASSES, SKETCH, SKETCH_HEADER, MODULE]
FILES += ["metrics.json", "firmware/mlc_model.h", "firmware/mlc_driver.h"]
NO_COMPILER = {"cc": "no-such-compiler", "allow_skipped": True}


@pytest.fixture
def build(tmp_path):
    tool("gcc")
    return write_build(PROGRAM, tmp_path / "build")


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), encoding="utf-8")


def problems(verification):
    return {
        file: "\n".join(dict.fromkeys(c.detail for c in verification.problems if c.file == file))
        for file in dict.fromkeys(check.file for check in verification.problems)
    }


def test_a_fresh_build_passes(mlcc, build, tmp_path):
    report = json.loads(mlcc("verify", build, "--json", "--junit", tmp_path / "junit.xml").out)
    assert report["passed"] and {check["status"] for check in report["checks"]} == {"passed"}
    assert {check["file"] for check in report["checks"]} == set(FILES)
    (suite,) = ElementTree.parse(tmp_path / "junit.xml").getroot()
    assert (suite.get("tests"), suite.get("failures")) == (str(len(report["checks"])), "0")


@pytest.mark.parametrize("device", all_devices(), ids=lambda device: device.name)
def test_the_exports_and_driver_of_every_part_pass(tmp_path, device):
    build = write_build(replace(every_construct(device.name), latched=device.family in "BD"), tmp_path / "b")
    checks = checks_of(
        build, tmp_path, lambda c: c.file == DRIVER or c.name in ("contents", "run"), tool("gcc")
    )
    assert [check for check in checks() if check.status != "passed"] == []


def test_a_named_build_for_a_board_passes_with_awkward_names_and_windows_line_ends(tmp_path):
    tool("gcc")
    program = replace(VIBRATION, trees=[ladder(range(16), AWKWARD_NAMES)])
    build = write_build(program, tmp_path / "a b'c", name="Wrist_2", board="nicla-vision")
    (build / "mlc.h").write_bytes(formats.dump(program, ".h", name="Wrist_2"))
    (build / ".mlcc-manifest.json").unlink()
    (build / "firmware/uart_driver.c").write_text("/* the user's own */")
    for path in filter(lambda path: path.is_file(), build.rglob("*")):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert problems(verify(build)) == {}


@pytest.mark.parametrize("style", ["legacy", "legacy-ext"])
def test_a_legacy_header_passes(build, tmp_path, style):
    (build / "mlc.h").write_bytes(formats.dump(PROGRAM, ".h", header_style=style))
    assert [check.status for check in checks_of(build, tmp_path, lambda c: c.file == "mlc.h")()] == [
        "passed"
    ] * 2


@pytest.mark.parametrize("file", FILES)
@pytest.mark.parametrize("contents", [None, b"", b"\xff\x00\x81 {[("])
def test_a_missing_empty_or_garbled_file_fails_even_when_skips_are_waived(build, file, contents):
    (build / file).unlink()
    if contents is not None:
        (build / file).write_bytes(contents)
    found = problems(verify(build, **NO_COMPILER))
    assert list(found) == [file]
    assert contents is not None or found[file] == "it is missing"


@pytest.mark.parametrize("file", ["mlc.ucf", MODULE])
def test_a_file_saved_as_utf_16_fails(build, file):
    (build / file).write_bytes((build / file).read_text().encode("utf-16"))
    assert list(problems(verify(build, **NO_COMPILER))) == [file]


def test_a_lost_firmware_folder_fails(build):
    shutil.rmtree(build / "firmware")
    assert set(problems(verify(build, **NO_COMPILER))) == {f for f in FILES if f.startswith("firmware/")}


@pytest.mark.parametrize(
    "file", ["mlc.ucf", "mlc.json", "mlc.h", "metrics.json", CLASSES, SKETCH_HEADER, MODULE]
)
def test_a_changed_label_fails(build, file):
    edit(build / file, "jump", "leap")
    found = problems(verify(build, **NO_COMPILER))
    assert list(found) == [file] and "leap" in found[file]


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("mlc.ucf", "Ac 10 00", " Ac 10 00", "other loaders skip"),
        ("mlc.ucf", "Ac 11 00\n", "", "write 2: found 0x80 to register 0x01"),
        ("mlc.ucf", "LSM6DSOX", "LSM6DSO32X", "this is for LSM6DSO32X"),
        ("mlc.json", '"0x70"', '"0x75"', "write|labels of tree 1"),
        (CLASSES, "MLC_TREE1_STILL = 1", "MLC_TREE1_STILL = 2", "line 11: found 2; program.toml gives 1"),
        (SKETCH, '#include "mlc_sensor.h"', '// #include "mlc_sensor.h"', "does not include"),
        (
            SKETCH_HEADER,
            "{0x10, 0x00},",
            "/* {0x10, 0x00}, */",
            r"line \d+: found 0x11; program.toml gives 0x10",
        ),
        (MODULE, "TREE1_STILL = 1", "TREE1_STILL = 2", "TREE1_STILL: found `TREE1_STILL = 2`"),
        (
            MODULE,
            "\nclass Sensor",
            "\n_CONFIGURATION += b'ab'\nclass Sensor",
            "_CONFIGURATION: found .* \\+= b",
        ),
        (MODULE, "in range(0, len(", "in range(2, len(", r"Sensor: found .*for i in range\(2"),
        (MODULE, '"read", 0x70', '"read", 0x71', "when reading results, .* a read of register 0x71"),
        (MODULE, "_START_UP = ((", "_START_UP = ((1", r"_START_UP: found `_START_UP = \(\(1"),
        (MODULE, "(0x6A, 0x6B,)", "(0x1A,)", "_ADDRESSES: the part answers only at 0x6A or 0x6B"),
        (DRIVER_HEADER, "LOW 0x6A", "LOW 0x1A", "found 0x1A; program.toml gives 0x6A"),
        (DRIVER_HEADER, "UINT32_C(", "UINT32_C(1", r"found 1(\d+); program.toml gives \1"),
        ("metrics.json", '"LSM6DSOX"', '"LSM6DSO32X"', "device: found LSM6DSO32X"),
        ("metrics.json", '"rate": ', '"rate": 1', "rate: found 126"),
        ("metrics.json", '"window": 13', '"window": 14', "window: found 14; program.toml gives 13"),
        ("metrics.json", '"still": 1', '"still": 2', "codes of tree 1"),
        ("metrics.json", '"trees": [', '"trees": [1, ', "damaged"),
        ("golden.json", '"features 0000', '"features 0001', "signal '.*', window"),
        ("golden.json", '"format_version": 1', '"format_version": 2', "format version"),
    ],
)
def test_an_edit_fails_without_a_compiler(build, file, old, new, message):
    edit(build / file, old, new)
    found = problems(verify(build, **NO_COMPILER))
    assert list(found) == [file] and re.search(message, found[file])


@pytest.mark.parametrize(
    ("file", "name", "old", "new", "message"),
    [
        (
            "mlc.h",
            "compiled",
            "#include <stdint.h>",
            "#include <stdint.h>\n#error no",
            "does not compile: .*#error no",
        ),
        (DRIVER, "compiled", "i = 0; i < count", "i = 1; i < count", "write 1: found 0x00 to register 0x11"),
        (DRIVER, "compiled", "step->address + tree", "step->address", "when reading results, write 2"),
        (DRIVER, "compiled", "MLC_OK; i++)", "MLC_OK;)", "never stops"),
        (DRIVER, "compiled", "elapsed_ms >= (", "elapsed_ms + 99999 >= (", "after 0 ms"),
        (MODEL, "signals", "#define GUARD_BITS 6", "#define GUARD_BITS 7", r"window \d+, feature F\d+"),
        (MODEL, "signals", "size >> (11 + GUARD_BITS)", "0", r"window \d+, feature F\d+"),
        (MODEL, "signals", "0x2A66}", "0x2A67}", "threshold of|feature"),
        (MODEL, "counts", "product >> cut, exponent + cut", "product, exponent", "acc count -32768"),
        (MODEL, "nodes", "0x4300,", "0x4301,", "tree 1, node 3, one step above its threshold of 3.5"),
        (MODEL, "nodes", "0x4300,", "0x42FF,", "tree 1, node 3, at its threshold"),
        (MODEL, "nodes", "{3, {1, 4,", "{4, {1, 4,", "tree 1, node 1"),
        (MODEL, "meta-classifier", "{1, 2, 0, 3}", "{1, 2, 0, 2}", "output of tree 1"),
        (MODEL, "meta-classifier", "= MLC_MODEL_SETTLING_WINDOWS", "= 0", "class of tree 3.*no result"),
    ],
)
def test_edited_code_fails_when_compiled(build, tmp_path, file, name, old, new, message):
    edit(build / file, old, new)
    (check,) = checks_of(build, tmp_path, lambda each: (each.file, each.name) == (file, name))()
    assert check.status == "failed" and re.search(message, check.detail), check


def test_the_application_and_the_wiring_may_be_edited(build):
    edit(build / SKETCH, "void setup() {", "void setup() {\n  pinMode(13, OUTPUT);")
    edit(build / MODULE, "machine.I2C(0", "machine.I2C(1")
    edit(build / MODULE, "import time\n", "import time\nfrom machine import Pin\nLED = Pin(25)\nprint(1)\n")
    edit(build / MODULE, "    import machine\n", "    import machine, my_multiplexer\n")
    edit(build / MODULE, "    sensor = Sensor(bus)", "    LED.on()\n    sensor = Sensor(bus)")
    assert verify(build, **NO_COMPILER)


def test_comments_and_spacing_may_be_edited(build):
    for file in (CLASSES, DRIVER_HEADER, DRIVER, MODEL, SKETCH_HEADER):
        edit(build / file, "Generated by", 'it\'s "1", by')
        edit(build / file, "\n#include ", "\n/* 2 */ // it's 3\n\n#include   ")
    edit(build / MODULE, "Like `read`", "As read()")
    edit(build / MODULE, "self.address = candidate", "self.address=(candidate)  # 4")
    assert verify(build)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("import time\n", "", "NameError: name 'time'"),
        ("import time\n", "import time, tmie\n", "No module named 'tmie'"),
        ("    import machine\n", "", "NameError: name 'machine'"),
        ("(0x6A, 0x6B,)", "(0x1A,)", "no acknowledge at 0x1A"),
        ("if candidate == addresses[-1]", "if True", "no acknowledge at 0x6A"),
        ("self._run(_WAKE, to_the_end=True)", "pass", "no acknowledge"),
        ("        self._run(_RESET)\n", "", "when resetting"),
        ("in range(0, len(", "in range(2, len(", "write 1: found 0x00 to register 0x11"),
        ("elapsed < needed", "elapsed <= needed", r"after \d+ ms"),
        (".get(code, ", ".get(code + 4, ", "class 1: found 1 'unknown'"),
        ("[class_name(tree, code) for", "[class_name(0, code) for", r"names\(\) does not name"),
        ("\nclass Sensor", "\nfor _ in [1]: LABELS[0][1] = 'x'\nclass Sensor", "class 1: found 1 'x'"),
        ("        self._run(_RESET)\n", "        while True: self._run(_RESET)\n", "never stops"),
    ],
)
def test_an_edited_module_fails_when_run(build, tmp_path, old, new, message):
    edit(build / MODULE, old, new)
    (check,) = checks_of(build, tmp_path, lambda each: each.name == "run")()
    assert check.status == "failed" and re.search(message, check.detail), check


def test_a_module_that_hangs_fails(build, tmp_path, monkeypatch):
    monkeypatch.setattr(compiler, "_TIMEOUT_SECONDS", 1)
    edit(build / MODULE, "import time\n", "while True: print('waiting')\n")
    (check,) = checks_of(build, tmp_path, lambda each: each.name == "run")()
    assert (check.status, check.detail) == ("failed", "it fails when run: no end after 1 s")


@pytest.mark.parametrize("board", all_boards(), ids=lambda board: board.name)
def test_the_module_for_every_board_passes(tmp_path, board):
    build = write_build(every_construct(board.device or "LSM6DSOX"), tmp_path / "b", board=board)
    assert [c.status for c in checks_of(build, tmp_path, lambda c: c.file == MODULE)()] == ["passed"] * 2


def test_an_edited_program_fails_every_export(build):
    edit(build / "program.toml", "3.5", "4.5")
    assert set(problems(verify(build))) == set(FILES) - {CLASSES, SKETCH, *FILES[-3:]}


@pytest.mark.parametrize("cc", ["no-such-compiler", "false", "true", "gcc '", "arm-none-eabi-gcc"])
def test_a_check_that_could_not_run_is_no_pass_unless_waived(mlcc, build, tmp_path, cc):
    junit = tmp_path / "junit.xml"
    assert "--allow-skipped" in mlcc("verify", build, "--cc", cc, "--junit", junit, status=1).err
    assert ElementTree.parse(junit).getroot()[0].attrib.items() >= {("errors", "7"), ("failures", "0")}
    assert "7 waived" in mlcc("verify", build, "--cc", cc, "--junit", junit, "--allow-skipped").out
    assert ElementTree.parse(junit).getroot()[0].attrib.items() >= {("errors", "0"), ("skipped", "7")}


def test_finds_no_compiler_on_an_empty_path(build, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("CC", raising=False)
    verification = verify(build)
    assert not verification and "there is no C compiler" in verification.problems[0].detail


def test_a_program_that_cannot_be_simulated_passes_only_with_a_waiver(tmp_path):
    program = every_construct("LSM6DSV16X")
    recursive = Feature(FeatureKind.RECURSIVE, program.features[0].signal, coefficients=(0.1, 0.1, -0.8))
    build = write_build(replace(program, features=(*program.features, recursive)), tmp_path)
    found = verify(build, cc=tool("gcc"))
    assert {(c.status, "recursive features" in c.detail) for c in found.problems} == {("skipped", True)}
    assert replace(found, allow_skipped=True).passed


def test_junit_holds_a_failure_as_text(mlcc, build, tmp_path):
    edit(build / MODULE, "'jump'", r"'<a>&\x01'")
    edit(build / "golden.json", '"features 0000', r'"\u0001]]>')
    mlcc("verify", build, "--cc", "none", "--allow-skipped", "--junit", tmp_path / "junit.xml", status=1)
    module, _, saved = (
        failure.get("message") for failure in ElementTree.parse(tmp_path / "junit.xml").iter("failure")
    )
    assert "<a>&" in module and r"\x01]]>" in saved


def shaking(label, mg, seed=0, rows=160):
    acc = np.random.default_rng(seed).normal(0, mg, (rows, 3)) + np.array([0, 0, 1000])
    return Recording.from_arrays(acc, rate=26, units="mg", label=label, name=f"{label}.csv")


def write_logs(folder, recordings):
    folder.mkdir()
    for each in recordings:
        header = "A_X [mg],A_Y [mg],A_Z [mg]"
        np.savetxt(folder / each.name, each.samples[Sensor.ACC], "%.1f", ",", header=header, comments="")
    return folder


def test_data_is_compared_and_gates_on_accuracy(mlcc, tmp_path):
    tool("gcc")
    build = write_build(VIBRATION, tmp_path / "build")
    # The last is mislabelled, so two classes of three are right.
    data = write_logs(tmp_path / "data", [shaking("still", 1), shaking("low", 50), shaking("high", 50)])
    command = ["verify", build, data, "--log-rate", 26]
    assert "30 windows of the data" in mlcc(*command, "--min-accuracy", "66%").out
    assert (
        "is 66.67%, below 67.00%"
        in mlcc(*command, "--min-accuracy", 0.67, "--cc", "none", "--allow-skipped", status=1).err
    )
    (data / "low.csv").rename(tmp_path / "1.csv")
    assert "10 windows of the data" in mlcc("verify", build, tmp_path / "1.csv", "--log-rate", 26).out


def test_a_project_gives_its_logs_and_their_options(mlcc, tmp_path):
    tool("gcc")
    build = write_build(VIBRATION, tmp_path / "build")
    write_logs(
        tmp_path / "data",
        [shaking("still", 1), shaking("low", 50), shaking("high", 600), shaking("junk", 50)],
    )
    (tmp_path / "mlc.toml").write_text('data = "data"\n[logs]\nlog_rate = 26\nignore = ["junk"]\n')
    assert "30 windows of the data" in mlcc("verify", build, tmp_path / "mlc.toml", "--min-accuracy", 1).out


def test_a_class_or_a_tree_that_the_data_lacks_is_no_pass(tmp_path):
    program = replace(VIBRATION, trees=(*VIBRATION.trees, ladder([1, 2], ["up", "down"])))
    data = Dataset([shaking("still", 1), shaking("low", 50)])
    found = verify(write_build(program, tmp_path), data, min_accuracy=0.5, allow_skipped=True, cc=tool("gcc"))
    assert not found and [(check.name, check.detail) for check in found.problems] == [
        ("accuracy of tree 1", "the data has no whole window of high, so that is not tested"),
        ("accuracy of tree 2", "the data holds no class of this tree"),
    ]


def test_a_difference_on_data_names_the_log_and_the_window(tmp_path):
    tool("gcc")
    build = write_build(VIBRATION, tmp_path)
    edit(
        build / MODEL,
        "MLC_MODEL_WINDOW - 1;",
        "MLC_MODEL_WINDOW - 1;\n    static int n; if (++n == 130) return true;",
    )
    (found,) = [c for c in verify(build, Dataset([shaking("low", 50)])).problems if c.name == "data"]
    assert found.detail.startswith("low.csv from 0 s, window ")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--min-accuracy", "0.9"], "needs labelled logs"),
        (["DATA", "--min-accuracy", "90"], "outside 0 to 1"),
        (["DATA", "--min-accuracy", "nan"], "outside 0 to 1"),
        (["DATA", "--min-accuracy", "high"], "not a number"),
        (["DATA", "--log-rate", "26"], "no log fills a window"),
    ],
)
def test_bad_usage_exits_with_2(mlcc, tmp_path, arguments, message):
    data = write_logs(tmp_path / "data", [shaking("low", 50, rows=15)])
    arguments = [data if each == "DATA" else each for each in arguments]
    assert message in mlcc("verify", write_build(VIBRATION, tmp_path / "build"), *arguments, status=2).err


def test_a_folder_without_a_program_is_bad_input(mlcc, tmp_path):
    assert "not a build folder" in mlcc("verify", tmp_path, status=2).err


def test_the_rows_of_each_node_reach_it():
    codes = list(range(1, 9))
    program = replace(VIBRATION, trees=[ladder(codes)])
    results = decide(program, node_rows(program.trees[0], 1)).reshape(-1, 3).tolist()
    assert results == [[code, code, code + 1] for code in codes[:-1]]
    assert set(decide(PROGRAM, node_rows(PROGRAM.trees[0], 12))[:, 0]) == set(PROGRAM.trees[0].results)


def test_the_stimuli_of_golden_format_1_never_change():
    """Saved builds hold the answers to them."""
    arrays = [each.words.astype("<u2") for each in signals(PROGRAM, SAMPLES)] + [result_runs(PROGRAM)]
    assert hashlib.sha256(b"".join(each.tobytes() for each in arrays)).hexdigest()[:16] == "a75c9420b23e0298"
    assert golden(PROGRAM) == golden(PROGRAM)


def test_the_firmware_is_that_of_release_0_1_0():
    """Saved builds are compared with it, so a change to more than comments makes them all fail."""
    files = render_firmware(PROGRAM, board="nicla-vision")
    compared = b"".join(files[path] for path in sorted(files) if not path.endswith(".ino"))
    assert hashlib.sha256(compared).hexdigest()[:16] == "f181074dbbe4800c"


def test_what_mlcc_build_writes_passes(mlcc, examples, tmp_path):
    tool("gcc")
    mlcc("build", examples / "tilt/program.toml", "-o", tmp_path, "--name", "tilt")
    assert "firmware/tilt_model.c" in mlcc("verify", tmp_path).out
