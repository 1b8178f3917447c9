"""Install the .exe in a clean Windows, use it as a clinic would, upgrade it and uninstall it."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.app_client import AppClient
from windows import parts
from windows.build import INSTALLER
from windows.wine.prefix import Prefix, clean_prefix, close_gaps_in

_PATIENCE_S = 600
_LISTING = r"HKCU\Software\Microsoft\Windows\CurrentVersion\Uninstall\ceph-accept"
_EARLIER_PATH = ";".join(rf"%SystemDrive%\tools\number {n}" for n in range(100))
"""It is longer than the strings of NSIS."""
_BROWSER = "import sys\nprint(sys.argv[1], file=open('C:/opened.txt', 'a', encoding='utf-8'))\n"
"""Stands in for a browser, and notes each address that it is given."""


def main() -> None:
    """Take each step in turn. The first expectation that is not met ends the run."""
    # Wine reads a shortcut in the code page, so that must hold the user's name.
    with clean_prefix("cs_CZ") as prefix:
        copy = InstalledCopy(prefix)
        for step in (_install, _run_the_demo, _use_the_app, _fail_to_start, _upgrade, _uninstall):
            started = time.monotonic()
            step(copy)
            print(f"{step.__doc__} ({time.monotonic() - started:.0f} s)", flush=True)


class InstalledCopy:
    """Where the installer puts things, and how a user starts them."""

    def __init__(self, prefix: Prefix) -> None:
        self.prefix = prefix
        self.folder = prefix.home / "AppData/Local/Programs/ceph-accept"
        menu = prefix.home / "AppData/Roaming/Microsoft/Windows/Start Menu/Programs"
        self.shortcut = menu / "ceph-accept.lnk"
        self.project = prefix.home / "ceph-project"
        self.demo = prefix.home / "ceph-demo"

    def install(self, *flags: str) -> int:
        """Run the installer silently, and return its exit code."""
        code, _ = self.prefix.run(INSTALLER, "/S", *flags)
        if code == 0:
            close_gaps_in(self.folder / "python")
        return code

    def users_path(self) -> str:
        """The user's PATH as the registry has it."""
        _, output = self.prefix.run("reg", "query", r"HKCU\Environment", "/v", "Path")
        return output.partition("REG_EXPAND_SZ")[2].strip()

    def click_the_shortcut(self) -> None:
        """Start the app as the Start menu does."""
        (self.prefix.folder / "drive_c" / "browser.py").write_text(_BROWSER, encoding="utf-8")
        python = self.prefix.as_windows_sees(self.folder / "python" / "pythonw.exe")
        shortcut = self.prefix.as_windows_sees(self.shortcut)
        starter = self.prefix.start("start", shortcut, BROWSER=f"'{python}' C:/browser.py %s")
        _expect(starter.wait() == 0, "the shortcut leads to a program")

    def open_the_app(self) -> str:
        """Click the shortcut, and return the address that the browser is given."""
        opened = self.prefix.folder / "drive_c" / "opened.txt"
        opened.write_bytes(b"")
        self.click_the_shortcut()
        _wait_until(lambda: opened.read_bytes().endswith(b"\n"), "the browser is opened")
        return opened.read_text(encoding="utf-8").strip()


def _expect(is_so: object, what: str) -> None:
    if not is_so:
        sys.exit(f"It was expected that {what}.")


def _wait_until(is_so: Callable[[], bool], what: str) -> None:
    deadline = time.monotonic() + _PATIENCE_S
    while not is_so():
        _expect(time.monotonic() < deadline, what)
        time.sleep(0.2)


def _contents(folder: Path) -> dict[Path, bytes]:
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def _install(copy: InstalledCopy) -> None:
    """It installs silently, and changes the PATH only when asked."""
    value = ("/v", "Path", "/t", "REG_EXPAND_SZ", "/d", _EARLIER_PATH)
    copy.prefix.run("reg", "add", r"HKCU\Environment", *value, "/f")
    _expect(copy.install() == 0, "the installer ends well")
    _expect(copy.shortcut.exists(), "the Start menu has an entry")
    _expect(copy.users_path() == _EARLIER_PATH, "the PATH is as it was")
    _, listed = copy.prefix.run("reg", "query", _LISTING)
    _expect(parts.PROJECT["version"] in listed, "it is among the installed apps")


def _run_the_demo(copy: InstalledCopy) -> None:
    """The demo runs from its command, and every other command starts."""
    _install_a_harmful_package(copy.prefix)
    commands = copy.folder / "commands"
    code, output = copy.prefix.run(commands / "ceph-accept.exe", "--demo")
    _expect(code == 1 and (copy.demo / "report.pdf").exists(), f"one unit fails: {output}")
    result = json.loads((copy.demo / "result.json").read_text(encoding="utf-8"))
    verdicts = {device["verdict"] for device in result["devices"]}
    _expect(verdicts >= {"pass", "fail"}, "another unit passes")
    for command in commands.iterdir():
        code, output = copy.prefix.run(command, "--help")
        _expect(code == 0 and "usage" in output, f"{command.name} starts: {output}")


