"""The generated C under strict compilers, for the host, Cortex-M and AVR."""

import re
from dataclasses import replace

import numpy as np
import pytest
from builds import STRICT, every_construct, execute, tool, write_build
from hardware.emulation.tools import AvrTools
from programs import AWKWARD_NAMES, VIBRATION, ladder

from mlccompiler import all_devices, render_firmware
from mlccompiler.simulator import run
from mlccompiler.support.manifest import write_folder
from mlccompiler.verification.stimuli import signals, to_words

AWKWARD = replace(VIBRATION, trees=[ladder(range(16), AWKWARD_NAMES)])
PROGRAMS = {
    "awkward": AWKWARD,
    "b": every_construct("IIS2ICLX"),
    "c": every_construct("LSM6DSV16X"),
    "d": replace(every_construct("LIS2DUX12"), latched=True),
}
TARGETS = {
    "host": ["gcc", "-std=c99", "-O2"],
    "c++": ["g++", "-std=c++11", "-x", "c++"],
    "cortex-m0": ["arm-none-eabi-gcc", "-std=c99", "-Os", "-mcpu=cortex-m0", "-mthumb"],
    "cortex-m4": ["arm-none-eabi-gcc", "-std=c99", "-Os", "-mcpu=cortex-m4", "-mthumb"],
    "avr": ["avr-gcc", "-std=c99", "-Os", "-mmcu=atmega328p", "-Wno-conversion"],
}


def rendered(folder, program, **options):
    write_folder(folder, render_firmware(program, **options), owns=())
    return folder


@pytest.fixture(scope="module")
def avr(tmp_path_factory):
    return AvrTools(tmp_path_factory.mktemp("avr"))


@pytest.mark.parametrize("target", TARGETS)
def test_driver_and_model_compile_without_warnings(tmp_path, target):
    compiler, *options = TARGETS[target]
    for name, program in PROGRAMS.items():
        rendered(tmp_path, program, name=name)
    execute(tool(compiler), *STRICT, *options, "-c", *tmp_path.glob("*.c"), cwd=tmp_path)
    assert len(list(tmp_path.glob("*.o"))) == 2 * len(PROGRAMS)


def test_needs_no_heap_and_no_floating_point(tmp_path):
    compiler, *options = TARGETS["cortex-m0"]
    execute(tool(compiler), *options, "-c", *rendered(tmp_path, PROGRAMS["c"]).glob("*.c"), cwd=tmp_path)
    needed = re.findall(r" U (\w+)", execute(tool("arm-none-eabi-nm"), *tmp_path.glob("*.o")))
    assert needed
    assert [
        s for s in needed if not re.fullmatch(r"mem(set|cpy)|__aeabi_u?[il]\w+|__gnu_thumb1_\w+", s)
    ] == []


@pytest.mark.parametrize("compiler", ["gcc", "g++"])
def test_the_models_of_all_parts_share_one_firmware(tmp_path, compiler):
    names = [device.name.lower() for device in all_devices()]
    for name in names:
        rendered(tmp_path, every_construct(name), name=name)
    includes = "".join(f'#include "{name}_{part}.h"\n' for name in names for part in ("driver", "model"))
    calls = "".join(f"{{ {name}_model m; {name}_model_reset(&m); }}" for name in names[:2])
    main = tmp_path / ("main.c" if compiler == "gcc" else "main.cpp")
    main.write_text(f"{includes}int main(void) {{ {calls} return 0; }}\n")
    sources = [tmp_path / f"{name}_{part}.c" for name in names[:2] for part in ("driver", "model")]
    tool(compiler)
    execute(tool("gcc"), *STRICT, main, *sources, "-o", tmp_path / "main")


def test_class_names_compile_and_stay_text(tmp_path):
    symbols = ["2ND_FLOOR", "A_B", "X", "GROSSE", "INT", "1_1", "TWO_LINES", "BACK_SLASH", "WALK_8", "WALK_9"]
    write_build(AWKWARD, tmp_path)
    (tmp_path / "main.c").write_text(
        '#include "mlc.h"\n#include "firmware/mlc_driver.h"\n#include <stdio.h>\nint main(void) {\n'
        + "".join(f"if (MLC_CLASS_{symbol} != {code}) return 1;\n" for code, symbol in enumerate(symbols))
        + 'for (int code = -1; code < 17; code++) printf("%s|", mlc_class_name(0, code));\n}\n'
    )
    execute(tool("gcc"), "-std=c99", "-Wall", "-Wextra", "-Werror", "main.c", "-o", "main", cwd=tmp_path)
    assert execute(tmp_path / "main").split("|")[:-1] == ["no result yet", *AWKWARD_NAMES, "unknown"]


