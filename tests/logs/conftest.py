import numpy as np
import pytest

from mlccompiler.logs import LogOptions, read_dataset, read_log
from mlccompiler.support.errors import MlcError


class Files:
    """Writes synthetic logs into a temporary folder, and reads them."""

    HEADER = "time[ms],acc_x[mg],acc_y[mg],acc_z[mg]"

    def __init__(self, folder):
        self.folder = folder

    @staticmethod
    def motion(count=60, seed=0):
        return np.random.default_rng(seed).normal([0, 200, 1000], 150, (count, 3)).round(1)

    def rows(self, count=60, seed=0, step=20, start=0):
        return [
            f"{start + n * step:g},{x:g},{y:g},{z:g}" for n, (x, y, z) in enumerate(self.motion(count, seed))
        ]

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        content = "\n".join([*content, ""]) if isinstance(content, list) else content
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def logs(self, *names, **more):
        for seed, name in enumerate(names):
            self.write(name, [self.HEADER, *self.rows(seed=seed, **more)])

    def read(self, content, **options):
        return read_log(self.write("log.csv", content), LogOptions(**options))

    def refusal(self, content, **options):
        with pytest.raises(MlcError) as refused:
            self.read(content, **options)
        return str(refused.value)

    def dataset(self, inside="", **options):
        return read_dataset(self.folder / inside, LogOptions(**options))


@pytest.fixture
def files(tmp_path, caplog):
    caplog.set_level("INFO", "mlccompiler")
    return Files(tmp_path / "root")
