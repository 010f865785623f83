"""Scores with 95% intervals, from predictions alone."""

import functools

import numpy as np
import pandas as pd
from scipy.stats import norm

RESAMPLES = 1000
Z = norm.ppf(0.975)
Arrays = dict[str, np.ndarray]


def score_result(
    rows: pd.DataFrame, positive: str, prevalence: float | None = None
) -> pd.DataFrame:
    """`all_metrics`; but of cases alone only sensitivity, and of controls alone specificity."""
    scores, is_case = all_metrics(rows, positive, prevalence), rows["label"] == positive
    if is_case.nunique() == 1:
        return scores[scores["metric"] == ("sensitivity" if is_case.all() else "specificity")]
    return scores


def all_metrics(rows: pd.DataFrame, positive: str, prevalence: float | None = None) -> pd.DataFrame:
    """Every metric of one result, as `metric`, `value`, `low` and `high`.

    The interval resamples whole groups. It is widened to Wilson's where that is wider, since a
    bootstrap of few errors, or of none, is too sure of itself.
    """
    classes = sorted({*rows["label"], *rows["predicted"], positive})
    weights = group_weights(rows["group"].nunique())
    hits, trials = _proportions(_confusions(rows, classes, weights), classes)
    with np.errstate(invalid="ignore", divide="ignore"):
        shares = {name: hits[name] / trials[name] for name in hits}
        resampled = _metrics(shares, classes, positive, prevalence)
        # Each proportion in turn at its Wilson bound; the shifts add in quadrature (MOVER).
        shifted = [{name: np.full(len(hits), shares[name][0]) for name in hits} for _ in range(2)]
        for i, name in enumerate(hits):
            shifted[0][name][i], shifted[1][name][i] = wilson(hits[name][0], trials[name][0])
        lows, highs = (_metrics(side, classes, positive, prevalence) for side in shifted)
    resampled["auc"] = _auc(rows, positive, weights)
    scores = []
    for metric, values in resampled.items():
        if np.isfinite(value := values[0]):
            low, high = np.quantile(values[np.isfinite(values)], [0.025, 0.975])
            low = min(low, value - np.linalg.norm(lows.get(metric, value) - value))
            high = max(high, value + np.linalg.norm(highs.get(metric, value) - value))
            scores.append((metric, value, max(low, 0), min(high, 1)))
    return pd.DataFrame(scores, columns=["metric", "value", "low", "high"])


def paired_difference(
    one: pd.DataFrame, other: pd.DataFrame, metric: str, positive: str
) -> tuple[float, float, float]:
    """`one` less `other`, with its interval, for two results on the same images."""
    if set(one["group"]) != set(other["group"]):
        raise ValueError("A paired difference needs two results on the same images.")
    classes, weights = sorted(set(one["label"])), group_weights(one["group"].nunique())
    first, second = (_resampled(rows, metric, classes, positive, weights) for rows in (one, other))
    difference = first - second
    return difference[0], *np.nanquantile(difference, [0.025, 0.975])


def _resampled(
    rows: pd.DataFrame, metric: str, classes: list[str], positive: str, weights: np.ndarray
) -> np.ndarray:
    if metric == "auc":
        return _auc(rows, positive, weights)
    with np.errstate(invalid="ignore", divide="ignore"):
        hits, trials = _proportions(_confusions(rows, classes, weights), classes)
        shares = {name: hits[name] / trials[name] for name in hits}
        return _metrics(shares, classes, positive, None)[metric]


