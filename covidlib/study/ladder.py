"""Putting a reader's own model through the tests that the papers get."""

import inspect
from typing import Any

from imblearn.pipeline import make_pipeline
from sklearn.base import clone
from sklearn.pipeline import FeatureUnion
from sklearn.preprocessing import FunctionTransformer

from covidlib._core.errors import InputError
from covidlib._core.per_image import PerImage
from covidlib._core.progress import notice
from covidlib._core.user_code import function_named
from covidlib.evaluation import Folds, Protocol, shuffled
from covidlib.evaluation.flow import steps_of
from covidlib.features import Pixels
from covidlib.imaging import Augment, Resize
from covidlib.models import KeepLungs
from covidlib.models.training import Network
from covidlib.results import Run
from covidlib.study.segmenter import lung_segmenter
from covidlib.study.study import Study

MODEL = "Model"


def assess(estimator: Any, dataset: Any, **parameters: Any) -> Run:
    """Put a classifier through the book's tests, save the result files, and return them.

    Parameters
    ----------
    estimator : scikit-learn estimator or pipeline
    dataset : str or Path
        A dataset's name, ``phantom``, or your own folder, table or description.
    **parameters
        Any others of the notebook `own_model`, such as `external_dataset` or `output_dir`.

    Examples
    --------
    >>> import tempfile
    >>> from sklearn.linear_model import LogisticRegression
    >>> options = {"protocols": "leak_free", "output_dir": tempfile.mkdtemp()}
    >>> run = assess(LogisticRegression(), "phantom", profile="quick", **options)
    >>> sorted(set(run.scores["model"]))
    ['Model', 'border', 'majority', 'metadata']
    """
    if parameters.get("builder"):
        raise InputError("builder: leave it out, and pass built_by(builder, seed) as the model.")
    study = Study("own_model", {"dataset": dataset, **parameters})
    climb(study, estimator)
    return study.finish()


def built_by(builder: str, seed: int) -> Any:
    """What a function such as ``mine.py:build`` returns. It is given `seed` if it takes one."""
    function = function_named(builder, "builder")
    return function(seed=seed) if "seed" in inspect.signature(function).parameters else function()


def climb(study: Study, estimator: Any) -> None:
    """Evaluate `estimator` under each protocol of the notebook `own_model` that is asked for."""
    settings = study.settings.model_dump()
    resize, steps = Resize(settings["size"]), steps_of(_seeded(estimator, settings["seed"]))
    inputs = settings["inputs"]
    if inputs == "pixels" or (inputs == "auto" and not _takes_images(steps[0])):
        notice("The model gets each image as a row of 32 × 32 grey levels, from 0 to 1.")
        steps.insert(0, Pixels(32))
    whole = {MODEL: make_pipeline(resize, *steps)}
    by_image, by_patient = Folds(settings["folds"], grouped=False), Folds(settings["folds"])
    study.evaluate(whole, Protocol("by_image", by_image))
    study.evaluate(whole, Protocol("leak_free", by_patient))
    study.evaluate(whole, Protocol("shuffled_labels", by_image, labels=shuffled))
    can_hide = settings["lung_masks"] != "none" and study.modality == "xray"
    if can_hide and study.runs(protocol="lungs_hidden"):
        hide = KeepLungs(lung_segmenter(study, settings["lung_masks"]), keep="outside_box")
        hidden = {MODEL: make_pipeline(resize, hide, *steps)}
        study.evaluate(hidden, Protocol("lungs_hidden", by_patient))
    study.evaluate(whole, Protocol("external", study.external))


def _seeded(estimator: Any, seed: int) -> Any:
    """A fresh copy, in which every `random_state` that was left open is the run's seed."""
    last = (steps_of(estimator) or [None])[-1]
    if not all(hasattr(last, method) for method in ("fit", "predict", "get_params")):
        raise InputError(
            "The model must be a scikit-learn classifier, or a pipeline that ends in one, and not"
            f" {type(last).__name__}. The manual's page 'Your own model' shows how to wrap a"
            " network."
        )
    fresh = clone(estimator)
    unset = [n for n, v in fresh.get_params().items() if n.endswith("random_state") and v is None]
    return fresh.set_params(**dict.fromkeys(unset, seed))


def _takes_images(step: Any) -> bool:
    if isinstance(step, FeatureUnion):
        firsts = [first for _, branch in step.transformer_list for first in steps_of(branch)[:1]]
        return any(map(_takes_images, firsts))
    if isinstance(step, PerImage | Augment | Network | FunctionTransformer):
        return True
    return hasattr(step, "__sklearn_tags__") and step.__sklearn_tags__().input_tags.three_d_array
