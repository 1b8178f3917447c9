"""A clinic's tests. Each is a project: the first in the clinic's folder, the others below it."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from acceptance.app import film_list
from acceptance.app.facts import FollowsAlarms
from acceptance.app.judgements import BASELINE
from acceptance.app.open_alarms import OpenAlarm, alarms_by_test
from acceptance.app.results import results_to_compare_with
from acceptance.app.storage.project import FILE_NAME, Project
from models.common.errors import CephError
from models.common.files import write_text
from models.common.moves import move_all_or_none
from models.common.text import printable

_LATER_TESTS = "tests"
"""The folder of every test but the first."""
_PUT_AWAY = "put_away"


@dataclass(frozen=True, kw_only=True)
class ListedTest:
    """One test, as the first page lists it."""

    number: int
    name: str
    progress: str
    folder: str | None
    """That of its films."""
    begun_on: str | None
    next_step: str
    """The page at which its work goes on."""
    can_repeat: bool
    to_compare_with: list[str]
    """The products of which a repeat could take the result for its baseline."""
    alarms: list[OpenAlarm]
    is_signed: bool
    is_put_away: bool
    """It was deleted or, if it is signed, archived."""


class Clinic:
    """The tests, numbered from 1, and which of them is open.

    Args:
        first: The project in the clinic's own folder.
    """

    def __init__(self, first: Project) -> None:
        self._first = first
        # All are opened now, since what was seen in any of them bears on the others.
        self._tests = {1: first}
        files = (first.folder / _LATER_TESTS).glob(f"*/{FILE_NAME}")
        names = [file.parent.name for file in files]
        for number in sorted(int(name) for name in names if name.isdecimal()):
            self._tests[number] = Project(self._folder(number), first)
        self.number: int = first.get("open_test", 1)
        if self.number not in self._tests:
            self.number = 1

    @property
    def project(self) -> Project:
        """The test that is open."""
        return self._tests[self.number]

    @property
    def name(self) -> str:
        """What the open test is called."""
        return name_of(self.project, self.number)

    def _folder(self, number: int) -> Path:
        return self._first.folder / _LATER_TESTS / str(number)

    def _test(self, number: int) -> Project:
        if number not in self._tests:
            raise CephError("There is no such test. Reload the page.")
        return self._tests[number]

    def _listed(self) -> list[int]:
        """The tests' numbers, the latest first. The tracings of an alarm are no test."""
        return [n for n in reversed(self._tests) if not self._tests[n].state.follows_alarms]

    def _in_use(self) -> list[int]:
        """The numbers of the tests that are not put away, the latest first."""
        return [n for n in self._listed() if not self._tests[n].get(_PUT_AWAY)]

    def tests(self) -> list[ListedTest]:
        """The tests, the latest first."""
        numbers_and_alarms = zip(self._listed(), alarms_by_test(self.projects), strict=True)
        return [_as_listed(self._tests[n], n, alarms) for n, alarms in numbers_and_alarms]

    @property
    def projects(self) -> list[Project]:
        """The project of each test. An archived one may have an alarm, and is among them."""
        return [self._tests[number] for number in self._listed()]

    def following(self, follows: FollowsAlarms, images: Path) -> int | None:
        """The number of the project that has those alarms' tracings of that folder, if any has."""
        for number, project in self._tests.items():
            if project.state.follows_alarms != follows:
                continue
            if project.get("images") == str(images) or film_list.has_moved_to(project, images):
                return number
        return None

    def open(self, number: int) -> None:
        """Make that test the one that every page shows. It is restored if it was put away."""
        self.restore(number)
        self.number = number
        self._first.set("open_test", number)

    def open_folder(self, folder: Path) -> None:
        """Open the test that has this folder of films, or else begin one with it.

        No test loses its own folder. Of several that have this one, the open one stays open, and
        otherwise the latest is taken.
        """
        folder = film_list.checked_folder(self._first, folder)
        number = self._test_with(folder)
        if number:
            self.open(number)
        elif self.project.get("images"):
            self.start(printable(folder.name))
        film_list.choose_folder(self.project, folder)

    def _test_with(self, folder: Path) -> int | None:
        numbers = sorted(self._in_use(), key=lambda number: number != self.number)
        for number in numbers:
            if self._tests[number].get("images") == str(folder):
                return number
        for number in numbers:
            if film_list.has_moved_to(self._tests[number], folder):
                return number
        return None

    def rename(self, number: int, name: str) -> None:
        """Give a test a name."""
        self._test(number).set("name", name)

    def put_away(self, number: int) -> None:
        """Take a test off the list. Its files stay, and what was seen in it stays seen."""
        self._test(number).set(_PUT_AWAY, True)
        in_use = self._in_use()
        if not in_use:
            self.start("")
        elif number == self.number:
            self.open(in_use[0])

    def restore(self, number: int) -> None:
        """Undo `put_away`."""
        self._test(number).set(_PUT_AWAY, False)

    def start(self, name: str) -> None:
        """Begin and open an empty test."""
        self._add(max(self._tests) + 1, name)

    def _add(self, number: int, name: str) -> None:
        self._tests[number] = Project(self._folder(number), self._first)
        self.rename(number, name)
        self.open(number)

    def repeat(self, earlier: int, name: str, product: str | None = None) -> None:
        """Begin a test with another's films, scale, plan and tracings, to be compared with it.

        Args:
            earlier: The number of the test to repeat.
            name: That of the new test.
            product: The one to compare with, where the earlier test has several that could be.

        Raises:
            CephError: There are several, and `product` is none of them.
        """
        source = self._test(earlier)
        results = {one.product: one.result for one in results_to_compare_with(source)}
        if len(results) == 1:
            (product,) = results
        if results and product not in results:
            raise CephError(f"Choose the product to compare with: {' or '.join(results)}.")
        number = max(self._tests) + 1
        staged = self._folder(number).with_name("being copied")
        shutil.rmtree(staged, ignore_errors=True)
        source.copy_without_products(staged)
        if product in results:
            write_text(staged / BASELINE, results[product].model_dump_json())
        move_all_or_none([(staged, self._folder(number))])
        self._add(number, name)


