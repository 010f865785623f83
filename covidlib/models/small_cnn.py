"""The family of networks that the architecture search chooses from."""

from torch import nn

from covidlib.models._kernels.dropout import Dropout
from covidlib.models._kernels.pooling import MaxPool
from covidlib.models.cnn import ConvClassifier


class SmallCNN(ConvClassifier):
    """A compact CNN with the four choices that Gopatoti and Vijayalakshmi (2022) search over.

    Pooling follows the first convolutions and dropout the last; any left over come at the end.
    Every class weighs the same in the loss.
    """

    balanced = True
    learning_rate = 3e-3
    anneal = True

    def __init__(
        self,
        convolutions: int = 3,
        activation: str = "relu",
        poolings: int = 3,
        dropouts: int = 1,
        epochs: int = 10,
        device: str = "auto",
        random_state: int = 0,
    ) -> None:
        self.convolutions = convolutions
        self.activation = activation
        self.poolings = poolings
        self.dropouts = dropouts
        self.epochs = epochs
        self.device = device
        self.random_state = random_state

    def _layers(self, channels: int) -> tuple[list[nn.Module], list[int], float]:
        activation = {"relu": nn.ReLU, "tanh": nn.Tanh, "sigmoid": nn.Sigmoid}[self.activation]
        layers: list[nn.Module] = []
        for n, width in enumerate((16, 16, 32, 32, 32)[: self.convolutions]):
            layers += [nn.Conv2d(channels, width, *((3, 1, 1) if n else (5, 2, 2)))]
            layers += [MaxPool()] * (n < self.poolings) + [activation()]
            layers += [Dropout(0.2)] * (self.convolutions - n <= self.dropouts)
            channels = width
        layers += [MaxPool()] * (self.poolings - self.convolutions)
        layers += [Dropout(0.2)] * (self.dropouts - self.convolutions)
        return layers, [], 0
