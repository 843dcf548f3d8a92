from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import sgdlab
from sgdlab.charts import errors
from sgdlab.charts.bars import share_bars
from sgdlab.charts.descent import _rings
from sgdlab.charts.paths import path_chart
from sgdlab.charts.style import MOST_POINTS, literal


@pytest.mark.parametrize("draw", [errors.predicted_against_actual, errors.residuals, errors.quantile_plot])
def test_a_chart_of_a_sample_says_so(draw):
    actual = np.arange(50_000.0)
    large, small = (draw(actual[:rows], actual[:rows] * 1.1, "y", "#000000") for rows in (50_000, 100))
    assert len(large.data[0].x) <= MOST_POINTS
    assert "of 50,000" in large.layout.annotations[0].text
    assert (len(small.data[0].x), small.layout.annotations) == (100, ())


def test_paths_of_400_features_have_a_few_labels_that_do_not_overlap():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 400))
    path = sgdlab.regularization_path(X, 5 * X[:, 123] + rng.normal(size=60), l1_ratio=1)
    labels = path_chart(path, [f"f{i}" for i in range(400)], "#000000").layout.annotations
    assert (len(labels), labels[0].text) == (8, "f123")
    assert np.diff(sorted(label.y for label in labels if label.yref == "paper")).min() > 0.025


def test_share_bars_still_add_up_when_small_ones_are_merged():
    shares = pd.Series(np.random.default_rng(0).normal(size=40))
    assert sum(share_bars(shares, "y").data[0].x) == pytest.approx(shares.sum())


def test_text_cannot_become_a_tag_or_a_template():
    assert literal("<b>%{y}</b> &amp;") == "&lt;b&gt;&#37;{y}&lt;/b&gt; &amp;amp;"


def test_the_rings_are_contours_of_the_exact_loss():
    def loss(x, y):
        return 3 * x**2 + 0.2 * x * y + 0.01 * y**2

    x, y = np.linspace(-2, 1, 30), np.linspace(-50, 80, 40)
    rings = _rings(SimpleNamespace(x=x, y=y, excess=loss(*np.meshgrid(x, y))))
    levels = loss(rings["x"], rings["y"]).reshape(12, -1)[:, :-1]
    assert np.allclose(levels, levels[:, :1])
    assert (np.diff(levels[:, 0]) < 0).all()
