"""The family of networks that the architecture search chooses from."""

from torch import nn

from covidlib.models._kernels.dropout import Dropout
from covidlib.models._kernels.pooling import MaxPool
from covidlib.models.cnn import ConvClassifier


class SmallCNN(ConvClassifier):
    """A compact CNN with the four choices that Gopatoti and Vijayalakshmi (2022) search over.

    Pooling follows the first convolutions and dropout the last; any left over come at the end.
    Every class weighs the same in the loss.

    Examples
    --------
    >>> from covidlib.data import make_phantoms
    >>> images, masks, table = make_phantoms(n_patients=2, size=64)
    >>> SmallCNN(convolutions=2, epochs=1).fit(images, table["label"]).predict(images).shape
    (8,)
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

    def search_space(self) -> dict[str, tuple]:
        """The values of each setting that this family is built for."""
        return {
            "convolutions": (1, 2, 3, 4, 5),
            "activation": ("relu", "tanh", "sigmoid"),
            "poolings": (1, 2, 3, 4),
            "dropouts": (0, 1, 2, 3),
        }

    def _layers(self, channels: int) -> tuple[list[nn.Module], list[int], float]:
        activation = {"relu": nn.ReLU, "tanh": nn.Tanh, "sigmoid": nn.Sigmoid}[self.activation]
        layers: list[nn.Module] = []
        for n, width in enumerate((16, 16, 32, 32, 32)[: self.convolutions]):
            if n == 0:
                layers.append(nn.Conv2d(channels, width, 5, stride=2, padding=2))
            else:
                layers.append(nn.Conv2d(channels, width, 3, padding=1))
            if n < self.poolings:
                layers.append(MaxPool())
            layers.append(activation())
            if self.convolutions - n <= self.dropouts:
                layers.append(Dropout(0.2))
            channels = width
        layers += [MaxPool()] * (self.poolings - self.convolutions)
        layers += [Dropout(0.2)] * (self.dropouts - self.convolutions)
        return layers, [], 0
