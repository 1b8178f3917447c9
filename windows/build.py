"""Build the installer: `make windows-installer`. It is left in ./dist, beside its SHA-256."""

import hashlib
import io
import shutil
import sys
import zipfile
from collections.abc import Iterator, Sequence
from importlib import metadata, resources
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image, ImageOps

from windows import parts

INSTALLER = parts.ROOT / "dist" / f"ceph-accept-{parts.PROJECT['version']}-setup.exe"
_MOST_MB = 200
_NEED_THE_TRAIN_EXTRA = ("ceph-finetune",)
_NOT_NEEDED = (
    # Debugging files, headers and libraries' tests.
    "**/*.pdb", "**/*.lib", "**/*.a", "**/*.h", "**/*.pyi", "**/__pycache__",
    "Lib/site-packages/**/tests", "Lib/site-packages/onnx/backend/test", "Lib/test", "DLLs/_test*",
    # Sample data, which in pydicom's case are pictures of patients.
    "Lib/site-packages/pydicom/data/*_files", "Lib/site-packages/matplotlib/mpl-data/sample_data",
    # Python's own tools and windows.
    "Lib/ensurepip", "Lib/idlelib", "Lib/lib2to3", "Lib/tkinter", "Lib/turtle*", "DLLs/_tk*",
)  # fmt: skip
_SEARCH_PATH = ("Lib", "DLLs", r"Lib\site-packages")
"""With this beside it, Python heeds no other Python's variables, registry keys or packages.

It has no line `import site`, which would add the packages that the user installed for another.
"""
_IN_THE_PUBLIC_DOMAIN = ("libsqlite",)
_NAMES_OF_NOTICES = ("licen", "copying", "notice", "copyright")


def main() -> None:
    """Build the installer."""
    with TemporaryDirectory() as folder:
        _lay_out(Path(folder))
        _pack(Path(folder))


def _lay_out(program: Path) -> None:
    """Fill the folder with all that is installed."""
    python = program / "python"
    site_packages = python / "Lib" / "site-packages"
    interpreter = parts.install_interpreter(python)
    parts.install_wheels(site_packages)
    for path_file in site_packages.glob("*.pth"):
        sys.exit(f"A package needs {path_file.name}, which the installed Python would not read.")
    _copy_licences(interpreter, site_packages, program / "licences")
    _remove_what_is_not_needed(python)
    path_file = python / f"python{parts.PYTHON_VERSION.replace('.', '')}._pth"
    path_file.write_text("\n".join(_SEARCH_PATH) + "\n", encoding="utf-8")
    _write_commands(program / "commands")
    shutil.copy(parts.HERE / "user_path.py", python)
    _write_icon(python / "ceph-accept.ico")


def _remove_what_is_not_needed(python: Path) -> None:
    for pattern in _NOT_NEEDED:
        for path in list(python.glob(pattern)):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)


def _copy_licences(
    interpreter: Sequence[parts.CondaPackage], site_packages: Path, folder: Path
) -> None:
    """Gather every part's notices in one folder. A part that has none stops the build."""
    notices = {package.name: _files_in(package.licences) for package in interpreter}
    distributions = [*metadata.distributions(path=[str(site_packages)])]
    distributions.append(metadata.distribution("distlib"))  # The commands' launcher is its own.
    for distribution in distributions:
        notices[distribution.name] = dict(_notices_of(distribution))
    notices["nsis"] = {"NSIS.txt": parts.HERE / "nsis-notice.txt"}
    for name, files in notices.items():
        if not files and name not in _IN_THE_PUBLIC_DOMAIN:
            sys.exit(f"{name} has no licence file, so it cannot be passed on.")
        for below, source in files.items():
            target = folder / name / below.replace("/", "-")
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, target)


def _files_in(folder: Path) -> dict[str, Path]:
    files = filter(Path.is_file, folder.rglob("*"))
    return {file.relative_to(folder).as_posix(): file for file in files}


def _notices_of(distribution: metadata.Distribution) -> Iterator[tuple[str, Path]]:
    """Each notice's path inside the package, and its file."""
    for file in distribution.files or []:
        _, _, below = file.as_posix().partition("/")
        is_a_notice = any(word in below.casefold() for word in _NAMES_OF_NOTICES)
        if is_a_notice and file.suffix not in (".py", ".pyc", ".pyi"):
            yield below.removeprefix("licenses/"), Path(file.locate())


def _write_commands(folder: Path) -> None:
    """Each is a launcher, a line that names the interpreter, and a zip with the script to run."""
    folder.mkdir()
    launcher = resources.files("distlib").joinpath("t64.exe").read_bytes()
    interpreter = b"#!<launcher_dir>\\..\\python\\python.exe\r\n"
    for name, entry_point in parts.PROJECT["scripts"].items():
        if name in _NEED_THE_TRAIN_EXTRA:
            continue
        module, function = entry_point.split(":")
        script = io.BytesIO()
        with zipfile.ZipFile(script, "w") as archive:
            source = f"from {module} import {function}\nraise SystemExit({function}())\n"
            archive.writestr(zipfile.ZipInfo("__main__.py"), source)
        (folder / f"{name}.exe").write_bytes(launcher + interpreter + script.getvalue())


def _write_icon(path: Path) -> None:
    with Image.open(parts.ROOT / "acceptance" / "catalog" / "average.png") as average_head:
        ImageOps.fit(average_head.convert("RGBA"), (256, 256)).save(path)


def _pack(program: Path) -> None:
    INSTALLER.parent.mkdir(exist_ok=True)
    size_kb = sum(file.stat().st_size for file in _files_in(program).values()) // 1024
    values = {
        "VERSION": parts.PROJECT["version"],
        "PROGRAM": program,
        "INSTALLER": INSTALLER,
        "SIZE_KB": size_kb,
    }
    definitions = [f"-D{name}={value}" for name, value in values.items()]
    parts.run(
        "makensis",
        "-V2",
        "-WX",
        "-INPUTCHARSET",
        "UTF8",
        *definitions,
        parts.HERE / "installer.nsi",
    )

    size_mb = INSTALLER.stat().st_size / 1e6
    if size_mb > _MOST_MB:
        sys.exit(f"The installer has {size_mb:.0f} MB, and should have at most {_MOST_MB}.")
    checksum = f"{hashlib.sha256(INSTALLER.read_bytes()).hexdigest()}  {INSTALLER.name}"
    Path(f"{INSTALLER}.sha256").write_text(checksum + "\n", encoding="utf-8")
    print(f"{checksum}  {size_mb:.0f} MB, and {size_kb / 1e3:.0f} MB once installed")


if __name__ == "__main__":
    main()
