"""The versions of the packages that a run's numbers depend on."""

from importlib.metadata import version

PACKAGES = (
    "covidlib numba numpy opencv-python-headless pandas pillow scikit-image scikit-learn scipy"
    " timm torch torchvision"
)


def package_versions() -> dict[str, str]:
    return {name: version(name) for name in PACKAGES.split()}
