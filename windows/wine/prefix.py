"""A clean Windows under Wine, with the gaps closed that Windows itself does not have."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory

from windows import parts

USER = "Zoë Dvořák"
"""A user's folder with a space, and with a letter that Windows-1252 lacks."""
_SETTINGS = {
    "USER": USER,
    "WINEDEBUG": "-all",
    # Wine's WMI crashes Python's platform module, and its C runtimes lack functions. It would
    # also offer to download .NET and a browser, and use this machine's own menus and browser.
    "WINEDLLOVERRIDES": (
        "wbemprox,winedbg.exe,mscoree,mshtml,winemenubuilder.exe,winebrowser.exe=d;"
        "ucrtbase,msvcp140,msvcp140_1,vcruntime140,vcruntime140_1=n,b"
    ),
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}


@dataclass(frozen=True)
class Prefix:
    """One Windows, with its own drive C: and registry."""

    folder: Path
    language: str
    """Such as cs_CZ. It decides the code page."""

    @property
    def home(self) -> Path:
        """The user's own folder."""
        return self.folder / "drive_c" / "users" / USER

    @property
    def environment(self) -> dict[str, str]:
        """That of every program in it. With no display, a dialog cannot hold up a test."""
        inherited = {name: os.environ[name] for name in ("HOME", "PATH") if name in os.environ}
        locale = {"LC_ALL": f"{self.language}.UTF-8", "LOCPATH": str(self.folder)}
        return inherited | _SETTINGS | locale | {"WINEPREFIX": str(self.folder)}

    def as_windows_sees(self, path: Path) -> str:
        """The path on drive C: of a file in the prefix."""
        return str(PureWindowsPath("C:/", path.relative_to(self.folder / "drive_c")))

    def start(
        self, *command: str | Path, cwd: Path | None = None, **variables: str
    ) -> subprocess.Popen[str]:
        """Start a Windows program. Its streams are pipes, as Python cannot start on others here."""
        return subprocess.Popen(
            ["wine", *command],
            cwd=cwd or self.home,
            env=self.environment | variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )

    def run(self, *command: str | Path, cwd: Path | None = None) -> tuple[int, str]:
        """Run a Windows program, and return its exit code and what it printed."""
        process = self.start(*command, cwd=cwd)
        output, _ = process.communicate()
        return process.returncode, output

    def wait_until_idle(self) -> None:
        """Wait until every program in it has ended."""
        subprocess.run(["wineserver", "--wait"], env=self.environment, check=True, timeout=300)


@contextmanager
def clean_prefix(language: str) -> Iterator[Prefix]:
    """Make a Windows 10, and end its programs and delete it afterwards."""
    # It is not in the checkout, where setuptools would follow its drive Z: through the whole disk.
    with TemporaryDirectory(prefix="ceph-wine-") as folder:
        prefix = Prefix(Path(folder), language)
        try:
            _set_up(prefix)
            yield prefix
        finally:
            subprocess.run(["wineserver", "--kill"], env=prefix.environment, check=False)
            prefix.wait_until_idle()


def _set_up(prefix: Prefix) -> None:
    locale = prefix.folder / f"{prefix.language}.UTF-8"
    parts.run("localedef", "--inputfile", prefix.language, "--charmap=UTF-8", locale)
    prefix.run("winecfg", "-v", "win10", cwd=prefix.folder)
    prefix.wait_until_idle()
    for link in prefix.home.iterdir():
        if link.is_symlink():  # Wine links Documents and the like to this machine's own.
            link.unlink()
            link.mkdir()

    system32 = prefix.folder / "drive_c" / "windows" / "system32"
    parts.install_conda_packages(["ucrt"], prefix.folder / "ucrt", "--no-deps")
    shutil.copy(prefix.folder / "ucrt" / "ucrtbase.dll", system32)
    source = Path(__file__).with_name("process_prng.c")
    library = system32 / "bcryptprimitives.dll"
    parts.run("x86_64-w64-mingw32-gcc", "-shared", "-o", library, source, "-ladvapi32")


def close_gaps_in(python: Path) -> None:
    """Make the Python in that folder do without the functions that Wine lacks."""
    shutil.copy(Path(__file__).with_name("gaps.py"), python / "Lib" / "wine_gaps.py")
    # The installed Python reads no sitecustomize.py, but every program here imports shutil.
    with (python / "Lib" / "shutil.py").open("a", encoding="utf-8") as module:
        module.write("\nimport wine_gaps\n")
