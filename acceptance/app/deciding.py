"""A look at the results: judging, adapting and signing."""

import json
import sqlite3
from dataclasses import replace
from datetime import date
from functools import lru_cache
from pathlib import Path
from typing import Any

from acceptance.app.inputs import digest_of_inputs, tracings_csv, write_inputs
from acceptance.app.plan import Plan, plan_of, samples
from acceptance.app.products import products_of
from acceptance.app.project import Project
from acceptance.cohort.decoding import Progress
from acceptance.pipeline import adapt, compare
from acceptance.report.content import report_document
from acceptance.report.document import SignOff
from acceptance.report.pdf import render_pdf
from acceptance.result import Comparison, Result, UnitResult, read_result
from models.common.errors import CephError
from models.common.files import write_text

ADAPTED_FROM, ADAPTATION = 10, "adaptation.json"
OUTDATED = "The scale, the tracings or the product have changed since this result. Judge again."
_RESULT = "comparison.json"


def decide(project: Project, progress: Progress, adapting: str | None = None) -> None:
    """Judge every product; or the one named by `adapting`, adapted from the first ten tracings."""
    plan = plan_of(project)
    if not (products := [p for p in products_of(project) if adapting in (None, p["name"])]):
        raise CephError("Add a product first.")
    number = 1 + len(project.rows("SELECT 1 FROM decisions"))
    folder = project.folder / f"look-{number}"
    digest, inputs = digest_of_inputs(project), write_inputs(project, plan, products, folder)
    if adapting:
        # From every unit in turn, so that each gives up about as many patients.
        ranked = [
            (n, film)
            for sample in samples(project, plan)
            for n, film in enumerate(sample.films[: sample.n_done])
        ]
        taught = [film for _, film in sorted(ranked, key=lambda pair: pair[0])[:ADAPTED_FROM]]
        write_text(folder / "adapted-from.csv", tracings_csv(project, taught))
        model, card, points = (
            next(iter(paths), None) for paths in (inputs.models, inputs.cards, inputs.predictions)
        )
        if not (model or points) or inputs.settings.predictions_frame == "own":
            raise CephError("Only points on the films can be adapted.")
        plain = replace(inputs.settings, ruler=(), gt_disputed=())
        learned = adapt(
            model,
            inputs.images,
            folder / "adapted-from.csv",
            predictions=points,
            model_card=card,
            progress=progress,
            settings=plain,
        )
        write_text(folder / ADAPTATION, learned.model_dump_json(indent=1))
        inputs = replace(inputs, settings=replace(inputs.settings, adaptation=folder / ADAPTATION))
    comparison = compare(
        inputs.models,
        inputs.images,
        inputs.gt,
        predictions=inputs.predictions,
        measurements=inputs.measurements,
        model_cards=inputs.cards,
        progress=progress,
        settings=inputs.settings,
    )
    progress(1, 1)
    write_text(folder / _RESULT, comparison.model_dump_json())
    devices = [device for result in comparison.results.values() for device in result.devices]
    goals = project.get("goals", {})
    for sample in samples(project, plan):
        more = max((still_to_trace(d, plan) for d in devices if d.name == sample.unit), default=0)
        goals[sample.unit] = sample.n_done + more
    disputed = {
        dispute.image for d in devices if d.second_opinion for dispute in d.second_opinion.disputed
    }
    with project.changing() as db:
        db.execute(
            "INSERT INTO decisions (id, folder, command, inputs) VALUES (?, ?, ?, ?)",
            (number, folder.name, inputs.command(), digest),
        )
        db.execute("REPLACE INTO settings VALUES ('goals', ?)", [json.dumps(goals)])
        db.executemany(
            "UPDATE films SET unblinded = 1 WHERE id = ?", [[film["id"]] for film in inputs.films]
        )
        db.executemany(
            "UPDATE films SET disputed = 1 WHERE path = ?", [[path] for path in disputed]
        )


def still_to_trace(device: UnitResult, plan: Plan) -> int:
    """Up to the next planned look, for a unit that is not decided."""
    if device.verdict != "inconclusive":
        return 0
    return next((n - device.n_patients for n in plan.looks if n > device.n_patients), 0)


def latest(project: Project, look: int | None = None) -> tuple[sqlite3.Row, Comparison] | None:
    """The last look, or the one with that number."""
    row = project.row("SELECT * FROM decisions WHERE id = coalesce(?, id) ORDER BY id DESC", look)
    return (row, _read(project.folder / row["folder"] / _RESULT)) if row else None


def is_outdated(project: Project, decision: sqlite3.Row) -> bool:
    return bool(decision["inputs"] != digest_of_inputs(project))


def signed_looks(project: Project) -> list[tuple[int, str, dict[str, Any]]]:
    """The number, the product and its signatures, from the first to the last."""
    return [
        (look, product, signed)
        for look, signatures in project.rows("SELECT id, signatures FROM decisions ORDER BY id")
        for product, signed in json.loads(signatures).items()
    ]


@lru_cache(maxsize=2)
def _read(path: Path) -> Comparison:
    comparison = read_result(path)
    assert isinstance(comparison, Comparison)
    return comparison


def result_of(
    project: Project, product: str, look: int | None = None
) -> tuple[sqlite3.Row, Result]:
    found = latest(project, look)
    if not found or product not in found[1].results:
        raise CephError("There is no such result in the latest look. Reload the page.")
    return found[0], found[1].results[product]


def sign(project: Project, look: int, product: str, choice: str, role: str, name: str) -> None:
    decision, _ = result_of(project, product)
    if decision["id"] != look or choice not in SignOff.choices or role not in SignOff.roles:
        raise CephError(
            "There has been a newer look. Reload the page, and read it before you sign."
        )
    if is_outdated(project, decision):
        raise CephError(OUTDATED)
    with project.changing() as db:
        signatures = json.loads(
            db.execute("SELECT signatures FROM decisions WHERE id = ?", [look]).fetchone()[0]
        )
        signed = signatures.setdefault(product, {"chosen": choice, "signed": {}})
        if signed["chosen"] != choice and signed["signed"].keys() - {role}:
            raise CephError("Someone has signed another decision on this result.")
        signed["chosen"], signed["signed"][role] = (
            choice,
            [name, "Signed in the app by typing the name", str(date.today())],
        )
        db.execute(
            "UPDATE decisions SET signatures = ? WHERE id = ?", (json.dumps(signatures), look)
        )


def report_pdf(project: Project, product: str, look: int | None) -> bytes:
    """A signed one is a record, and is given whatever has changed since."""
    decision, result = result_of(project, product, look)
    signed = json.loads(decision["signatures"]).get(product, {})
    if not signed and is_outdated(project, decision):
        raise CephError(OUTDATED)
    images = [
        image.model_copy(update={"path": project.images / image.image}) for image in result.images
    ]
    document = report_document(result.model_copy(update={"images": images}))
    sign_off = SignOff(**signed)
    blocks = [sign_off if isinstance(block, SignOff) else block for block in document.blocks]
    return render_pdf(replace(document, blocks=blocks))
