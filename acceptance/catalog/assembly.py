"""From a folder and tracings to the catalog. Each step returns new values."""

import hashlib
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from acceptance.answers import ANSWERS_FOR_A_DEVICE, check_devices
from acceptance.catalog.catalog import Catalog
from acceptance.catalog.copies import films_of_copies
from acceptance.catalog.decoder import Progress
from acceptance.catalog.devices import Device, assign_devices, device_tags
from acceptance.catalog.film import Decoding, Film, by_device
from acceptance.catalog.film_details import (
    GIVE_SCALE,
    describe,
    other_view,
    why_no_file,
    why_no_scale,
)
from acceptance.catalog.film_scales import (
    questions_on_scales,
    with_hand_rulers,
    with_heads,
    with_scales,
)
from acceptance.catalog.head_checks import with_poses_confirmed, with_traced_sizes
from acceptance.catalog.heads import HeadFinder, Viewer
from acceptance.catalog.names import NameIndex
from acceptance.catalog.pairing_questions import pairing_questions, what_names_are
from acceptance.catalog.pairs import Paired, Stated, Tracings, pair, pair_files
from acceptance.catalog.patients import share_anonymous_id, with_patients
from acceptance.catalog.subgroups import without_rare_levels
from acceptance.catalog.traced_pixels import with_pixels_read
from acceptance.catalog.traced_points import with_sessions, with_tracings
from acceptance.images.folder import Folder, scan
from acceptance.scale.by_hand import Ruler
from acceptance.scale.device_ruler import DeviceRuler
from acceptance.scale.pitch import Pitch
from acceptance.spec import RunSpec
from acceptance.tables.records import Tracing, TracingFile
from models.common.errors import InputError
from models.common.messages import Message, Setting, as_message, film_name
from models.common.text import some
from models.landmarks import LandmarkSet

Films = dict[str, Film]
"""By key."""
HandRulers = list[tuple[Ruler, Film]]


def _no_film(films: list[Film]) -> Sequence[Film]:
    return ()


@dataclass(frozen=True, kw_only=True)
class Purpose:
    """What a catalog is wanted for, which decides how much work is done on its films."""

    needs_scale: bool = True
    """A traced film with no scale is unscored. Where only angles are wanted, it is still of use."""
    apply_exif: bool = False
    """No points come with the films, so one with an EXIF rotation is read as a viewer shows it."""
    search: Callable[[list[Film]], Sequence[Film]] = _no_film
    """Of one device's untraced films, chooses those in which to look for the ruler too."""
    viewers: Sequence[Viewer] = ()
    """The products that are models. They are shown each film while it is decoded."""
    most_heads: int = 0
    """The bundled model will be asked about every traced film of a device with up to so many."""
    pitch: Pitch | None = None
    """That of the ruler, where the films are of one device whose pitch is known."""
    has_every_device: bool = True
    """False if the answers are also for other films, and so may name a device that is not here."""
    keeps_rare_levels: bool = False
    """No report will print the films' subgroups, so even one of a single patient is kept."""


@dataclass(frozen=True, kw_only=True)
class Tables:
    """What has been read of a run's tracings and of the products' files."""

    gt: Sequence[TracingFile] = ()
    exported: Sequence[TracingFile] = ()
    """The products' files. They are read here only for the columns that describe the films."""
    disputed: Sequence[TracingFile] = ()
    """Tracings of disputed films, which stay out of the sample."""
    copies: Mapping[str, str] = field(default_factory=dict)
    """By the name of each renamed copy, the film that it was made from."""
    details: Mapping[str, Stated] = field(default_factory=dict)
    """By the films' paths, what the app knows of each, in place of the tables' columns."""


