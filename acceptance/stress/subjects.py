"""Films as the stress test works on them: upright, facing right, and all of about one size."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from acceptance.catalog.decoder import Made, Progress, decode_films
from acceptance.catalog.film import Film
from acceptance.catalog.heads import HeadFinder
from acceptance.images.worker import Decoded
from acceptance.scale.head_size import POSSIBLE_ON_A_FILM_MM, USUAL_SELLA_NASION_MM, sella_nasion_mm
from models.architectures import ARCHITECTURES, CLOSE_UP_NAME
from models.card import InputSpec
from models.common.arrays import Floats, Grey, finite_mean
from models.common.errors import InputError
from models.geometry import Affine
from models.landmarks import LANDMARKS
from models.model import Model
from models.network_input import Prepared, prepare

_LEAST_SIDE_PX = 1024
"""About 0.25 mm a pixel. One size for every model makes their figures comparable."""


@dataclass(frozen=True)
class Copy:
    """A changed picture, and the 3 x 3 matrix that takes a film's (x, y, 1) into it."""

    grey: Grey
    from_film: Floats

    @classmethod
    def in_place(cls, grey: Grey) -> "Copy":
        """A copy in which everything lies where it does in the film."""
        return cls(grey, np.eye(3))

    @classmethod
    def moved(cls, grey: Grey, from_film: Affine) -> "Copy":
        """A copy that was shifted, resized or mirrored by a map that exchanges no axes."""
        scale_x, scale_y = from_film.scale_xy
        right, down = from_film.offset_xy
        return cls(grey, np.array([[scale_x, 0, right], [0, scale_y, down], [0, 0, 1]]))

    def to_copy(self, points_px: Floats) -> Floats:
        """Move points (..., 2) from the film's pixels to the copy's."""
        return _transformed(points_px, self.from_film)

    def points_by(self, model: Model) -> Floats:
        """The model's 19 points on the copy, moved back into the film's pixels."""
        found = model.predict(prepare(self.grey, model.card.input))
        return _transformed(found.points_px, np.linalg.inv(self.from_film))


def _transformed(points_px: Floats, matrix: Floats) -> Floats:
    linear_part = matrix[:2, :2]
    shift = matrix[:2, 2]
    return np.asarray(points_px @ linear_part.T + shift)


@dataclass(frozen=True)
class Subject:
    """One film with square pixels. Its points are the 19, in those pixels."""

    film: Film
    grey: Grey
    head_px: Floats
    """Where the head is: by its tracing if that is whole, or else by the bundled model."""
    traced_px: Floats | None
    mm_per_px: float
    """By the film's scale. With no possible scale, it is what gives a head of the usual size."""

    @property
    def size_wh(self) -> Floats:
        """The picture's width and height in pixels."""
        height, width = self.grey.shape
        return np.array([width, height], float)

    @property
    def unchanged(self) -> Copy:
        """The film itself, as a copy."""
        return Copy.in_place(self.grey)

    def error_mm(self, found_px: Floats) -> float:
        """The points' mean distance from the tracing or, with none, from the bundled model's."""
        truth_px = self.head_px if self.traced_px is None else self.traced_px
        distances_px = np.linalg.norm(found_px - truth_px, axis=-1)
        return finite_mean(distances_px) * self.mm_per_px


@dataclass(frozen=True)
class Bench:
    """A model under stress, with what is needed to put films before it."""

    model: Model
    finder: HeadFinder | None
    """Finds the heads that no whole tracing gives. With none, such films are left out."""

    def each(
        self,
        films: Sequence[Film],
        use: Callable[[Subject], Made],
        progress: Progress | None = None,
    ) -> Iterator[Made]:
        """Hand each film to `use`, a few at a time.

        Args:
            films: Films that have a file.
            use: Makes what is to be kept of a film. It is called on several threads.
            progress: Told of each film that is done.

        Yields:
            What `use` made of each film, but for those that cannot be read or show no head.
        """
        heads_px = self._heads_px(films)

        def work(film: Film, decoded: Decoded) -> Made:
            return use(_subject(film, decoded.prepared[0], heads_px[film]))

        for _, outcome in decode_films(list(heads_px), (self._canvas(),), work, progress):
            if not isinstance(outcome, InputError):
                yield outcome

    def subjects(self, films: Sequence[Film]) -> list[Subject]:
        """The films that `each` would use, all in memory."""
        return list(self.each(films, lambda subject: subject))

    def _canvas(self) -> InputSpec:
        """A square letterbox that is no smaller than the model's input."""
        model_input = self.model.card.input
        side = max(_LEAST_SIDE_PX, model_input.width, model_input.height)
        bundled_input = ARCHITECTURES[CLOSE_UP_NAME].input
        return bundled_input.model_copy(update={"width": side, "height": side})

    def _heads_px(self, films: Sequence[Film]) -> dict[Film, Floats]:
        """Each film, in the pose of its head, with that head's points in stored pixels."""
        heads_px = {}
        for film in films:
            traced_px = _tracing_px(film)
            if traced_px is not None and np.isfinite(traced_px).all():
                heads_px[film] = traced_px
        if self.finder is None:
            return heads_px
        others = [film for film in films if film not in heads_px]
        for film, head in self.finder.find(others).items():
            if head.prediction.looks_lateral:
                posed = replace(film, pose=head.pose)
                heads_px[posed] = head.place_px[: len(LANDMARKS)]
        return heads_px


def _tracing_px(film: Film) -> Floats | None:
    if not film.traced.tracers:
        return None
    return film.traced.mean_px[: len(LANDMARKS)]


def _subject(film: Film, letterboxed: Prepared, stored_head_px: Floats) -> Subject:
    """Cut the film out of its letterbox, and move its points along with it."""
    assert film.size_wh, "a film that was decoded has a size"
    edges = np.rint(letterboxed.to_network.edges(film.size_wh)).astype(int)
    (left, top), (right, bottom) = edges
    grey = np.ascontiguousarray(letterboxed.grey[top:bottom, left:right])

    def moved(stored_px: Floats) -> Floats:
        return np.asarray(letterboxed.to_network.apply(stored_px) - (left, top))

    head_px = moved(stored_head_px)
    stored_tracing_px = _tracing_px(film)
    traced_px = None if stored_tracing_px is None else moved(stored_tracing_px)
    head_size_px = float(sella_nasion_mm(head_px, np.ones(2)))
    mm_per_px = _head_size_mm(film, stored_head_px) / head_size_px
    return Subject(film, grey, head_px, traced_px, mm_per_px)


def _head_size_mm(film: Film, stored_head_px: Floats) -> float:
    """Sella-Nasion by the film's scale. With no scale or an impossible one, the usual length."""
    if film.scale is None:
        return USUAL_SELLA_NASION_MM
    length_mm = float(sella_nasion_mm(stored_head_px, film.spacing_xy_mm))
    shortest_mm, longest_mm = POSSIBLE_ON_A_FILM_MM
    if shortest_mm <= length_mm <= longest_mm:
        return length_mm
    return USUAL_SELLA_NASION_MM
