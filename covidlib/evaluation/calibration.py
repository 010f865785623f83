"""Whether scores can be read as probabilities."""

import numpy as np
import pandas as pd

from covidlib.evaluation.metrics import group_numbers, group_weights

BINS = 10


def calibration(rows: pd.DataFrame, positive: str) -> pd.DataFrame:
    """The Brier score and the expected calibration error, with intervals over whole groups.

    The latter is the mean gap between the score and the share of cases, in ten equal bins.
    """
    scores, groups = rows[f"score_{positive}"].to_numpy(), group_numbers(rows)
    errors = scores - (rows["label"] == positive).to_numpy()
    weights = group_weights(groups.max() + 1)
    gaps = np.zeros((weights.shape[1], BINS))
    np.add.at(gaps, (groups, np.searchsorted(np.linspace(0, 1, BINS + 1)[1:-1], scores)), errors)
    images = weights @ np.bincount(groups)
    resampled = {
        "brier": weights @ np.bincount(groups, errors**2) / images,
        "calibration_error": np.abs(weights @ gaps).sum(axis=1) / images,
    }
    lines = [(name, v[0], *np.quantile(v, [0.025, 0.975])) for name, v in resampled.items()]
    table = pd.DataFrame(lines, columns=["metric", "value", "low", "high"])
    # Resampling adds noise to every bin, which can lift the whole interval above the value.
    return table.assign(low=table[["low", "value"]].min(axis=1))
