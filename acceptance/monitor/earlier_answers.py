"""What the product has answered before, by which a changed answer is noticed."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date

import numpy as np

from acceptance.catalog.film import Film
from acceptance.catalog.shape import Pose
from acceptance.monitor.history import MOVED_WITH_NO_SCALE, ChangedAnswer, Entry
from acceptance.result import Result
from acceptance.scale.scales import accepted_scale
from acceptance.signals import Observation
from models.common.values import Pair
from models.landmarks import LANDMARKS

Points = Mapping[str, Pair]
"""By landmark, in stored pixels."""

_SAME_ANSWER_MM = 0.2
_NOMINAL_PIXEL_MM = (0.1, 0.1)
"""Only for judging whether a point has moved on a film with no scale. It gives no length."""


def observed_at_acceptance(accepted: Result) -> list[Observation]:
    """List the films that the accepted result holds signals of, on all its devices."""
    return [film for device in accepted.devices if device.signals for film in device.signals.films]


class EarlierAnswers:
    """The product's last known points on each film, and the pose and scale that the film had.

    Args:
        accepted: The result of the acceptance test.
        entries: The films of the history.
        changes: The answers that have changed since, acknowledged or not.
    """

    def __init__(
        self, accepted: Result, entries: Sequence[Entry], changes: Sequence[ChangedAnswer]
    ) -> None:
        # Both are by the pixels' digest. Each source below overrules those before it.
        self._points: dict[str | None, Points] = {}
        self._seen: dict[str | None, Observation] = {}
        for image in accepted.images:
            pose = (image.quarter_turns, image.faces_left)
            self._seen[image.digest] = Observation(pose=pose, spacing_xy_mm=image.spacing_xy_mm)
            points = {
                name: point.predicted_px
                for name, point in image.points().items()
                if point.predicted_px
            }
            if points:
                self._points[image.digest] = points
        for seen in (*(entry.seen for entry in entries), *observed_at_acceptance(accepted)):
            self._seen[seen.digest] = seen
            if seen.points_px is not None:
                self._points[seen.digest] = seen.points_px
        for change in changes:
            self._points[change.digest] = change.points_px

    def points_on(self, digest: str | None) -> Points | None:
        """The product's latest points on a film, if it has given any."""
        return self._points.get(digest)

    def spacing_of(self, digest: str | None) -> Pair | None:
        """The pixel size that a film had, in mm. None if it had none, or a question is open."""
        seen = self._seen.get(digest)
        return seen.spacing_xy_mm if seen and not seen.in_doubt else None

    def as_it_was(self, film: Film, digest: str) -> Film:
        """Give a film the pose, scale and head that it had when it was first seen.

        An adaptation, or an export in millimetres, gives the same points again only with those.
        """
        seen = self._seen.get(digest)
        if seen is None:
            return film
        scale = accepted_scale(seen.spacing_xy_mm) if seen.spacing_xy_mm else film.scale
        points = self._points.get(digest)
        head_px = None
        if points:
            head_px = np.array([points.get(name, (np.nan, np.nan)) for name in LANDMARKS])
        return replace(film, pose=Pose(*seen.pose), scale=scale, head_px=head_px)

    def change(self, film: Film, digest: str, device: str, now: Points) -> ChangedAnswer | None:
        """Compare the product's points on a film with its earlier ones.

        Args:
            film: Gives the scale at which a movement is measured.
            digest: Of the film's pixels.
            device: The name of its device.
            now: The points that the product gives now.

        Returns:
            The change, if a point has moved or disappeared. A further landmark is no change, since
            an export may be asked for more of them.
        """
        before = self._points.get(digest)
        if before is None:
            return None
        seen = self._seen.get(digest)
        scale = None if seen and seen.in_doubt else film.scale
        pixel_mm = film.scale.xy_mm if film.scale else _NOMINAL_PIXEL_MM
        furthest_mm = 0.0
        for name in before.keys() & now.keys():
            x_mm, y_mm = np.subtract(now[name], before[name]) * pixel_mm
            furthest_mm = max(furthest_mm, float(np.hypot(x_mm, y_mm)))
        if furthest_mm > _SAME_ANSWER_MM:
            moved_mm = furthest_mm if scale else MOVED_WITH_NO_SCALE
            return ChangedAnswer(digest, device, now, moved_mm, date.today())
        if before.keys() - now.keys():
            return ChangedAnswer(digest, device, now, None, date.today())
        return None
