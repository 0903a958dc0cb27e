"""Every command and its call in the API, on a small and a large data set."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import mlccompiler as mlc
from mlccompiler.logs import find_copies, summarise

from .common import DATASETS, ROOT, best_times, mlcc

OPTIONS = mlc.BuildOptions(device="lsm6dsox")
Job = tuple[list[object], Callable[[], object] | None]


def jobs(data: Path, scratch: Path) -> list[Job]:
    out, log, virtual = scratch / "out", min(data.rglob("*.csv")), ["--board", "virtual"]

    def simulations() -> object:
        program = mlc.load(out)
        return [mlc.simulate(program, each) for each in mlc.read_logs(data)]

    def on_board(work: Callable[..., object]) -> Callable[[], object]:
        def run() -> object:
            with mlc.connect("virtual", "lsm6dsox", motion=mlc.read_log(log)) as chip:
                return work(chip, mlc.load_configuration(out))

        return run

    return [
        (["data", data], lambda: summarise(logs := mlc.read_dataset(data), find_copies(logs))),
        (["build", data, "--device", "lsm6dsox", "-o", out], lambda: mlc.build(data, out, OPTIONS)),
        (["evaluate", out, data], lambda: mlc.evaluate(mlc.load(out), data)),
        (["simulate", out, data, "-o", scratch / "results.csv"], simulations),
        (["features", out, data, "-o", scratch / "features.csv"], simulations),
        (["inspect", out], lambda: mlc.load(out)),
        (
            ["convert", out, "-o", scratch / "a.h"],
            lambda: mlc.save(mlc.load_configuration(out), scratch / "a.h"),
        ),
        (["firmware", out, "-o", scratch / "firmware"], lambda: mlc.render_firmware(mlc.load(out))),
        (["verify", out, data], lambda: mlc.verify(out, data)),
        (["report", out, data, "-o", scratch / "a.html"], lambda: mlc.make_report(mlc.load(out), data)),
        (["explain", out, log, "--at", 5], lambda: mlc.explain(mlc.load(out), mlc.read_log(log), at=5)),
        (["compare", data, "--device", "lsm6dsox"], lambda: mlc.compare(data, OPTIONS)),
        (["flash", out, *virtual], on_board(mlc.flash)),
        (["monitor", out, *virtual, "--play", log], on_board(lambda *given: list(mlc.monitor(*given)))),
        (["record", *virtual, "--play", log, "--label", "a", "-o", scratch / "recorded"], None),
        (["selftest", out, *virtual, "-o", scratch / "capture.json"], None),
        (["devices"], mlc.all_devices),
        (["boards"], mlc.all_boards),
    ]


def main() -> None:
    times: dict[object, list[str]] = {}
    for data in (ROOT / "examples/activity", DATASETS / "motionsense/train"):
        with tempfile.TemporaryDirectory() as scratch:
            for arguments, call in jobs(data, Path(scratch)):
                works = [lambda given=arguments: mlcc(*given), *filter(None, [call])]
                slow = arguments[0] in ("build", "compare", "selftest")
                seconds = [f"{each:.2f}" for each in best_times(*works, rounds=1, warm=not slow)]
                times.setdefault(arguments[0], []).extend([*seconds, "-"][:2])
    print(f"{'seconds':<10}{'examples/activity':>20}{'motionsense/train':>20}")
    for name, cells in {"": ["command", "API"] * 2, **times}.items():
        print(f"{name:<10}", *(f"{cell:>9}" for cell in cells))
