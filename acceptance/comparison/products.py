"""Which of two products is the more accurate, on the same films."""

from collections.abc import Mapping, Sequence
from itertools import combinations

from acceptance.comparison.pairs import change_in_mre, same_films
from acceptance.result import Difference, Result


def by_product_name(results: Sequence[Result]) -> dict[str, Result]:
    """The results under their products' names. Products that share a name are numbered."""
    names = [result.record.product or result.record.subject.name for result in results]
    return {
        f"{name} ({number})" if names.count(name) > 1 else name: result
        for number, (name, result) in enumerate(zip(names, results, strict=True), 1)
    }


def between_products(results: Mapping[str, Result], seed: int) -> list[Difference]:
    """The paired difference of MRE for each two products, by unit and overall."""
    differences = []
    for (first, a), (second, b) in combinations(results.items(), 2):
        # Errors at the pixel sizes that two products claim are not in the same millimetres.
        shared = [
            (one, other)
            for one, other in same_films(a.images, b.images)
            if one.spacing_xy_mm == other.spacing_xy_mm
        ]
        sound = {unit.name for unit in a.devices if not unit.calibration.suspect}
        for device in (*(device.name for device in a.devices), None):
            pairs = [pair for pair in shared if pair[0].device in ({device} if device else sound)]
            mean, interval = change_in_mre(pairs, seed)
            decided = interval and (interval[0] > 0 or interval[1] < 0)
            differences.append(
                Difference(
                    device=device,
                    first=first,
                    second=second,
                    n_images=len(pairs),
                    difference_mm=mean,
                    ci_mm=interval,
                    better=(first if mean > 0 else second) if decided else None,
                )
            )
    return differences
