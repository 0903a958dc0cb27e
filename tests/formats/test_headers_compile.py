import shutil
import subprocess
from dataclasses import replace

import pytest
from programs import AWKWARD_NAMES, VIBRATION, ladder

from mlccompiler import Write, encode, save
from mlccompiler.formats.c_text import c_identifier
from mlccompiler.program.retargeting import retarget

AWKWARD = retarget(replace(VIBRATION, trees=(ladder(range(16), AWKWARD_NAMES),)), "lis2dux12").program
UNLABELLED = replace(VIBRATION, trees=(ladder([0, 1]),))


@pytest.fixture(params=["gcc -x c -std=c99 -pedantic", "g++ -x c++ -std=c++11"], ids=["c99", "c++"])
def run(request, tmp_path):
    compiler = request.param.split()
    if not shutil.which(compiler[0]):
        pytest.skip(f"{compiler[0]} is not installed")

    def compile_and_run(headers, body):
        includes = "".join(f'#include "{header}"\n' for header in headers)
        (tmp_path / "main.c").write_text(
            f"{includes}#include <stdio.h>\nint main(void) {{ {body} return 0; }}\n"
        )
        command = [*compiler, "-Wall", "-Wextra", "-Werror", "main.c", "-o", "main"]
        built = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        return built.stderr or subprocess.check_output([tmp_path / "main"]).decode()

    return compile_and_run


def test_the_header_compiles_first_twice_and_beside_another(run, tmp_path):
    save(AWKWARD, tmp_path / "mlc.h")
    save(UNLABELLED, tmp_path / "2nd.h")
    body = r"""
        for (unsigned i = 0; i < mlc_confs[0].len; i++)
            printf("%d %d %d,", mlc_conf_0[i].type, mlc_conf_0[i].address, mlc_conf_0[i].data);
        for (unsigned i = 0; i < mlc_output_lists[0].list[0].num_results; i++)
            printf("%s|", mlc_outputs_0[0].results[i].label);
        printf("%s", mlc_2nd_name_lists[0].list[0]);
    """
    steps = (
        f"2 {step.address} {step.value}," if isinstance(step, Write) else f"3 0 {step.milliseconds},"
        for step in encode(AWKWARD).operations
    )
    assert run(["mlc.h", "mlc.h", "2nd.h"], body) == "".join(steps) + "|".join([*AWKWARD_NAMES, "LSM6DSOX"])


def test_the_legacy_styles_compile_together(run, tmp_path):
    save(retarget(AWKWARD, "lsm6dsox").program, tmp_path / "int.h", header_style="legacy")
    save(AWKWARD, tmp_path / "ext.h", header_style="legacy-ext")
    body = 'printf("%d %d %d %d", (int)sizeof mlc_int[0], mlc_int[2].data, ext[1].op, ext[1].data);'
    assert run(["int.h", "ext.h", "int.h", "ext.h"], body) == "2 128 2 5"


def test_a_second_header_of_the_same_name_is_not_skipped_in_silence(run, tmp_path):
    save(VIBRATION, tmp_path / "a/mlc.h")
    save(AWKWARD, tmp_path / "b/mlc.h")
    assert run(["a/mlc.h", "b/mlc.h"], "") == ""
    assert "two_different_headers_are_named_mlc" in run(["a/mlc.h", "b/mlc.h"], "(void)mlc_conf_0;")


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("2nd floor", "mlc_2nd_floor"),
        ("größe", "grosse"),
        ("int", "mlc_int"),
        ("__a--b", "a_b"),
        ("🚶", "mlc"),
    ],
)
def test_identifiers(text, name):
    assert c_identifier(text) == name
