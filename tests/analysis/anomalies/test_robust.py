import numpy as np
import pandas as pd
from scipy import stats

from graphdist.analysis.anomalies.robust import normal_equivalent, past_quantiles, past_sums, quantile, running_median


def with_gaps(*shape):
    random = np.random.default_rng(0)
    return np.where(random.random(shape) < 0.3, np.nan, random.normal(size=shape))


def test_quantiles_and_deviates_match_numpy_and_scipy():
    table = with_gaps(20, 12)
    np.testing.assert_allclose(quantile(table, 0.8), np.nanquantile(table, 0.8, axis=1))
    t, freedom = np.meshgrid([0.5, 2, 4, 8], [8, 20, 48])
    np.testing.assert_allclose(normal_equivalent(t, freedom), stats.norm.isf(stats.t.sf(t, freedom)), rtol=0.01)


def test_running_statistics_match_pandas():
    values = with_gaps(100)
    past = pd.Series(values).shift().rolling(7, min_periods=0)
    np.testing.assert_allclose(running_median(values, np.arange(-1, 100, dtype=np.int32), 7), past.median())
    np.testing.assert_allclose(past_sums(values, 7), past.sum(), atol=1e-12)
    present = pd.Series(values).dropna()
    expected = present.shift().rolling(12, min_periods=1).quantile(0.3)
    np.testing.assert_allclose(past_quantiles(values, [0.3], 12)[0, present.index], expected)
