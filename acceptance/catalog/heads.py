"""Models' points on films, each worked out once; and finding a head that may lie any way."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

from acceptance.catalog.decoder import Progress, decode_films
from acceptance.catalog.film import Film
from acceptance.catalog.shape import Pose
from acceptance.images.pool import WORKERS
from acceptance.images.worker import Decoded, Request
from acceptance.scale.head_size import SELLA_AND_NASION
from acceptance.scale.ticks import Ticks, find_ticks
from models.card import InputSpec, ModelCard
from models.common.arrays import Floats
from models.common.errors import CephError
from models.first_stage import load_first_stage
from models.model import Model, Prediction, load_model
from models.network_input import Prepared

_WORTH_ANOTHER_POSE = 0.6
"""Above this uncertainty the head may lie another way, whatever the tags say."""
_OTHER_POSES = [Pose(*pose) for pose in product((0, 1, 3, 2), (False, True))]
"""The likeliest first."""


class Viewer:
    """A model that remembers its points, so that it never sees the same picture twice.

    It is shown each film while that is decoded anyway, which saves decoding it again.
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        self._predictions: dict[Request, Prediction] = {}

    def remembered(self, film: Film) -> Prediction | None:
        """Its points on the film in this pose, if it has been shown that."""
        return self._predictions.get(film.request())

    def view(self, film: Film, image: Prepared) -> Prediction:
        """All its points on the film, which `image` shows in the film's pose."""
        found = self.remembered(film)
        if found is None:
            found = self.model.predict(image, self.model.landmarks)
            self._predictions[film.request()] = found
        return found


def inputs_of(viewers: Sequence[Viewer]) -> tuple[InputSpec, ...]:
    """The different inputs that these viewers need."""
    return tuple(dict.fromkeys(viewer.model.card.input for viewer in viewers))


def images_for(viewers: Sequence[Viewer], decoded: Decoded) -> dict[Viewer, Prepared]:
    """Each viewer's own input, from a film that was decoded for `inputs_of(viewers)`."""
    by_input = dict(zip(inputs_of(viewers), decoded.prepared, strict=True))
    return {viewer: by_input[viewer.model.card.input] for viewer in viewers}


@dataclass(frozen=True)
class FoundHead:
    """A model's points on one film, the pose in which it found them, and the pixels' digest."""

    prediction: Prediction
    pose: Pose
    digest: str | None = None
    ticks: Ticks | None = None
    """Of the ruler ahead of it, where rulers are read."""

    @property
    def place_px(self) -> Floats:
        """The first stage's points, which are the same whether or not the close-up was run."""
        return self.prediction.without_close_up().points_px


def in_pose(image: Prepared, prepared_as: Pose, pose: Pose) -> Prepared:
    """`image` as it would be had it been prepared for `pose`."""
    if prepared_as.faces_left:
        image = image.mirrored()
    image = image.turned(pose.quarter_turns - prepared_as.quarter_turns)
    return image.mirrored() if pose.faces_left else image


def find_head(
    model: Model, image: Prepared, expected: Pose, first_look: Prediction | None = None
) -> FoundHead:
    """All the model's points. If it is unsure, the other seven poses are tried too.

    Args:
        model: The model. One that gives no confidence is never unsure.
        image: The film, prepared for the `expected` pose.
        expected: How the head is thought to lie.
        first_look: The model's points on `image`, if they are already known.
    """
    best = FoundHead(first_look or model.predict(image, model.landmarks), expected)
    height, width = image.grey.shape
    if height != width:  # A turned picture would not fit the network.
        return best
    for pose in _OTHER_POSES:
        doubt = best.prediction.uncertainty or 0
        if doubt <= _WORTH_ANOTHER_POSE:
            break
        if pose == expected:
            continue
        found = model.predict(in_pose(image, expected, pose), model.landmarks)
        if found.uncertainty and found.uncertainty < min(1, doubt):
            best = FoundHead(found, pose)
    return best


def ticks_in(
    film: Film, decoded: Decoded, points_px: Floats, pose: Pose, *, or_drawn: bool = True
) -> Ticks | None:
    """What `find_ticks` finds ahead of these 19 points, if the film was decoded at full size."""
    if decoded.grey is None:
        return None
    sella_nasion_px = points_px[SELLA_AND_NASION]
    return find_ticks(decoded.grey, sella_nasion_px, *pose, film.pixel_aspect, or_drawn=or_drawn)