def _install_a_harmful_package(prefix: Prefix) -> None:
    """Put a module that ends any program where `pip install --user` of another Python would."""
    python = f"Python{parts.PYTHON_VERSION.replace('.', '')}"
    users_packages = prefix.home / "AppData/Roaming/Python" / python / "site-packages"
    users_packages.mkdir(parents=True)
    (users_packages / "usercustomize.py").write_text("import os\nos._exit(9)\n", encoding="utf-8")


def _use_the_app(copy: InstalledCopy) -> None:
    """The shortcut opens the app, which judges a product, and quits with its decoders."""
    url = copy.open_the_app()
    _expect(copy.open_the_app() == url, "a second start opens the running app")
    browser = AppClient(url)
    places = dict(browser.http.get("/folders").json()["places"])
    _expect({"Documents", "C:", "Z:"} <= set(places), f"Browse offers the drives: {places}")

    inputs = copy.demo / "synthetic-inputs"
    browser.send("/films", path=copy.prefix.as_windows_sees(inputs / "dicoms"))
    browser.send("/plan", tracers=["Zoë"], all_19=True, looks=[12])
    browser.import_tracings(_as_a_czech_excel_saves(inputs / "annotations.csv"))
    _expect("Křížek" in browser.http.get("/films").text, "the file is read in code page 1250")
    browser.send("/product", kind="bundled")
    browser.send("/decide")
    report = browser.http.get("/decide/report.pdf", params={"product": "The bundled model"})
    _expect(report.content.startswith(b"%PDF"), f"there is a report: {report.text[:200]}")

    _expect(copy.install() == 2, "the installer leaves a running app alone")
    browser.http.post("/quit").raise_for_status()
    copy.prefix.wait_until_idle()


def _as_a_czech_excel_saves(table: Path) -> Path:
    """A copy in code page 1250, which puts every film on a device with a Czech name."""
    heading, *rows = table.read_text(encoding="utf-8").splitlines()
    lines = [f"{heading},device", *(f"{row},Ordinace Křížek" for row in rows)]
    copy = table.with_name("obkresy.csv")
    copy.write_text("\n".join(lines), encoding="cp1250")
    return copy


def _fail_to_start(copy: InstalledCopy) -> None:
    """A failure at start-up is logged, with no name."""
    database = copy.project / "project.sqlite"
    sound = database.read_bytes()
    database.write_bytes(b"This is no database. " * 100)
    copy.click_the_shortcut()
    copy.prefix.wait_until_idle()
    database.write_bytes(sound)
    log = copy.prefix.home / "AppData/Local/ceph-accept/Logs/errors.log"
    text = log.read_text(encoding="utf-8")
    _expect("InputError" in text and copy.prefix.home.name not in text, f"the log is so: {text}")


def _upgrade(copy: InstalledCopy) -> None:
    """An upgrade replaces the program and keeps the project."""
    before = _contents(copy.project)
    stale = copy.folder / "python/Lib/site-packages/acceptance/of_an_earlier_version.py"
    stale.touch()
    _expect(copy.install("/ADDTOPATH") == 0, "the installer ends well")
    _expect(not stale.exists(), "nothing of the earlier version is left")
    _expect(_contents(copy.project) == before, "the project is untouched")
    path = copy.users_path()
    is_added = path.startswith(f"{_EARLIER_PATH};") and path.endswith(r"ceph-accept\commands")
    _expect(is_added, "the commands are at the end of the PATH")

    browser = AppClient(copy.open_the_app())
    _expect("Judged, and not signed" in browser.http.get("/").text, "the test is still there")
    browser.http.post("/quit").raise_for_status()
    copy.prefix.wait_until_idle()


def _uninstall(copy: InstalledCopy) -> None:
    """Uninstalling removes the program, and nothing else."""
    before = _contents(copy.project)
    users_own = copy.folder / "commands" / "notes.txt"
    users_own.touch()
    copy.prefix.run(copy.folder / "uninstall.exe", "/S")
    copy.prefix.wait_until_idle()
    _expect(list(_contents(copy.folder)) == [users_own], "only the user's own file is left")
    _expect(not copy.shortcut.exists(), "the Start menu has no entry")
    _expect(copy.prefix.run("reg", "query", _LISTING)[0] != 0, "it is not among the apps")
    _expect(copy.users_path() == _EARLIER_PATH, "the PATH is as it was")
    _expect(_contents(copy.project) == before, "the project is untouched")


if __name__ == "__main__":
    main()
