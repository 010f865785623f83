"""Setting a frozen model's threshold anew, on a few labelled images from where it is used."""

import numpy as np
import pandas as pd

DRAWS = 10


def with_local_threshold(
    rows: pd.DataFrame, groups: np.ndarray, positive: str, per_class: int, seed: int
) -> pd.DataFrame:
    """Two-class predictions, decided anew for each of ten draws of local patients.

    A draw takes one image each of `per_class` cases and as many controls, and the median of their
    scores becomes the threshold. Those patients are not tested. The draws become the folds.
    """
    (negative,) = set(rows["label"]) - {positive}
    rows, rng, draws = rows.assign(group=groups), np.random.default_rng(seed), []
    for fold in range(1, DRAWS + 1):
        patients = rows.sample(frac=1, random_state=rng).drop_duplicates("group")
        local = patients.groupby("label").head(per_class)
        rest = rows[~rows["group"].isin(local["group"])]
        is_above = rest[f"score_{positive}"] > local[f"score_{positive}"].median()
        draws.append(rest.assign(fold=fold, predicted=np.where(is_above, positive, negative)))
    return pd.concat(draws, ignore_index=True).drop(columns="group")
