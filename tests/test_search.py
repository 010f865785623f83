import numpy as np
import pytest

from covidlib.models import ArchitectureSearch, SmallCNN
from covidlib.models.iws import iws
from covidlib.models.search import architecture

FUNCTIONS = {
    "sphere": lambda x: ((x - 0.37) ** 2).sum(),
    "rastrigin": lambda x: ((10 * x - 6) ** 2 + 10 - 10 * np.cos(2 * np.pi * (10 * x - 6))).sum(),
    "rosenbrock": lambda x: (
        100 * ((4 * x - 2)[1:] - (4 * x - 2)[:-1] ** 2) ** 2 + (3 - 4 * x)[:-1] ** 2
    ).sum(),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_iws_beats_random_search_on_standard_functions(name):
    function, ours, random = FUNCTIONS[name], [], []
    for seed in range(7):
        rng = np.random.default_rng(seed)
        positions, errors = zip(*iws(function, 4, 20, 40, rng), strict=True)
        assert (np.diff(errors) <= 0).all()
        assert function(positions[-1]) == errors[-1]
        ours.append(errors[-1])
        random.append(min(map(function, rng.random((20 * 41, 4)))))
    assert np.median(ours) < np.median(random) / 2


def test_corners_of_the_cube_decode_to_networks_that_train():
    X = np.random.default_rng(0).integers(256, size=(8, 64, 64), dtype=np.uint8)
    space = SmallCNN().search_space()
    assert list(architecture(np.zeros(4), space).values()) == [1, "relu", 1, 0]
    assert list(architecture(np.ones(4), space).values()) == [5, "sigmoid", 4, 3]
    for corner in np.ndindex(2, 2, 2, 2):
        settings = architecture(np.array(corner), space)
        network = SmallCNN(**settings, epochs=1).fit(X, np.arange(8) % 2)
        kinds = [type(layer).__name__ for layer in network._build().body]
        counts = [kinds.count(kind) for kind in ("Conv2d", "MaxPool", "Dropout")]
        assert counts == [settings[name] for name in ("convolutions", "poolings", "dropouts")]


def test_no_architecture_is_trained_twice_and_random_search_gets_as_many(monkeypatch, empty_cache):
    X = np.random.default_rng(0).integers(256, size=(20, 32, 32), dtype=np.uint8)
    train, trained = SmallCNN._train, []

    def counting(self, examples, validation):
        trained.append((repr(self), len(examples[0])))
        train(self, examples, validation)

    monkeypatch.setattr(SmallCNN, "_train", counting)
    ours, random = (
        ArchitectureSearch(SmallCNN(epochs=1), strategy, iterations=4).fit(X, np.arange(20) % 2)
        for strategy in ("iws", "random")
    )
    assert len(trained) == len(set(trained))
    assert len(ours.errors_) == len(random.errors_) > 5
    assert ours.errors_[tuple(ours.leaders_[-1].values())] == min(ours.errors_.values())
