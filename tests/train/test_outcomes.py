"""Outcomes that outlive their machine, and the run with the bundled model's augmentation."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from models.architectures import ARCHITECTURES
from models.common.extras import TRAIN_MODULES
from tests.support.samples import SAMPLES, holds, stored
from tests.support.study import ONE_RUN, table
from tests.support.tables import rows_of
from train import causes, joint, matrix, study
from train.data.cache import load_samples
from train.recipes.augmented import AugmentedRecipe
from train.runs import execution
from train.runs.outcome import Outcome

PUBLISHED = Path(__file__).parents[2] / "docs/results"
STUDY = ["--out", "out", "--seeds", "0", "--arch", "cascade"]
STUDY += ["--direction", "aariz-to-isbi", "isbi-to-aariz"]


def without_torch(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "numpy" in imported and not imported & set(TRAIN_MODULES)
    return done


def test_the_small_outcomes_alone_give_the_same_tables(public_data, made_up_runs):
    assert study.main([*public_data, *STUDY]) == 0
    Path("out").rename("cluster")
    shutil.copytree("cluster/outcomes", "kept")
    for file in Path("kept").rglob("*.json"):
        assert "_px" not in file.read_text("utf-8") and public_data[1] not in file.read_text(
            "utf-8"
        )

    done = without_torch("train.study", *STUDY, "--tables-only", "kept")
    assert done.returncode == 0, done.stderr
    made = [f for f in Path("cluster/results/study").iterdir() if f.suffix in (".csv", ".png")]
    assert len(made) > 15
    for file in made:
        if not file.name.startswith("observers"):
            assert Path("out/results/study", file.name).read_bytes() == file.read_bytes()
    for name in ("table2-matrix", "table3-gd", "table4-lodo-cascade", "table5-joint"):
        assert any("the rulers" in heading for heading in table(f"study/{name}.csv")[0])
    headings = list(table("study/table2-matrix.csv")[0])
    assert headings[headings.index("MRE") + 1] == "95 % interval"


@pytest.mark.usefixtures("no_figures")
def test_runs_that_have_no_outcome_are_counted_and_shown_as_not_run(public_data, made_up_runs):
    matrix.main([*public_data, *ONE_RUN])
    flags = ["--out", "out", "--epochs", "1", "--limit", "2", "--tables-only"]
    assert study.main(flags) == 0
    rows = table("study/table3-gd.csv")
    assert [row["Model"] for row in rows if row["GD %"] != "not run"] == ["cascade"]
    assert "only 1 of the 51 runs" in rows[0]["protocol"]


@pytest.mark.usefixtures("no_figures")
def test_an_outcome_with_other_settings_is_never_taken(public_data, made_up_runs, capsys):
    matrix.main([*public_data, *ONE_RUN])
    assert matrix.main(["--out", "out", "--tables-only"]) == 2
    printed = capsys.readouterr()
    assert "Left out cascade on isbi, seed 0" in printed.out and "--epochs" in printed.err


@pytest.mark.usefixtures("no_figures")
def test_a_run_in_bfloat16_stands_in_and_is_named_until_float32_is_made(public_data, made_up_runs):
    three_seeds = [*ONE_RUN, "--seeds", "0", "1", "2"]

    def protocol():
        assert matrix.main([*three_seeds, "--tables-only"]) == 0
        return table("matrix/table2-matrix.csv")[0]["protocol"]

    matrix.main([*public_data, *three_seeds, "--bfloat16"])
    assert "bfloat16 mixed precision for cascade on isbi (seeds 0, 1 and 2)" in protocol()
    matrix.main([*public_data, *ONE_RUN, "--seeds", "0", "2"])
    assert "bfloat16 mixed precision for cascade on isbi (seed 1)" in protocol()
    matrix.main([*public_data, *three_seeds])
    assert "bfloat16" not in protocol()


@pytest.mark.usefixtures("no_figures")
def test_outcomes_that_disagree_are_refused(public_data, made_up_runs, capsys):
    matrix.main([*public_data, *ONE_RUN])
    tracings = shutil.copytree(public_data[3], Path("isbi")) / "test1_senior.csv"
    tracings.write_text(tracings.read_text("utf-8").replace("151.jpg,", "151.jpg,1"), "utf-8")
    for seed, problem in (("0", "different outcomes"), ("1", "other isbi images or tracings")):
        matrix.main([*public_data, *ONE_RUN, "--isbi", "isbi", "--seeds", seed, "--out", seed])
        assert matrix.main([*ONE_RUN, "--seeds", "0", "1", "--tables-only", "out", seed]) == 2
        assert problem in capsys.readouterr().err


@pytest.mark.parametrize("content", ["", "[]", "{}", '{"outcome_version": 3}'])
def test_a_file_that_is_no_outcome_is_named(content, capsys):
    Path("bad.json").write_text(content, "utf-8")
    assert matrix.main(["--tables-only", "bad.json"]) == 2
    assert "bad.json" in capsys.readouterr().err


@pytest.mark.usefixtures("no_figures")
def test_a_version_1_outcome_is_brought_up_to_date_without_training(
    public_data, made_up_runs, monkeypatch, capsys
):
    matrix.main([*public_data, *ONE_RUN])
    expected = table("matrix/runs.csv")
    shutil.rmtree("out/outcomes")
    (file,) = Path("out/runs").glob("*/outcome.json")
    old = Outcome.model_validate_json(file.read_text("utf-8")).model_dump(
        exclude={"run": True, "data": True, "tests": {"__all__": {"errors"}}}
    )
    file.write_text(json.dumps(old | {"outcome_version": 1}), "utf-8")
    assert matrix.main([*ONE_RUN, "--tables-only"]) == 2
    assert "version 1" in capsys.readouterr().out

    monkeypatch.delattr(execution, "_train_and_score")
    assert matrix.main([*public_data, *ONE_RUN]) == 0
    assert matrix.main([*ONE_RUN, "--tables-only", "out/outcomes"]) == 0
    assert table("matrix/runs.csv") == expected


@pytest.mark.usefixtures("no_figures")
def test_the_frozen_sample_of_version_2_opens_and_gives_tables():
    sample = SAMPLES / "outcome-2.json"
    outcome = Outcome.model_validate_json(sample.read_bytes())
    assert holds(outcome.model_dump(mode="json"), stored(sample.name))
    assert matrix.main([*ONE_RUN, "--tables-only", str(sample)]) == 0


@pytest.mark.parametrize(
    ("name", "command", "flags"),
    [
        ("study", study, "--seeds 0 1 2"),
        ("matrix-augmented", matrix, "--arch cascade --augment"),
        ("causes", causes, "--bfloat16"),
        ("causes-augmented", causes, "--arch cascade --augment --bfloat16"),
    ],
)
@pytest.mark.usefixtures("no_figures")
def test_the_published_tables_are_those_of_the_kept_outcomes(name, command, flags):
    kept = ["--tables-only", str(PUBLISHED / "outcomes"), "--out", "out", "--seeds", "0"]
    assert command.main([*kept, *flags.split()]) == 0
    built, published = (
        {file.name: rows_of(file) for file in (folder / name).glob("*.csv")}
        for folder in (Path("out/results"), PUBLISHED)
    )
    assert "runs.csv" in built and built == published, "Run `make study-tables`."


@pytest.mark.usefixtures("small_inputs", "no_figures", "no_exports")
def test_an_augmented_run_stays_out_of_the_papers_tables(public_data):
    assert matrix.main([*public_data, *ONE_RUN, "--augment"]) == 0
    assert matrix.main([*ONE_RUN, "--tables-only"]) == 2
    assert matrix.main([*public_data, *ONE_RUN]) == 0
    assert len(list(Path("out/runs").iterdir())) == 2
    for flags in ([], ["--augment"]):
        assert matrix.main([*ONE_RUN, *flags, "--tables-only"]) == 0
    plain, augmented = table("matrix/runs.csv"), table("matrix-augmented/runs.csv")
    assert {row["model"] for row in plain} == {"cascade"}
    assert {row["model"] for row in augmented} == {"cascade (augmented)"}
    assert "beyond the paper" in augmented[0]["protocol"]
    assert plain[0]["mre_mm"] != augmented[0]["mre_mm"]
    with pytest.raises(SystemExit):
        joint.main(["--augment"])


@pytest.mark.parametrize("name", ["cascade", "vit"])
def test_augmented_targets_move_with_the_image(data, monkeypatch, name):
    cases = data.read("isbi").with_images("train")[:1]
    (sample,) = load_samples(cases, ARCHITECTURES[name].input, Path("cache"))
    x, y = sample.target_px("senior")[0].round().astype(int)
    spot = np.zeros_like(sample.grey)
    spot[y - 1 : y + 2, x - 1 : x + 2] = 255
    monkeypatch.setattr("train.recipes.augmented.random_appearance", lambda crop, _: crop)
    monkeypatch.setattr("train.recipes.augmentation._collimate", lambda grey, *_: grey)
    recipe = AugmentedRecipe([replace(sample, grey=spot)] * 6, ARCHITECTURES[name])
    ((images, targets_px),) = recipe.batches(np.random.default_rng(0), 0)
    assert np.nanstd(targets_px[:, 0]) > 5
    for image, target_px in zip(images[:, 0], targets_px[:, 0], strict=True):
        if not np.isnan(target_px).any():
            assert np.argwhere(image > 0.3).mean(0)[::-1] == pytest.approx(target_px, abs=1.5)
