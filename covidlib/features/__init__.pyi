from .deep import DeepFeatures
from .exemplars import PyramidFeatures, pyramid
from .gradients import HOG
from .pixels import Pixels
from .scaling import OverallMinMax
from .smoothing import MovingMean

__all__ = [
    "HOG",
    "DeepFeatures",
    "MovingMean",
    "OverallMinMax",
    "Pixels",
    "PyramidFeatures",
    "pyramid",
]