def build_catalog(
    spec: RunSpec,
    tables: Tables | None = None,
    purpose: Purpose | None = None,
    finder: HeadFinder | None = None,
    progress: Progress | None = None,
) -> Catalog:
    """Pair the films with their tracings, and settle each one's device, scale, pose and patient.

    The traced films are decoded only once every fault that would stop the run has been raised.

    Args:
        spec: Names the folder of films, and says how to read them and the tracings.
        tables: The tracings and the products' files. With none, every film is untraced.
        purpose: What the catalog is wanted for.
        finder: The bundled model, if the caller goes on to use the heads that it finds.
        progress: Told of each film that is decoded.

    Raises:
        InputError: The folder, the tracings or a setting cannot be used.
    """
    tables = tables or Tables()
    purpose = purpose or Purpose()
    finder = finder or HeadFinder(progress)

    # Which films there are, and what the headers and the tables say of each.
    folder = scan(spec.images, device_tags(spec.device_keywords)) if spec.images else Folder()
    copies = dict(tables.copies)
    copies |= films_of_copies([*tables.gt, *tables.exported], folder.headers, copies, progress)
    given_folder = folder if spec.images else None
    pairing = pair_files(tables.gt, tables.exported, given_folder, copies, what_names_are(spec))
    stated = tables.details or pairing.details(folder, spec.spacing_xy_mm)
    films, passed_over = _described(spec, purpose, folder, pairing.traced, stated)
    devices = _devices(spec, films, pairing.traced, stated)
    films = {key: _of_device(film, devices.get(key), spec) for key, film in films.items()}
    if purpose.has_every_device:
        check_answered_devices(spec, {device.name for device in devices.values()})

    # Their tracings.
    landmarks = LandmarkSet(name for file in pairing.files for name in file.landmarks)
    traced = []
    for key, rows in pairing.traced.items():
        film = _in_the_sample(spec, purpose, folder, films[key], rows)
        traced.append(with_sessions(film, rows, spec.gt_frame, landmarks))
    untraced = [film for key, film in films.items() if key not in pairing.traced]
    untraced = _with_likely_device(untraced, traced, spec)
    rulers = [(ruler, _film_of(ruler, pairing.index, films)) for ruler in spec.rulers]

    is_tested = _is_tested(spec.leave_out, devices.values())
    left_out = tuple(film for film in (*traced, *untraced) if not is_tested(film))
    traced = list(filter(is_tested, traced))
    untraced = list(filter(is_tested, untraced))
    rulers = [(ruler, film) for ruler, film in rulers if is_tested(film)]

    # Their pixels, and from those their scales.
    traced = with_poses_confirmed(traced, finder)
    traced = with_pixels_read(traced, purpose.viewers, finder, purpose.most_heads, progress)
    answered = untraced
    if tables.exported and not purpose.viewers:
        answered = [film for film in untraced if film.key in pairing.exported]
    to_search = [film for group in by_device(answered).values() for film in purpose.search(group)]
    # A ruler that was measured by hand needs a size to check, which only the ticks may give.
    to_search += [film for _, film in rulers if not film.in_sample and not film.scale]
    settled, device_rulers = _with_scales(spec, purpose, [*traced, *untraced], to_search, finder)
    settled = _checked_by_hand(settled, rulers)
    traced = with_traced_sizes([film for film in settled if film.in_sample], finder)
    others = {film.key: film for film in settled if not film.in_sample}

    for file in tables.disputed:
        others |= _with_later_tracings(spec, others, pair(file, pairing.index), landmarks)
    has_patient_column = any(said.patient for said in stated.values())
    one_patient_id = not has_patient_column and share_anonymous_id(traced)
    with_their_patients = with_patients(traced, pairing.exported, ignore_ids=one_patient_id)
    if not purpose.keeps_rare_levels:
        with_their_patients = without_rare_levels(with_their_patients)
    on_pairing = []
    for points_file in pairing.files:
        on_pairing += pairing_questions(points_file, traced, spec, is_reference=True)
    return Catalog(
        spec=spec,
        files=tuple(pairing.files),
        landmarks=landmarks,
        films=with_their_patients,
        untraced=tuple(others.values()),
        passed_over=passed_over,
        left_out=left_out,
        strays=tuple(name for name in folder.strays if name not in pairing.traced),
        index=pairing.index,
        rulers=tuple(rulers),
        device_rulers=device_rulers,
        questions=(*on_pairing, *questions_on_scales(device_rulers, len(set(devices.values())))),
        one_patient_id=one_patient_id,
    )


