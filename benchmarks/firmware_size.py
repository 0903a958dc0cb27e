"""Flash and RAM of the generated firmware, for a small and a large example of ST's.

Needs Debian's gcc-arm-none-eabi, gcc-avr, avr-libc, arduino-core-avr and arduino-builder.
"""

import re
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import mlccompiler as mlc
from mlccompiler.support.manifest import write_folder

from .common import CORPUS

EXAMPLES = ("vibration_monitoring", "activity_recognition_for_mobile")
ARM = ["-mthumb", "--specs=nano.specs"]
TARGETS = {
    "Cortex-M0": ("arm-none-eabi-", ["-mcpu=cortex-m0", *ARM]),
    "Cortex-M4": ("arm-none-eabi-", ["-mcpu=cortex-m4", *ARM]),
    "ATmega328P": ("avr-", ["-mmcu=atmega328p"]),
}
# The state that a user declares, and the functions that a user calls.
PARTS = {
    "driver": ("mlc_sensor", ["mlc_start", "mlc_read"]),
    "model": ("mlc_model", ["mlc_model_reset", "mlc_model_push"]),
}
ARDUINO_BUILDER = [
    *("arduino-builder", "-fqbn", "arduino:avr:uno", "-tools", "/usr/bin"),
    *("-hardware", "/usr/share/arduino/hardware", "-hardware", "/usr/share/arduino-builder"),
    # Debian 12's core does not compile without this.
    *("-prefs", "compiler.cpp.extra_flags=-DDECIMAL_DIG=__DECIMAL_DIG__"),
]


def output(command, folder):
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def linked_size(folder, part, target):
    """Flash, static RAM and a bound on the stack, with the library routines that the part pulls in."""
    (prefix, options), (state, functions) = TARGETS[target], PARTS[part]
    (folder / "state.c").write_text(f'#include "mlc_{part}.h"\n{state} state;\n')
    gcc = [f"{prefix}gcc", *options, "-std=c99", "-Os", "-ffunction-sections", "-fdata-sections"]
    output([*gcc, "-fstack-usage", "-fno-common", "-c", f"mlc_{part}.c", "state.c"], folder)
    kept = [f"-Wl,--gc-sections,-e,{functions[0]}", *(f"-Wl,-u,{name}" for name in ["state", *functions])]
    output([*gcc, "-nostartfiles", *kept, f"mlc_{part}.o", "state.o", "-o", "part.elf"], folder)
    text, data, bss = map(int, output([f"{prefix}size", "part.elf"], folder).splitlines()[1].split()[:3])
    # Nothing recurses, so no chain of calls needs more than all frames together.
    frames = (line.split("\t")[1] for line in (folder / f"mlc_{part}.su").read_text().splitlines())
    return text + data, data + bss, sum(map(int, frames))


def sketch_size(folder):
    (folder / "uno").mkdir()
    sketch = "arduino/mlc_sketch/mlc_sketch.ino"
    report = output([*ARDUINO_BUILDER, "-build-path", folder / "uno", sketch], folder)
    return re.findall(r"uses? (\d+) bytes", report)


def main():
    examples = CORPUS / "st-mems-machine-learning-core" / "examples"
    for path in (examples / name / "lsm6dsox" / f"lsm6dsox_{name}.json" for name in EXAMPLES):
        configuration = mlc.load_configuration(path)
        program = mlc.decode(configuration)
        nodes = sum(len(tree.nodes) for tree in program.trees)
        print(f"\n{Path(path).name}: {len(configuration.operations)} writes, {len(program.filters)} filters,")
        print(f"{len(program.features)} features, {nodes} nodes. Bytes of flash, RAM and stack:")
        with TemporaryDirectory() as scratch:
            folder = Path(scratch)
            write_folder(folder, mlc.render_firmware(configuration))
            for part in (part for part in PARTS if (folder / f"mlc_{part}.c").exists()):
                for target in TARGETS:
                    print(f"  {part:7}{target:11}", *(f"{n:6}" for n in linked_size(folder, part, target)))
            print(f"  {'sketch':7}{'Uno':11}", *(f"{n:>6}" for n in sketch_size(folder)))
