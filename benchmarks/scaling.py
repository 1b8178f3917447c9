"""Peak memory and time of the whole command at 100 and 1,000 images, and time at 200 devices.

usage: python benchmarks/scaling.py ISBI_DIR MODEL.onnx|reference
It writes about 10 GB of temporary DICOMs. Memory is summed over the command and its workers.
"""

import shlex
import sys
import tempfile
from pathlib import Path

from clinic import write_clinic
from commands import measure

from models.model import model_path


def main(isbi: str, model: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_clinic(Path(isbi), folder, 1000, compress=False)
        header, *rows = (folder / "gt.csv").read_text(encoding="utf-8").splitlines()
        (folder / "few.csv").write_text("\n".join([header, *rows[: 100 * 19]]), "utf-8")
        units = [f"{row},unit {index // (5 * 19)}" for index, row in enumerate(rows)]
        (folder / "units.csv").write_text("\n".join([f"{header},device", *units]), "utf-8")
        (folder / "few").mkdir()
        for number in range(100):
            (folder / f"few/{number}.dcm").hardlink_to(folder / f"images/{number}.dcm")
        command = f"ceph-accept --overwrite --model {shlex.quote(str(model_path(model).resolve()))}"
        few = measure(folder, f"{command} --images few --gt few.csv")
        many = measure(folder, f"{command} --images images --gt gt.csv")
        points = "--predictions ceph-report/predictions.csv --spacing 0.1"
        devices = measure(folder, f"ceph-accept {points} --gt units.csv --out units")
    print("100 images: {:.1f} s, {:.0f} MB; 1,000 images: {:.1f} s, {:.0f} MB".format(*few, *many))
    print(f"ratios: time {many[0] / few[0]:.2f}, memory {many[1] / few[1]:.2f}")
    print(f"exported points of 1,000 images on 200 devices, with reports: {devices[0]:.1f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
