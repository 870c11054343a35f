"""Each statistic against an example that is small enough to work by hand."""

import math

import numpy as np
import pytest
from scipy import stats

from leafid.study.statistics import (
    Effect,
    UnsupportedError,
    main_effects,
    mcnemar_test,
    proportion_test,
    share,
    weight_curve,
)

WEIGHTS = np.linspace(0, 1, 11)


def hits(right, total):
    return np.arange(total) < right


def test_wilson_interval():
    # (p + z²/2n ± z·√(pq/n + z²/4n²)) / (1 + z²/n) = (0.99207 ± 0.31356) / 1.38415
    assert share(hits(8, 10)) == pytest.approx((0.8, 0.4902, 0.9433), abs=1e-4)
    # Without a miss the low end is n / (n + z²), not 1.
    assert share(hits(20, 20)) == pytest.approx((1, 20 / 23.8415, 1), abs=1e-4)
    assert all(map(math.isnan, share(hits(0, 0))))


def test_proportion_test_is_pooled_and_one_sided():
    # z = 0.15 / √(0.675 · 0.325 · 2/100) = 2.2646
    assert proportion_test(hits(60, 100), hits(75, 100)) == pytest.approx(0.01177, abs=1e-5)
    assert proportion_test(hits(75, 100), hits(60, 100)) == pytest.approx(1 - 0.01177, abs=1e-5)


@pytest.mark.parametrize(
    ("first", "second", "total"), [(100, 100, 100), (97, 100, 100), (0, 2, 50), (2, 4, 6)]
)
def test_proportion_test_needs_hits_and_misses(first, second, total):
    assert proportion_test(hits(first, total), hits(second, total)) is None


def test_mcnemar_counts_only_the_queries_that_differ():
    # 1 lost and 7 won: 2 · (C(8,0) + C(8,1)) / 2⁸
    baseline = np.array([True] + [False] * 7 + [True] * 50 + [False] * 9)
    other = np.array([False] + [True] * 7 + [True] * 50 + [False] * 9)
    assert mcnemar_test(baseline, other) == pytest.approx(18 / 256)
    assert mcnemar_test(baseline, baseline) is None


def test_linear_model_and_tukey():
    # Row means 4, 5, 9 and column means 4, 6, 8 about 6: SS = 42 and 24. Four residuals of ±1: MSE = 4/4.
    rows, columns = main_effects(np.array([[3.0, 3, 6], [2, 6, 7], [7, 9, 11]]))
    assert (rows.f, columns.f) == pytest.approx((21, 12))
    assert (rows.p, columns.p) == pytest.approx(((1 + 21 / 2) ** -2, (1 + 12 / 2) ** -2))  # F(2, 4)
    assert rows.margin == pytest.approx(5.04 / math.sqrt(3), abs=1e-3)  # q(3, 4) · √(MSE / 3)
    assert (rows.letters, rows.best) == (["B", "B", "A"], [2])
    assert (columns.letters, columns.best) == (["B", "AB", "A"], [1, 2])


def test_three_factors_agree_with_an_analysis_of_variance_table():
    import pandas as pd
    from statsmodels.formula.api import ols
    from statsmodels.stats.anova import anova_lm

    cells = np.random.default_rng(1).random((2, 5, 10)) + np.arange(10) / 20
    frame = pd.DataFrame([(*at, y) for at, y in np.ndenumerate(cells)], columns=["a", "b", "c", "y"])
    table = anova_lm(ols("y ~ C(a) + C(b) + C(c)", frame).fit())
    assert [effect.p for effect in main_effects(cells)] == pytest.approx(list(table["PR(>F)"][:3]))


def test_a_factor_with_one_level_is_not_tested():
    cells = np.random.default_rng(2).random((1, 5, 10))
    absent, *present = main_effects(cells)
    assert absent is None
    assert [effect.f for effect in present] == pytest.approx([effect.f for effect in main_effects(cells[0])])


def test_levels_do_not_differ_without_a_main_effect():
    assert Effect(f=2, p=0.2, means=np.array([0.0, 1.0]), margin=0.5).best == [0, 1]


@pytest.mark.parametrize("cells", [np.ones((2, 5, 10)), np.tile(np.linspace(0, 1, 10), (1, 5, 1))])
def test_no_model_without_residuals(cells):
    with pytest.raises(UnsupportedError):
        main_effects(cells)


@pytest.mark.filterwarnings("ignore")  # about the exact fit
def test_logistic_regression_through_three_points_is_exact():
    curve = weight_curve(np.array([0, 0.5, 1]), np.array([10, 16, 4]), 20)
    assert curve.probabilities == pytest.approx([0.5, 0.8, 0.2])
    # G = 2 · 2 · (16 ln 1.6 + 4 ln 0.4) = 15.42 on two degrees of freedom
    assert curve.p == pytest.approx(math.exp(-15.42 / 2), rel=1e-3)


def test_logistic_regression_finds_a_best_weight_inside():
    probabilities = stats.logistic.cdf(2 - 6 * (WEIGHTS - 0.3) ** 2)
    curve = weight_curve(WEIGHTS, np.round(1000 * probabilities), 1000)
    assert curve.probabilities == pytest.approx(probabilities, abs=1e-3)
    assert curve.probabilities.argmax() == 3


@pytest.mark.parametrize(
    ("right", "reason"),
    [
        ([9] * 11, "always right"),
        ([0] * 11, "never right"),
        ([4] * 11, "equally right"),
        ([9] * 10 + [7], "no finite fit"),
        ([8] + [9] * 9 + [7], "no finite fit"),
        ([9] * 6 + [0] * 5, "no finite fit"),
    ],
)
def test_logistic_regression_says_why_it_has_no_answer(right, reason):
    with pytest.raises(UnsupportedError, match=reason):
        weight_curve(WEIGHTS, np.array(right), 9)


@pytest.mark.filterwarnings("error")
def test_logistic_regression_either_fits_or_refuses():
    random = np.random.default_rng(3)
    fitted = 0
    for _ in range(150):
        right = random.binomial(6, random.choice([0.03, 0.5, 0.95]), 11)
        try:
            curve = weight_curve(WEIGHTS, right, 6)
        except UnsupportedError:
            continue
        fitted += 1
        assert 6 * curve.probabilities.sum() == pytest.approx(right.sum(), abs=1e-3)  # holds at the maximum
    assert 50 < fitted < 150
