import numpy as np
import pytest

from train.recipes.model_labels import expected_px


def test_further_landmarks_follow_the_shape_of_the_19_at_any_size_and_tilt():
    rng = np.random.default_rng(0)
    heads = rng.uniform(0, 500, (29, 2)) + rng.normal(0, 1, (200, 29, 2))
    heads[:, [3, 4, 19]] += rng.normal(0, 10, (200, 1, 2))  # these three move together
    heads[0, [3, 4, 19]] += 30
    turned = heads[:1] @ np.array([[1.6, 0.5], [-0.5, 1.6]]) + 40
    assert expected_px(turned[:, :19], heads[1:]) == pytest.approx(turned[:, 19:], abs=9)
