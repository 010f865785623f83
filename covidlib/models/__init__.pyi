from .alexnet import AlexNet
from .dccnet import DCCNet
from .masking import KeepLungs
from .neighbours import KNN
from .perceptron import SCGClassifier
from .search import ArchitectureSearch
from .segnet import SegNet
from .small_cnn import SmallCNN
from .svm import SVM, BayesianSVM
from .yolo import TinyYOLO

__all__ = [
    "KNN",
    "SVM",
    "AlexNet",
    "ArchitectureSearch",
    "BayesianSVM",
    "DCCNet",
    "KeepLungs",
    "SCGClassifier",
    "SegNet",
    "SmallCNN",
    "TinyYOLO",
]