def on_the_same_images(one: pd.DataFrame, other: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Two results, each without the images that the other lacks."""
    return one[one["file"].isin(other["file"])], other[other["file"].isin(one["file"])]


def wilson(hits: float, trials: float) -> tuple[float, float]:
    centre = (hits + Z**2 / 2) / (trials + Z**2)
    reach = Z * np.sqrt(hits * (trials - hits) / trials + Z**2 / 4) / (trials + Z**2)
    return centre - reach, centre + reach


@functools.lru_cache(maxsize=2)
def group_weights(n_groups: int) -> np.ndarray:
    """How often each resample draws each group. The first row is the data as they are."""
    rng, weights = np.random.default_rng(0), np.ones((RESAMPLES + 1, n_groups), np.float32)
    for row in weights[1:]:
        row[:] = np.bincount(rng.integers(n_groups, size=n_groups), minlength=n_groups)
    return weights


def group_numbers(rows: pd.DataFrame) -> np.ndarray:
    return np.unique(rows["group"], return_inverse=True)[1]


def _confusions(rows: pd.DataFrame, classes: list[str], weights: np.ndarray) -> np.ndarray:
    truth, guess = (pd.Index(classes).get_indexer(rows[c]) for c in ("label", "predicted"))
    counts = np.zeros((weights.shape[1], len(classes), len(classes)), np.float32)
    np.add.at(counts, (group_numbers(rows), truth, guess), 1)
    return np.tensordot(weights, counts, 1).astype(float)


def _proportions(confusions: np.ndarray, classes: list[str]) -> tuple[Arrays, Arrays]:
    total = confusions.sum(axis=(1, 2))
    ratios = {"accuracy": (np.trace(confusions, axis1=1, axis2=2), total)}
    for i, label in enumerate(classes):
        found, present, called = (
            confusions[:, i, i],
            confusions[:, i].sum(1),
            confusions[..., i].sum(1),
        )
        ratios[f"recall_{label}"] = found, present
        ratios[f"precision_{label}"] = found, called
        ratios[f"specificity_{label}"] = total - present - called + found, total - present
        ratios[f"jaccard_{label}"] = found, present + called - found
    return {k: v[0] for k, v in ratios.items()}, {k: v[1] for k, v in ratios.items()}


def _metrics(shares: Arrays, classes: list[str], positive: str, prevalence: float | None) -> Arrays:
    per_class = {
        kind: np.array([shares[f"{kind}_{label}"] for label in classes])
        for kind in ("recall", "precision", "specificity", "jaccard")
    }
    jaccard = per_class.pop("jaccard")
    per_class["f1"] = 2 * jaccard / (1 + jaccard)
    own = {kind: values[classes.index(positive)] for kind, values in per_class.items()}
    metrics = {
        "accuracy": shares["accuracy"],
        "balanced_accuracy": per_class["recall"].mean(axis=0),
        "sensitivity": own["recall"],
        "specificity": own["specificity"],
        "precision": own["precision"],
        "f1": own["f1"],
        "g_mean": per_class["recall"].prod(axis=0) ** (1 / len(classes)),
        "macro_specificity": per_class["specificity"].mean(axis=0),
        "macro_precision": np.nan_to_num(per_class["precision"]).mean(axis=0),
        "macro_f1": per_class["f1"].mean(axis=0),
    }
    if prevalence:
        reweighted = prevalence * own["recall"] + (1 - prevalence) * own["specificity"]
        metrics["reweighted_accuracy"] = reweighted
    for kind in ("recall", "precision", "f1"):
        metrics |= {f"{kind}_{label}": v for label, v in zip(classes, per_class[kind], strict=True)}
    return metrics


def _auc(rows: pd.DataFrame, positive: str, weights: np.ndarray) -> np.ndarray:
    """The mean over folds, whose scores need not share a scale, for every resample."""
    groups, areas = group_numbers(rows), []
    scores, is_case = rows[f"score_{positive}"].to_numpy(), (rows["label"] == positive).to_numpy()
    for members in rows.groupby("fold").indices.values():
        cases, controls = members[is_case[members]], members[~is_case[members]]
        controls = controls[np.argsort(scores[controls])]
        below = np.pad(weights[:, groups[controls]].cumsum(axis=1), ((0, 0), (1, 0)))
        under, level = (
            np.searchsorted(scores[controls], scores[cases], s) for s in ("left", "right")
        )
        drawn = weights[:, groups[cases]]
        wins = (drawn * (below[:, under] + below[:, level])).sum(axis=1, dtype=float) / 2
        pairs = drawn.sum(axis=1, dtype=float) * below[:, -1]
        areas.append(np.ma.masked_array(wins / pairs.clip(1), pairs == 0))
    return np.ma.stack(areas).mean(axis=0).filled(np.nan)
