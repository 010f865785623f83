"""The lung segmenter that the controls share."""

from sklearn.frozen import FrozenEstimator

from covidlib.evaluation import dice
from covidlib.evaluation.floors import frame_of
from covidlib.imaging import RegionOfInterest
from covidlib.models import KeepLungs, SegNet
from covidlib.study.anatomy import with_masks
from covidlib.study.study import Study

EPOCHS = 24


def lung_segmenter(
    study: Study, lung_masks: str = "lung_masks", epochs: int = EPOCHS
) -> FrozenEstimator:
    """A SegNet for grey X-rays, trained on four fifths of `lung_masks` and measured on the rest.

    It never sees the study's labels, so one serves every seed, as pretrained weights would.
    """
    chests = with_masks(study.load_beside(lung_masks, seed=2))
    seen, _ = chests.through(RegionOfInterest(study.budget(128, 64))).split(0.2, seed=0)
    untrained = SegNet(width=16, epochs=epochs, device=study.settings.device)
    segmenter = FrozenEstimator(study.fit(untrained, seen.images, seen.masks))
    _, unseen = chests.split(0.2, seed=0)
    found = study.transform(KeepLungs(segmenter, "mask"), unseen.images) > 0
    study.measure("SegNet", "held-out patients", dice=dice(found, unseen.masks).mean())
    in_frame = chests.masks[:, frame_of(chests.masks.shape[1])].mean()
    study.measure("border", "true masks", percent_lung=100 * in_frame)
    return segmenter