def check_answered_devices(spec: RunSpec, devices: Collection[str]) -> None:
    """Raise an `InputError` if one of the run's answers is for none of these devices."""
    for setting in ANSWERS_FOR_A_DEVICE:
        check_devices(setting, getattr(spec, setting), devices)


def _described(
    spec: RunSpec, purpose: Purpose, folder: Folder, traced: Tracings, stated: Mapping[str, Stated]
) -> tuple[Films, tuple[Film, ...]]:
    """The cephalograms, and the untraced files that are damaged or show another view."""
    decoding = Decoding(spec.ignore_window, purpose.apply_exif, spec.reads_rulers)
    films = {}
    passed_over = []
    keys = dict.fromkeys([*traced, *folder.headers, *folder.unreadable, *stated])
    for number, key in enumerate(keys, 1):
        name = traced[key][0].image if key in traced else key
        label = film_name(f"image-{number:04}" if spec.anonymize else name)
        header = folder.headers.get(key)
        film = describe(key, label, header, stated.get(key, Stated()), decoding, spec.spacing_xy_mm)
        reason = folder.unreadable.get(key)
        if not reason and not spec.any_view:
            reason = other_view(header, traced=False)
        if reason and key not in traced:
            passed_over.append(replace(film, unscored=as_message(reason)))
        else:
            films[key] = film
    return films, tuple(passed_over)


def _devices(
    spec: RunSpec, films: Films, traced: Tracings, stated: Mapping[str, Stated]
) -> dict[str, Device]:
    """The device of each film, but for lost files and for plain pictures beside traced ones."""
    names = {key: said.device for key, said in stated.items() if said.device and key in films}

    # A `device` column may rename a device, whose untraced films must not pass for another's.
    name_by_tags = {}
    for key in traced:
        header = films[key].header
        if header:
            name_by_tags[tuple(header.device_tags.values())] = names.get(key)
    for key, film in films.items():
        if key not in traced and film.header and film.header.is_dicom:
            name = name_by_tags.get(tuple(film.header.device_tags.values()))
            if name:
                names.setdefault(key, name)

    def is_knowable(film: Film) -> bool:
        if film.key in names or not traced:
            return True
        if film.key in traced:
            return film.header is not None or not spec.images
        return film.header is not None and film.header.is_dicom

    headers = {key: film.header for key, film in films.items() if is_knowable(film)}
    return assign_devices(headers, names, by_chosen_tags=bool(spec.device_keywords))


def _of_device(film: Film, device: Device | None, spec: RunSpec) -> Film:
    name = device.name if device else None
    return replace(
        film,
        device=device,
        stated_aspect=spec.pixel_aspect_of(name),
        is_aspect_rough=spec.is_aspect_rough_on(name),
    )


def _in_the_sample(
    spec: RunSpec, purpose: Purpose, folder: Folder, film: Film, tracings: Sequence[Tracing]
) -> Film:
    """A traced film, which needs its file where there is a folder, and usually a pixel size."""
    unscored = film.unscored
    if spec.images and not film.header:
        unscored = why_no_file(film.key, folder)
    if not unscored and not spec.any_view:
        unscored = other_view(film.header, traced=True)
    # Millimetres cannot be put on a film until it has a scale, and so cannot lead to its ruler.
    is_in_mm = any((tracing.frame or spec.gt_frame).in_mm for tracing in tracings)
    may_yet_get_a_scale = film.header and spec.reads_rulers and not is_in_mm
    if purpose.needs_scale and not (unscored or film.scale or may_yet_get_a_scale):
        unscored = why_no_scale(film)
    sizes = [film.size_wh, *(tracing.size_wh for tracing in tracings)]
    size_wh = next(filter(None, sizes), None)
    return replace(film, size_wh=size_wh, unscored=unscored, in_sample=True)


