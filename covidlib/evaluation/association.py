"""Whether a floor's scores, or a recorded fact, go with the labels more than chance would have it.

The unit is one group's images of a class, so that a patient's many slices count once.
"""

import numpy as np
import pandas as pd
from scipy import stats

UNIT = ["group", "label"]
# A pair of images counts twice in cross-validation, as each helps to predict the other. That can
# double the variance that a score has under chance.
VARIANCE_OF_FOLDS = 2


def p_of_scores(rows: pd.DataFrame) -> float:
    """The p-value of cross-validated predictions, by rank sums within each fold.

    NaN if the scores do not vary within any fold, so that there is nothing to test.
    """
    classes = sorted(set(rows["label"]))
    tested = classes[:1] if len(classes) == 2 else classes
    units = rows.groupby(["fold", *UNIT])[[f"score_{label}" for label in tested]].mean()
    units = units.round(9).reset_index()  # a mean of equal scores must not differ from them
    z = pd.Series([_z(units, label) for label in tested]).max()
    return float(np.minimum(len(tested) * stats.norm.sf(z), 1))


def _z(units: pd.DataFrame, label: str) -> float:
    excess = variance = 0.0
    for _, fold in units.groupby("fold"):
        ranks = fold[f"score_{label}"].rank() / (len(fold) + 1) - 0.5
        is_case = fold["label"] == label
        if len(fold) > 1:
            excess += ranks[is_case].sum()
            variance += is_case.var() * (ranks**2).sum()
    return excess / np.sqrt(VARIANCE_OF_FOLDS * variance) if variance else np.nan


def p_of_fact(values: pd.Series, labels: pd.Series, groups: pd.Series) -> float:
    """The p-value of a chi-squared test, by permutation. A unit has its first image's value."""
    units = pd.DataFrame({"value": values, "label": labels, "group": groups}).drop_duplicates(UNIT)
    counts = pd.crosstab(units["value"], units["label"])
    if min(counts.shape) < 2:
        return np.nan
    drawn = stats.MonteCarloMethod(n_resamples=4999, batch=500, rng=np.random.default_rng(0))
    return float(stats.chi2_contingency(counts, correction=False, method=drawn).pvalue)