def test_symbols_stay_apart_when_a_renamed_class_meets_another():
    program = replace(VIBRATION, trees=[ladder([1, 2, 3, 4, 5, 6], ["a", "A", "a 1", "歩く", "4"])])
    members = re.findall(r"MLC_CLASS_(\w+) = ", render_firmware(program)["mlc_classes.h"].decode())
    assert members == ["A_1_1", "A_2", "A_1_3", "4_4", "4_5", "6"]


@pytest.mark.parametrize("name", PROGRAMS)
def test_sketch_builds_for_avr_with_its_table_in_flash(tmp_path, avr, name):
    elf = avr.build(rendered(tmp_path, PROGRAMS[name]) / "arduino/mlc_sketch/mlc_sketch.ino")
    (table,) = [line for line in execute(tool("avr-nm"), elf).splitlines() if "mlc_configuration" in line]
    assert int(table.split()[0], 16) < 0x800000  # where the linker puts RAM


def test_model_is_exact_where_int_has_16_bits(tmp_path):
    program = every_construct("LSM6DSOX")
    stimuli = [each for each in signals(program, 96) if each.are_counts][2:]
    words = np.vstack([each.words for each in stimuli])
    (rendered(tmp_path, program) / "main.c").write_text(f"""
        #include "mlc_model.h"
        #include <avr/io.h>
        #include <avr/pgmspace.h>
        #include <avr/sleep.h>
        static const uint16_t samples[] PROGMEM = {{{", ".join(map(str, words.ravel()))}}};
        static void put(char c) {{ while (!(UCSR0A & 1 << UDRE0)) {{}} UDR0 = c; }}
        static void put_word(uint16_t w) {{
            for (int i = 12; i >= 0; i -= 4) put("0123456789abcdef"[w >> i & 15]);
        }}
        int main(void) {{
            static mlc_model model;
            int16_t sample[6];
            UCSR0B = 1 << TXEN0;
            mlc_model_reset(&model);
            for (int row = 0; row < {len(words)}; row++) {{
                memcpy_P(sample, samples + 6 * row, sizeof sample);
                if (!mlc_model_push(&model, sample, sample + 3)) continue;
                put('=');
                for (int f = 0; f < MLC_MODEL_FEATURES; f++) put_word(model.features[f]);
                for (int t = 0; t < MLC_TREES; t++) put_word(model.outputs[t]);
                put('\\n');
            }}
            sleep_mode();
        }}""")
    execute(tool("avr-gcc"), *TARGETS["avr"][1:], "main.c", "mlc_model.c", "-o", "main.elf", cwd=tmp_path)
    printed = execute(tool("simavr"), "-m", "atmega328p", "-f", 16_000_000, tmp_path / "main.elf", timeout=60)
    seen = run(program, replace(stimuli[0], words=words).inputs(program))
    expected = np.hstack([to_words(seen.features), seen.outputs]).astype(">u2")
    assert re.findall("=([0-9a-f]+)", printed) == [row.tobytes().hex() for row in expected]


def test_sketch_survives_the_preprocessing_of_arduinos_own_builder(tmp_path):
    sketch = rendered(tmp_path, PROGRAMS["c"], name="wrist") / "arduino/wrist_sketch/wrist_sketch.ino"
    (tmp_path / "uno").mkdir()
    report = execute(
        *(tool("arduino-builder"), "-fqbn", "arduino:avr:uno", "-tools", "/usr/bin"),
        *("-hardware", "/usr/share/arduino/hardware", "-hardware", "/usr/share/arduino-builder"),
        *("-prefs", "compiler.cpp.extra_flags=-DDECIMAL_DIG=__DECIMAL_DIG__"),
        *("-build-path", tmp_path / "uno", sketch),
    )
    assert int(re.search(r"variables use (\d+) bytes", report)[1]) < 600
