from .acgan import ACGAN
from .alexnet import AlexNet
from .autoencoder import SparseAutoencoder
from .dccnet import DCCNet
from .extra_images import WithDrawnImages, WithOtherImages
from .lstm import RowLSTM
from .masking import KeepLungs, KnownLungs
from .neighbours import KNN
from .perceptron import SCGClassifier
from .search import ArchitectureSearch
from .segnet import SegNet
from .small_cnn import SmallCNN
from .svm import SVM, BayesianSVM
from .yolo import TinyYOLO

__all__ = [
    "ACGAN",
    "KNN",
    "SVM",
    "AlexNet",
    "ArchitectureSearch",
    "BayesianSVM",
    "DCCNet",
    "KeepLungs",
    "KnownLungs",
    "RowLSTM",
    "SCGClassifier",
    "SegNet",
    "SmallCNN",
    "SparseAutoencoder",
    "TinyYOLO",
    "WithDrawnImages",
    "WithOtherImages",
]
