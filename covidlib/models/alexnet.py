"""AlexNet, to be trained from scratch."""

from torch import nn

from covidlib.models.cnn import ConvClassifier


class AlexNet(ConvClassifier):
    """Krizhevsky et al.'s (2012) two-tower network, without its response normalisation.

    Examples
    --------
    >>> from covidlib.data import make_phantoms
    >>> images, masks, table = make_phantoms(n_patients=2, size=64)
    >>> AlexNet(epochs=1).fit(images, table["label"]).predict(images).shape
    (8,)
    """

    batch_size = 64
    learning_rate = 1e-4  # with Adam's default it often does not start to learn

    def __init__(
        self,
        epochs: int = 50,
        patience: int | None = 3,
        device: str = "auto",
        random_state: int = 0,
    ) -> None:
        self.epochs = epochs
        self.patience = patience
        self.device = device
        self.random_state = random_state

    def _layers(self, channels: int) -> tuple[list[nn.Module], list[int], float]:
        layers: list[nn.Module] = [nn.Conv2d(channels, 96, 11, 4, 2), nn.MaxPool2d(3, 2), nn.ReLU()]
        layers += [nn.Conv2d(96, 256, 5, padding=2, groups=2), nn.MaxPool2d(3, 2), nn.ReLU()]
        layers += [nn.Conv2d(256, 384, 3, padding=1), nn.ReLU()]
        layers += [nn.Conv2d(384, 384, 3, padding=1, groups=2), nn.ReLU()]
        layers += [nn.Conv2d(384, 256, 3, padding=1, groups=2), nn.MaxPool2d(3, 2), nn.ReLU()]
        return layers, [4096, 4096], 0.5