class HeadFinder:
    """The bundled model. It is loaded when first needed, and looks at each film once.

    Args:
        progress: Told of each film that it has to decode.
        viewer: The bundled model, if it is already loaded, as it is when it is the product.
        close_up: Run the close-up stage too on the traced films, whose points may be the model's
            own. All other work needs no more than the first stage, which is quicker.
    """

    def __init__(
        self,
        progress: Progress | None = None,
        viewer: Viewer | None = None,
        *,
        close_up: bool = False,
    ) -> None:
        self._progress = progress
        self._given_viewer = viewer
        self._close_up = close_up
        self._heads: dict[str, FoundHead | None] = {}
        self._asked: set[str] = set()
        self._with_both_stages: set[str] = set()
        self.traced_films: dict[Hashable, Film] = {}
        """Those whose pixels have been read, so that a catalog which is built again need not."""

    @cached_property
    def viewer(self) -> Viewer:
        """The bundled model, with the points that it has placed."""
        if self._given_viewer:
            return self._given_viewer
        if self._close_up:
            return Viewer(load_model(callers=WORKERS))
        return self._first_stage

    @cached_property
    def _first_stage(self) -> Viewer:
        return Viewer(load_first_stage(WORKERS))

    def _viewer_for(self, film: Film) -> Viewer:
        """An untraced film gets the first stage alone, which takes the same input as the whole."""
        if self._given_viewer or film.traced.tracers or film.key in self._with_both_stages:
            return self.viewer
        return self._first_stage

    def was_given(self, model: Model) -> bool:
        """Whether it runs this very model, so that its heads have that model's points."""
        return self._given_viewer is not None and self._given_viewer.model is model

    @property
    def model(self) -> Model:
        """The bundled model."""
        return self.viewer.model

    @cached_property
    def is_available(self) -> bool:
        """Whether the bundled model can be run. Without onnxruntime, it cannot."""
        try:
            return self.viewer is not None
        except CephError:
            return False

    def is_related_to(self, card: ModelCard | None) -> bool:
        """Whether that model is the bundled one of any release, or was tuned from it."""
        if card is None or card.confidence is None:
            return False
        our_films = set(self.model.card.training.image_digests)
        return not our_films.isdisjoint(card.training.image_digests)

    def has_seen(self, film: Film) -> bool:
        """Whether `find` has been asked about this film."""
        return film.key in self._asked

    def seen_of(self, films: Sequence[Film]) -> list[FoundHead]:
        """The heads that `find` has given for any of these films."""
        heads = [self._heads[film.key] for film in films if self.has_seen(film)]
        return [head for head in heads if head]

    def find(self, films: Sequence[Film], also_for: Sequence[Viewer] = ()) -> dict[Film, FoundHead]:
        """The head in each film. Films that cannot be decoded are left out.

        Args:
            films: Films that have a file.
            also_for: Other models that will be asked about these films, and are shown them now.

        Raises:
            CephError: The bundled model cannot be run.
        """
        unseen = [film for film in films if film.key not in self._heads]
        if unseen:
            self._decode_and_look(unseen, also_for)
        self._asked.update(film.key for film in films)
        heads = {film: self._heads[film.key] for film in films}
        return {film: head for film, head in heads.items() if head}

    def find_closely(self, films: Sequence[Film]) -> dict[Film, FoundHead]:
        """As `find`, but untraced films get the close-up stage too, if this finder has it."""
        for film in films:
            if self._viewer_for(film) is not self.viewer:
                self._with_both_stages.add(film.key)
                self._heads.pop(film.key, None)
        return self.find(films)

    def look_at(self, film: Film, image: Prepared, decoded: Decoded) -> FoundHead:
        """Find the head in a film that is decoded anyway, and keep it for `find`."""
        viewer = self._viewer_for(film)
        head = find_head(viewer.model, image, film.pose, viewer.view(film, image))
        ticks = film.ticks
        if film.head_px is None and head.prediction.looks_lateral:
            ticks = ticks_in(film, decoded, head.place_px, head.pose)
        head = replace(head, digest=decoded.digest, ticks=ticks)
        self._heads[film.key] = head
        return head

    def _decode_and_look(self, films: Sequence[Film], others: Sequence[Viewer]) -> None:
        own = {film: self._viewer_for(film) for film in films}  # Loaded before any thread asks.
        viewers = [*dict.fromkeys(own.values()), *others]

        def look(film: Film, decoded: Decoded) -> None:
            images = images_for(viewers, decoded)
            head = self.look_at(film, images[own[film]], decoded)
            if head.pose == film.pose:
                for viewer in others:
                    viewer.view(film, images[viewer])

        needs_ticks = any(film.decoding.reads_ruler and film.head_px is None for film in films)
        specs = inputs_of(viewers)
        for film, _ in decode_films(films, specs, look, self._progress, full_size=needs_ticks):
            self._heads.setdefault(film.key, None)
