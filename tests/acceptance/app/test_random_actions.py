"""Random actions through the real server, restarts included, and what must hold after each."""

import csv
import html
import io
import re
import shutil
import tempfile
from contextlib import ExitStack, chdir, contextmanager
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from hypothesis import HealthCheck, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from acceptance.app.monitor_runs import watches
from acceptance.app.results import decision_of, results_of, results_to_compare_with
from acceptance.report.document import SignOff
from models.landmarks import LANDMARKS
from tests.support.app import App
from tests.support.clinics import noisy, write_dicom, write_points

PAGES = (
    "/", "/films", "/plan", "/scale", "/trace", "/trace/0", "/product", "/decide", "/analyse",
    "/monitor",
)  # fmt: skip
N_HEADS = 7
ANY = st.integers(0, 50)
"""Picks one of whatever there is at the time."""
EXPORTS = st.sampled_from(["sound", "exchanged names", "unknown names", "other films", "no points"])
PLANS = st.fixed_dictionaries(
    {
        "tracers": st.sampled_from([["Ann"], ["Ann", "Bob"], ["Anne", "Bob"], ["Bob"]]),
        "analyses": st.sampled_from([[], [], ["FMA"], ["Downs"]]),
        "repeats": st.sampled_from([0, 0, 2]),
    }
)


def pick(things, number):
    things = list(things)
    return things[number % len(things)] if things else None


def write_films():
    """Two units, a duplicate file, a picture with no head and a file that is cut in half."""
    truth = {}
    for n in range(N_HEADS):
        path = f"room{n % 2}/head{n}.dcm"
        truth[n] = write_dicom(f"images/{path}", n, "One" if n < 5 else "Two")
    shutil.copy("images/room0/head0.dcm", "images/room0/head0 - Copy.dcm")
    noise = np.random.default_rng(0).integers(0, 255, (500, 400), np.uint8)
    write_dicom("images/face.dcm", 20, "Camera", grey=noise)
    Path("images/cut.dcm").write_bytes(Path("images/room1/head1.dcm").read_bytes()[:200_000])
    return truth


def head_in(film):
    """The number of the head that the film shows, whatever its file is called."""
    found = re.search(r"head(\d+)", film.path)
    return int(found[1]) if found else None


def as_the_user_sees_it(state):
    films = [film._replace(file=film.id, is_disputed=None) for film in state.films]
    samples = [(one.device, [film.id for film in one.films], one.n_done) for one in state.samples]
    return films, samples, points_in(state), state.finished, state.plan


def points_in(state):
    return {
        (film, turn, name): point
        for (film, turn), tracing in state.tracings.items()
        for name, point in tracing.points.items()
    }


