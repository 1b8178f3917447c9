"""The products of a project, and every change to one. A change is tried before it is stored."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from acceptance import migrations
from acceptance.analyses.definitions import measures_of, standard_analyses
from acceptance.app.facts import Disputed
from acceptance.app.product_files import ProductFile, read_points_file, read_values_file
from acceptance.app.product_reading import as_meanings, meanings_in, reading_of
from acceptance.app.results import decision_of, disputed_in, results_of
from acceptance.app.storage.product_table import ProductKind, StoredProduct
from acceptance.app.storage.project import Project
from acceptance.app.uploads import joined_uploads
from acceptance.tables.landmark_names import Meanings, against_their_names
from models.common.errors import CephError
from models.common.messages import Message, Private, Setting
from models.landmarks import ALL_LANDMARKS, spoken_name
from models.model import load_model

LANDMARK_CHOICES = {name: spoken_name(name) for name in ALL_LANDMARKS}


class ChosenNames(BaseModel):
    """A form on which each of a file's own `names` is given its meaning."""

    names: list[str] = []
    meanings: list[str] = []

    def by_name(self) -> dict[str, str]:
        """Each name's meaning, which is "" for one that is not used."""
        if len(self.names) != len(self.meanings):
            raise CephError("Choose one meaning for each name.")
        return dict(zip(self.names, self.meanings, strict=True))


# What is stored


def file_of(project: Project, product: StoredProduct) -> ProductFile | None:
    """The product's results as they are now read; None if it has no file of those.

    Raises:
        CephError: The file cannot be read.
    """
    column = reading_of(project, product).column
    return _read(project, product, meanings_in(project, product), column)


def _read(
    project: Project, product: StoredProduct, meanings: Meanings, column: str | None
) -> ProductFile | None:
    if product.kind == "points":
        return read_points_file(project, project.folder / str(product.file), meanings)
    if product.kind == "measurements":
        return read_values_file(project, project.folder / str(product.file), meanings, column)
    return None


def require_ready(project: Project, product: StoredProduct) -> None:
    """Raise an error unless the product can be judged on the films that have been traced."""
    name = Private(product.name)
    if product.kind == "typed" and not project.products.typed(product.id):
        problem = Message("No value has been typed in for {product}.", product=name)
        raise CephError(problem.about("measurements"))
    file = file_of(project, product)
    if file is None:
        return
    if file.columns:
        raise CephError(
            Message(
                "The files of {product} have several columns. Make {choice}.",
                product=name,
                choice=Setting("value_column"),
            )
        )
    if file.is_suggested:
        setting = "landmark_names" if product.kind == "points" else "measurement_names"
        raise CephError(
            Message(
                "The names that {product} uses are not known. Check and save {matching}.",
                product=name,
                matching=Setting(setting),
            )
        )
    file.check_frame(reading_of(project, product))
    counted = project.state.counted
    if counted and not any(film.path in file.by_film for film in counted):
        problem = Message(
            "The file of {product} names none of the traced films. Replace it, or add to it.",
            product=name,
        )
        raise CephError(problem.about("predictions"))


# Adding, replacing and removing


def add_product(
    project: Project,
    name: str,
    kind: ProductKind,
    file: Path | None = None,
    card: Path | None = None,
) -> None:
    """Add a product. Its file is read first, so that one of no use is refused at once.

    Args:
        project: The test.
        name: The product's name and version.
        kind: What the clinic has of it.
        file: The uploaded model, or the file or folder of its results.
        card: The uploaded card of a model that holds none.

    Raises:
        CephError: Its file is missing or cannot be used, or the name is taken.
    """
    if kind in ("model", "points", "measurements") and not file:
        raise CephError("Choose its file.")
    _try(project, StoredProduct(0, name, kind, _below(project, file), _below(project, card)), {})
    product = project.products.add(name, kind, _below(project, file), _below(project, card))
    project.set(f"reading {product.id}", {})
    project.set(f"names {product.id}", {})


def change_file(project: Project, product: StoredProduct, file: Path, *, is_added: bool) -> None:
    """Replace the product's file, or add to it. Earlier results keep the files that they read.

    Raises:
        CephError: The product has no such file, or the new one cannot be used.
    """
    if product.file is None or (is_added and product.kind == "model"):
        raise CephError("This product has no file to change in that way. Reload the page.")
    column = None
    names = migrations.products_names(project.get, product.id, product.kind)
    if is_added:
        file = joined_uploads(project, project.folder / product.file, file)
        column = reading_of(project, product).column
    else:  # The new file may have put right the names that were exchanged.
        exchanged = against_their_names(names)
        names = {name: meaning for name, meaning in names.items() if name not in exchanged}
    changed = product._replace(file=_below(project, file))
    _try(project, changed, as_meanings(names), column)
    project.set(f"names {product.id}", names)
    project.products.set_file(product.id, changed.file)
    store_reading(project, product, {"column": column})


def _try(
    project: Project, product: StoredProduct, meanings: Meanings, column: str | None = None
) -> None:
    if product.kind == "model":
        card = project.folder / product.card if product.card else None
        load_model(project.folder / str(product.file), card)
    _read(project, product, meanings, column)


def _below(project: Project, path: Path | None) -> str | None:
    return path.relative_to(project.folder).as_posix() if path else None


def remove_product(project: Project, number: int) -> None:
    """Remove the product with that ID, and with it the disputes that only it had."""
    project.products.remove(number)
    decision = decision_of(project)
    if decision is None:
        return
    results = results_of(project, decision)
    remaining = [results[one.name] for one in project.products.all() if one.name in results]
    project.add(Disputed(films=disputed_in(project.state, remaining), ends_others=True))


# How its files are read


def change_reading(project: Project, product: StoredProduct, changes: Mapping[str, Any]) -> None:
    """Store new values for some fields of the product's `FileReading`.

    Raises:
        CephError: Its file could not be read in that way. Nothing is stored then.
    """
    reading = reading_of(project, product).model_copy(update=changes)
    reading.frame()  # It raises an error if the parts of the frame do not go together.
    file = _read(project, product, meanings_in(project, product), reading.column)
    if file:
        file.check_frame(reading)
    store_reading(project, product, changes)


def store_reading(project: Project, product: StoredProduct, changes: Mapping[str, Any]) -> None:
    """As `change_reading`, for a change that cannot make the file unreadable."""
    project.set(f"reading {product.id}", {**reading_of(project, product).model_dump(), **changes})


def save_matching(project: Project, product: StoredProduct, names: Mapping[str, str]) -> None:
    """Store what the product's own names mean. No other product is touched.

    Raises:
        CephError: Its file could not be read with this matching. Nothing is stored then.
    """
    check_matching(names, of_points=product.kind == "points")
    earlier = meanings_in(project, product)
    chosen = as_meanings(names)
    _read(project, product, {**earlier, **chosen}, reading_of(project, product).column)
    project.set(f"names {product.id}", {**earlier, **names})


def check_matching(names: Mapping[str, str], *, of_points: bool) -> None:
    """Raise an error for a meaning that is not known, or a landmark that is chosen twice."""
    chosen = [meaning for meaning in names.values() if meaning]
    allowed = ALL_LANDMARKS if of_points else measures_of(standard_analyses())
    if any(meaning not in allowed for meaning in chosen):
        raise CephError("Choose from the list. Reload the page.")
    if of_points and len(set(chosen)) < len(chosen):
        raise CephError("Choose each landmark for one name at most.")


def forget_matching(project: Project, product: StoredProduct) -> None:
    """Go back to how the product's file was read when it was added."""
    project.set(f"names {product.id}", {})
    store_reading(project, product, {"column": None})