def _with_likely_device(
    untraced: Sequence[Film], traced: Sequence[Film], spec: RunSpec
) -> list[Film]:
    """A plain picture has no tags, so it goes with the traced ones if those are of one device."""
    pictures = [film for film in traced if film.header and not film.header.is_dicom]
    devices = {film.device for film in pictures if film.usable}
    only = devices.pop() if len(devices) == 1 else None
    return [film if film.device else _of_device(film, only, spec) for film in untraced]


def coded_name(key: str) -> str:
    """What stands for a film's name in the rulers of an anonymised test.toml."""
    return f"sha256-{hashlib.sha256(ascii(key).encode()).hexdigest()[:16]}"


def _film_of(ruler: Ruler, index: NameIndex, films: Films) -> Film:
    """The film on which a ruler was measured by hand."""
    keys = index.find(ruler.image).names
    if not keys:
        keys = [key for key in films if coded_name(key) == ruler.image]
    film = films.get(keys[0]) if len(keys) == 1 else None
    if not film or not film.device:
        remedy = "Give its path below the folder of films."
        raise InputError(ruler.as_setting(), "does not name one cephalogram", remedy)
    if film.size_wh:
        width, height = film.size_wh
        for x, y in (ruler.start_px, ruler.end_px):
            if not (-1 <= x <= width and -1 <= y <= height):
                remedy = "Give stored pixels."
                raise InputError(ruler.as_setting(), "has a point outside the film", remedy)
    return film


def _is_tested(left_out: Sequence[str], devices: Collection[Device]) -> Callable[[Film], bool]:
    """Make the test of whether a film's device is not among those that the user leaves out."""
    unwanted = {name.casefold() for name in left_out}
    known = {device.name.casefold(): device.name for device in devices}
    if unwanted and not unwanted < known.keys():
        remedy = f"Name some, but not all, of these units: {some(list(known.values()), 10)}."
        raise InputError(Setting("leave_out"), "does not fit the units", remedy)
    return lambda film: (film.device_name or "").casefold() not in unwanted


def _with_scales(
    spec: RunSpec,
    purpose: Purpose,
    films: Sequence[Film],
    to_search: Sequence[Film],
    finder: HeadFinder,
) -> tuple[list[Film], dict[Device | None, DeviceRuler]]:
    """Settle the scales. The bundled model finds the heads that no tracing gives."""
    without_heads = [film for film in films if film.in_sample and film.head_px is None]
    wanted = [film for film in (*without_heads, *to_search) if film.usable and film.header]
    # With no runtime for the bundled model, the tags stand, unchecked.
    if spec.reads_rulers and wanted and finder.is_available:
        films = with_heads(films, finder.find(wanted, also_for=purpose.viewers))
    settled, device_rulers = with_scales(films, purpose.pitch, spec)
    if purpose.needs_scale:
        settled = [_unscored_without_scale(film) for film in settled]
    if spec.anonymize:
        for ruler in device_rulers.values():
            ruler.picture = None
    return settled, device_rulers


def _unscored_without_scale(film: Film) -> Film:
    if film.in_sample and not film.scale and not film.unscored:
        return replace(film, unscored=why_no_scale(film))
    return film


def _checked_by_hand(films: Sequence[Film], rulers: HandRulers) -> list[Film]:
    by_key = {film.key: film for film in films}
    measured = [(ruler, by_key[film.key]) for ruler, film in rulers]
    for ruler, film in measured:
        if not film.scale:
            cause = Message("names a film with no pixel size")
            raise InputError(ruler.as_setting(), cause, GIVE_SCALE)
    return [with_hand_rulers(film, measured) for film in films]


def _with_later_tracings(
    spec: RunSpec, untraced: Films, paired: Paired, landmarks: LandmarkSet
) -> Films:
    """The disputed films with their tracings. They stay untraced, as far as the sample goes."""
    disputed = {}
    for key, rows in paired.by_image.items():
        film = untraced.get(key)
        if film and film.scale and not film.traced.tracers:
            traced = with_tracings(film, rows, spec.gt_frame, landmarks).traced
            disputed[key] = replace(film, traced=traced)
    return disputed