def name_of(project: Project, number: int) -> str:
    """What the test is called."""
    return str(project.get("name") or f"Test {number}")


def _as_listed(project: Project, number: int, alarms: list[OpenAlarm]) -> ListedTest:
    actions = project.state.record.actions
    first_action = min((str(action.time.date()) for action in actions), default=None)
    return ListedTest(
        number=number,
        name=name_of(project, number),
        progress=_progress_in_words(project),
        folder=project.get("images"),
        begun_on=project.get("begun_on", first_action),
        next_step=next_step(project),
        can_repeat=bool(project.state.finished),
        to_compare_with=[one.product for one in results_to_compare_with(project)],
        alarms=alarms,
        is_signed=any(decision.signatures for decision in project.decisions.all()),
        is_put_away=bool(project.get(_PUT_AWAY)),
    )


def next_step(project: Project) -> str:
    """The page that the work has reached."""
    state = project.state
    begun = project.steps_begun()
    if "decide" in begun:
        return "decide"
    if not state.devices or not project.has_images:
        return "films"
    if "plan" not in begun:
        return "plan"
    if "scale" not in begun and "trace" not in begun:
        return "scale"
    if any(sample.n_done < sample.goal for sample in state.samples):
        return "trace"
    return "decide" if "product" in begun else "product"


def _progress_in_words(project: Project) -> str:
    decisions = project.decisions.all()
    last_signed = {}
    for decision in decisions:
        last_signed.update(decision.signatures)
    if last_signed:
        choices = [f"{one.title}: {one.history[-1].in_words}." for one in last_signed.values()]
        return " ".join(["Signed.", *choices])
    if decisions:
        return "Judged, and not signed."
    if project.steps_begun():
        return f"Under way, at {next_step(project).capitalize()}."
    return "Not begun."