class Clinic(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self._scratch = ExitStack()
        self._scratch.enter_context(
            chdir(self._scratch.enter_context(tempfile.TemporaryDirectory()))
        )
        self.truth = write_films()
        self._running = ExitStack()
        self.app = self._running.enter_context(App("images"))
        self.test = 1
        self.tests = [1]
        self.n_projects = 1
        """The tests, and the projects that hold an alarm's tracings."""
        self.new = {}
        self.signed = set()
        self.seen = set()
        """The heads that have been shown with points on them."""
        self.blind_before = {}
        """By test and film, the finished tracings at the time when the film was first seen."""
        self.app.post("/plan", **self._plan({"tracers": ["Ann"]}))

    def teardown(self):
        self._running.close()
        self._scratch.close()

    # Sending

    @property
    def state(self):
        return self.app.state

    def _plan(self, fields):
        return {"looks": "10", "repeat_after_days": 0, **fields}

    def send(self, path, /, *, agree=True, may_cost=False, **body):
        """Post, and answer any question. Nothing may be lost without one, unless it `may_cost`.

        Returns:
            The answer, or None if the request was refused or the user said no.
        """
        self.app.post("/job/cancel")  # It dismisses any earlier error.
        before = self.state
        answer = self.app.http.post(path, json=body)
        assert answer.status_code in (200, 400, 409), answer.text
        if answer.status_code != 200:
            assert self.state.record.actions == before.record.actions, "a refusal stored something"
            if not (answer.json().get("ask") and agree):
                return None
            answer = self.app.http.post(path, json=body | {"confirmed": True})
            assert answer.status_code == 200, answer.text
        elif not may_cost:
            assert points_in(before).items() <= points_in(self.state).items()
            assert {film.id for film in before.counted} <= {film.id for film in self.state.counted}
        error = self.app.wait()
        assert "unexpected" not in (error or ""), error
        return None if error else answer.json() or True

    @contextmanager
    def restores_the_state(self):
        before = as_the_user_sees_it(self.state)
        yield
        assert as_the_user_sees_it(self.state) == before

    def points_on(self, film):
        """All that any plan asks for, as a careful tracer would place them."""
        points = self.truth.get(head_in(film), self.truth[0] / 3).round(2).tolist()
        return dict(zip(LANDMARKS, points, strict=True))

    def last_action(self):
        return self.state.record.actions[-1].number

    # Tracing

    @initialize(fields=PLANS, n_films=st.integers(1, 4))
    def begin_with_some_work(self, fields, n_films):
        self.send("/plan", **self._plan(fields))
        for who in range(len(self.state.tracers)):
            self.trace(who=who, n_films=n_films, skip_the_first=False)

    @rule(who=ANY, n_films=st.integers(1, 4), skip_the_first=st.booleans())
    def trace(self, who, n_films, skip_the_first):
        who %= len(self.state.turns)
        turn = self.state.turns[who]
        for film in self.state.to_trace(turn)[skip_the_first:][:n_films]:
            url = f"/trace/{who}/{film.id}"
            tracing = self.state.tracing(film.id, turn)
            known = self.points_on(film)
            points = {name: known.get(name) for name in self.state.landmarks} | tracing.points
            saved = self.send(url, revision=tracing.revision, points=points)
            if saved:
                self.send(f"{url}/lock", **saved, seen_elsewhere=False, despite_shape=True)

    @rule(who=ANY, film=ANY)
    def move_a_point_of_any_film(self, who, film):
        who %= len(self.state.turns)
        film = pick(self.state.films, film)
        tracing = self.state.tracing(film.id, self.state.turns[who])
        x, y = self.points_on(film)["S"]
        points = tracing.shown_points | {"S": [x + tracing.revision % 3, y]}
        self.send(
            f"/trace/{who}/{film.id}", revision=tracing.revision, points=points, may_cost=True
        )

    @rule(who=ANY, film=ANY, admit=st.booleans())
    def skip(self, who, film, admit):
        who %= len(self.state.turns)
        film = pick(self.state.to_trace(self.state.turns[who]), film)
        if film and admit:
            url = f"/trace/{who}/{film.id}/lock"
            if self.send(url, revision=0, seen_elsewhere=True, may_cost=True):
                self.seen.add(head_in(film))
        elif film:
            self.send(f"/trace/{who}/{film.id}/skip", reason="Blurred", may_cost=True)

    @rule(film=ANY, by=ANY)
    def open_the_first_tracers_film(self, film, by):
        film = pick(self.state.films, film)
        by %= len(self.state.tracers)
        first, looker = self.state.turns[0], self.state.turns[by]
        was_locked = self.state.tracing(film.id, first).last_locked
        spoils_it = was_locked and looker != first and not self.state.has_finished(looker, film.id)
        assert self.send(f"/trace/0/{film.id}/open", by=by)
        if spoils_it:
            self.seen.add(head_in(film))

    @rule(
        who=ANY,
        films=st.lists(ANY, min_size=1, max_size=3),
        partly=st.booleans(),
        keep=st.booleans(),
    )
    def import_tracings(self, who, films, partly, keep):
        heads = [film for film in self.state.films if head_in(film) is not None]
        chosen = {pick(heads, number) for number in films}
        landmarks = LANDMARKS[:5] if partly else LANDMARKS
        rows = [
            [film.path, name, *np.add(self.points_on(film)[name], 1)]
            for film in chosen
            for name in landmarks
        ]
        with open("old.csv", "w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([["image", "landmark", "x", "y"], *sorted(rows)])
        who %= len(self.state.tracers)
        if not self.send("/tracings", tracer=who, blind=True, file=self.app.upload("old.csv")):
            return
        page = self.app.page("/trace")
        version = re.search(r'name="version" value="(\w+)"', page)
        if not version:
            return
        before = as_the_user_sees_it(self.state)
        has_warned = "It replaces" in page or "no longer count" in page
        assert self.send("/tracings/accept", version=version[1], may_cost=has_warned)
        if not keep:
            assert self.send(f"/tracings/{self.last_action()}/take-back")
            assert as_the_user_sees_it(self.state) == before

    @rule(number=ANY, agree=st.booleans())
    def take_back_any_import(self, number, agree):
        action = pick(re.findall(r"/tracings/(\d+)/take-back", self.app.page("/trace")), number)
        if action:
            self.send(f"/tracings/{action}/take-back", agree=agree)

    # Films and units

    @rule(film=ANY, keep=st.booleans())
    def leave_out(self, film, keep):
        film = pick(self.state.films, film)
        before = as_the_user_sees_it(self.state)
        is_out = self.send("/films/leave-out", path=film.path, reason="A test exposure")
        if is_out and not keep and not film.exclusion:
            assert self.send("/films/put-back", films=[film.id])
            assert as_the_user_sees_it(self.state) == before

    @rule(film=ANY, agree=st.booleans(), as_a_twin=st.booleans())
    def put_back(self, film, agree, as_a_twin):
        film = pick(self.state.left_out, film)
        if as_a_twin:
            self.send(f"/films/{film.id}/use-this-twin", agree=agree)
        else:
            self.send("/films/put-back", films=[film.id], agree=agree)

    @rule(
        unit=ANY,
        name=st.sampled_from(["Room", "Synthetic One", "Synthetic Two", None]),
        keep=st.booleans(),
    )
    def rename_merge_or_split(self, unit, name, keep):
        unit = pick(self.state.devices, unit)
        if unit is None:
            return
        before = as_the_user_sees_it(self.state)
        if name:
            is_done = self.send("/units/name", unit=unit.name, name=name)
        else:
            is_done = self.send("/units/split", unit=unit.name, by="folder")
        if is_done and not keep:
            assert self.send("/films/undo")
            assert as_the_user_sees_it(self.state) == before

    @rule(agree=st.booleans())
    def undo(self, agree):
        self.send("/films/undo", agree=agree)

    @rule(film=ANY, keep=st.booleans())
    def give_a_pixel_size(self, film, keep):
        film = pick(self.state.films, film)
        before = as_the_user_sees_it(self.state)
        had_none = not any(other.stated_xy_mm for other in self.state.films)
        is_given = self.send(f"/films/{film.id}/pixel-size", pixel_width=0.225)
        if is_given and had_none and not keep:
            assert self.send(f"/films/{film.id}/pixel-size/undo")
            assert as_the_user_sees_it(self.state) == before

    @rule()
    def add_a_film_and_read_again(self):
        n = len(self.truth)
        self.truth[n] = write_dicom(f"images/room0/head{n}.dcm", n, "One")
        assert self.send("/films", path="images")

    @rule(film=ANY)
    def analyse(self, film):
        film = pick(self.state.films, film)
        if self.send(f"/analyse/{film.id}/begin"):
            self.seen.add(head_in(film))
            self.app.page(f"/analyse/{film.id}")

    # The plan, the product and the tests

    @rule(fields=PLANS, unit=st.none() | ANY, keep=st.booleans())
    def change_the_plan(self, fields, unit, keep):
        old = self.state.plan
        before = as_the_user_sees_it(self.state)
        left_out = [one.name for one in self.state.devices][unit % 3 :][:1] if unit else []
        # The films of the last tested unit can all be left out, but no such plan can be saved.
        can_go_back = any(device.is_tested for device in self.state.devices)
        is_changed = self.send("/plan", **self._plan(fields), left_out=left_out)
        if is_changed and can_go_back and not keep:
            self.send("/plan", **old.model_dump(mode="json"))
            assert as_the_user_sees_it(self.state) == before

    def export(self, error_mm, kind="sound"):
        """Upload a product's points on every head."""
        films = [film for film in self.state.films if head_in(film) is not None]
        points = noisy({film.path: self.truth[head_in(film)] for film in films}, error_mm)
        names = list(LANDMARKS)
        if kind == "exchanged names":
            names[6], names[7] = names[7], names[6]
        elif kind == "unknown names":
            names = [f"Marke {name}x" for name in names]
        elif kind == "other films":
            points = {"nobody": self.truth[0]}
        elif kind == "no points":
            Path("vendor.csv").write_text("Dear colleague", encoding="utf-8")
            return self.app.upload("vendor.csv")
        return self.app.upload(write_points("vendor.csv", points, names))

    @rule(name=st.sampled_from(["Alpha", "Beta"]), kind=EXPORTS)
    def add_a_product(self, name, kind):
        self.send("/product", name=name, kind="points", file=self.export(1, kind))

    @rule(product=ANY, kind=EXPORTS, how=st.sampled_from(["replace", "add", "match", "remove"]))
    def change_a_product(self, product, kind, how):
        before = self.app.project.products.all()
        product = pick(before, product)
        if product is None:
            return
        url = f"/product/{product.id}"
        if how == "remove":
            assert self.send(f"{url}/remove")
        elif how == "match":
            self.send(f"{url}/names", names=["S", "N"], meanings=["A", "N"])
        elif not self.send(f"{url}/file", file=self.export(0.5, kind), how=how):
            assert self.app.project.products.all() == before

    @rule(adapt=st.booleans())
    def judge(self, adapt):
        sound = self.app.project.products.named("Vendor")
        if sound:
            assert self.send(f"/product/{sound.id}/names/forget")
            assert self.send(f"/product/{sound.id}/file", file=self.export(0.5))
        else:
            assert self.send("/product", name="Vendor", kind="points", file=self.export(0.5))
        counted = self.state.counted
        is_judged = self.send("/decide/adapt", product="Vendor", wanted=adapt)
        assert bool(is_judged) == bool(counted), self.app.wait()
        self.seen.update(map(head_in, counted))

    @rule(
        product=ANY, choice=st.sampled_from(SignOff.choices), reason=st.none() | st.just("We must")
    )
    def sign(self, product, choice, reason):
        decision = decision_of(self.app.project)
        if decision is None:
            return
        product = pick(results_of(self.app.project, decision), product)
        form = {"look": decision.id, "product": product, "role": "Tested by", "name": "Roe"}
        earlier = decision.signatures.get(product)
        countersigns = earlier and earlier.chosen == choice
        if self.send("/decide/sign", **form, choice=choice, reason=reason):
            assert reason or countersigns, "so few films give no recommendation with a box to sign"
            self.signed.add((self.test, product))

    @rule(product=ANY, then=st.sampled_from(["leave it", "acknowledge", "trace"]))
    def meet_an_alarm(self, product, then):
        watch = pick(watches(self.app.project), product)
        if watch is None:
            return
        n = 100 + len(list(Path().glob("new/*")))
        self.new[f"new{n}.dcm"] = write_dicom(f"new/new{n}.dcm", n, "One", SoftwareVersions=str(n))
        file = self.app.upload(write_points("new.csv", self.new))
        if not self.send("/monitor", product=watch.name, path="new", file=file):
            return
        alarms = [
            one for one in self.app.alarms if (one.product, one.page) == (watch.name, "monitor")
        ]
        for alarm in alarms[:1]:
            unit = {"product": watch.name, "unit": alarm.device}
            if then == "acknowledge":
                assert self.send("/monitor/acknowledge", **unit)
                assert alarm not in self.app.alarms
            elif then == "trace":
                with self.restores_the_state():
                    self._trace_an_alarm(unit)
                assert "with the same checks as before" not in self.app.page("/monitor")

    def _trace_an_alarm(self, unit):
        self.app.run("/monitor/trace", **unit)
        number = int(re.search(r'data-test="(\d+)"', self.app.page("/trace"))[1])
        self.n_projects = max(self.n_projects, number)
        self.app.open(number)
        for who, turn in enumerate(self.state.turns):
            for film in self.state.to_trace(turn):
                (points,) = noisy({"": self.new[film.path]}, 0.4, seed=film.id + who).values()
                placed = dict(zip(LANDMARKS, points.tolist(), strict=True))
                self.app.trace(
                    {"id": film.id}, {n: placed.get(n) for n in self.state.landmarks}, who
                )
        self.app.run("/monitor/score")
        self.app.open(self.test)

    @rule(number=ANY, how=st.sampled_from(["open", "repeat", "new", "delete and restore"]))
    def go_to_another_test(self, number, how):
        number = pick(self.tests, number)
        if how == "delete and restore":
            with self.restores_the_state():
                self.app.post(f"/tests/{self.test}/put-away")
                self.app.post(f"/tests/{self.test}/restore")
                self.app.open(self.test)
            # Deleting the only test begins an empty one.
            if len(self.tests) == 1:
                self._begin_with_the_same_films()
            return
        if how == "new":
            self.app.post("/tests", name="New")
            self._begin_with_the_same_films()
            return
        if how == "repeat":
            self.app.open(number)
            earlier = pick(results_to_compare_with(self.app.project), 0)
            self.app.run(
                f"/tests/{number}/repeat", name="Again", product=earlier and earlier.product
            )
            number = self._note_a_new_test()
        self.test = number
        self.app.open(number)
        self.app.wait()

    def _note_a_new_test(self):
        self.n_projects += 1
        self.tests.append(self.n_projects)
        return self.n_projects

    def _begin_with_the_same_films(self):
        self.test = self._note_a_new_test()
        self.app.open(self.test)
        self.app.run("/films", path="images")
        self.app.post("/plan", **self._plan({"tracers": ["Ann"]}))

    @rule()
    def restart(self):
        with self.restores_the_state():
            self._running.close()
            self.app = self._running.enter_context(App())
            self.app.open(self.test)

    # What must hold

    @invariant()
    def every_page_opens_and_all_counts_agree(self):
        pages = {path: html.unescape(self.app.page(path)) for path in PAGES}
        on_trace = re.findall(
            r"<td>([^<]+)</td> <td><progress.*?<td>(\d+) of (\d+)", pages["/trace"]
        )
        for unit, n_done, goal in on_trace:
            assert f" {unit} {n_done}" in pages["/decide"].partition("Counted so far")[2]
            assert f"<li>{unit}: {goal} of its" in pages["/plan"] and int(n_done) <= int(goal)
        rows = csv.DictReader(io.StringIO(self.app.http.get("/tracings.csv").text))
        n_exported = len({row["image"] for row in rows})
        offered = re.search(r"Download the tracings of (\d+)", pages["/trace"])
        withheld = re.search(r"The points of (\d+) films? stay hidden", pages["/trace"])
        assert n_exported == (int(offered[1]) if offered else 0)
        n_withheld = int(withheld[1]) if withheld else 0
        assert n_exported + n_withheld == sum(int(n_done) for _, n_done, _ in on_trace)

    @invariant()
    def each_product_can_be_removed_and_each_signature_and_alarm_is_in_view(self):
        on_product = self.app.page("/product")
        on_decide = self.app.page("/decide")
        for product in self.app.project.products.all():
            assert f'"/product/{product.id}/remove"' in on_product
        for test, product in self.signed:
            assert test != self.test or f"Signed: {product}</h2>" in on_decide
        assert on_decide.count("Open alarm") == len(self.app.alarms)

    @invariant()
    def no_bad_or_doubled_film_counts(self):
        sampled = [film for sample in self.state.samples for film in sample.films]
        assert "cut.dcm" not in [film.path for film in sampled]
        heads = [head_in(film) for film in sampled]
        assert len(heads) == len(set(heads))

    @invariant()
    def a_film_that_was_seen_is_never_blind_again(self):
        for film in self.state.films:
            if head_in(film) in self.seen - {None}:
                assert film.seen
                locked = {
                    (turn, str(tracing.points))
                    for (number, turn), tracing in self.state.tracings.items()
                    if number == film.id and tracing.locked_at
                    if turn.tracer not in self.state.blindness.latecomers
                }
                known = self.blind_before.setdefault((self.test, film.id), locked)
                assert {turn for turn, _ in locked} <= {turn for turn, _ in known}
                assert locked <= known or film.exclusion


def run(number, n_examples, n_steps):
    options = settings(
        max_examples=n_examples,
        stateful_step_count=n_steps,
        deadline=None,
        database=None,
        phases=["generate"],
        suppress_health_check=list(HealthCheck),
    )
    with mock.patch("secrets.randbelow", return_value=number):  # It draws each test's order.
        run_state_machine_as_test(seed(number)(Clinic), settings=options)


@pytest.mark.lengthy
def test_a_few_random_sessions():
    run(0, n_examples=3, n_steps=20)


@pytest.mark.slow
@pytest.mark.parametrize("number", range(5, 9))
def test_many_random_sessions(number):
    run(number, n_examples=10, n_steps=50)
