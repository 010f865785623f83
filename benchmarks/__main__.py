"""``python -m benchmarks [NAME...]`` prints its findings and updates the two CSV files."""

import sys
from pathlib import Path

import pandas as pd

from benchmarks import images, networks, selection
from benchmarks.growth import growth

RESULTS = Path(__file__).with_name("results.csv")
BENCHMARKS = {
    "pyramid": images.pyramid_features,
    "texture": images.textures,
    "relieff": selection.relieff,
    "nca": selection.nca_step,
    "fitness": selection.swarm_fitness,
    "svm": selection.svm_tuning,
    "solver": selection.svm_solver,
    "features": networks.deep_features,
    "training": networks.training,
}

NAMES = [*BENCHMARKS, "growth"]

wanted = sys.argv[1:] or NAMES
if not set(wanted) <= set(NAMES):
    sys.exit(f"Choose from: {', '.join(NAMES)}")
table = pd.read_csv(RESULTS)
for name in filter(wanted.__contains__, BENCHMARKS):
    for row in BENCHMARKS[name]():
        ratio = row.peer_seconds / row.our_seconds
        print(
            f"{row.stage}: {ratio:.1f}× {row.peer} (target {row.target}×); {row.agreement}",
            flush=True,
        )
        table = pd.concat([table, pd.DataFrame([row])])
    table.drop_duplicates(["stage", "peer"], keep="last").round(5).to_csv(RESULTS, index=False)
if "growth" in wanted:
    sizes = pd.DataFrame(growth()).round(4)
    print(sizes.to_string(index=False))
    sizes.to_csv(RESULTS.with_name("growth.csv"), index=False)
