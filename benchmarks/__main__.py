"""``python -m benchmarks [NAME...]`` prints its findings and updates the CSV files beside it."""

import sys
from pathlib import Path

import pandas as pd

from benchmarks import images, networks, selection
from benchmarks.audit_power import audit_power
from benchmarks.commands import commands
from benchmarks.copies import copies
from benchmarks.growth import growth
from benchmarks.timing import processor_kind

RESULTS = Path(__file__).with_name("results.csv")
BESIDE_A_PEER = {
    "pyramid": images.pyramid_features,
    "relieff": selection.relieff,
    "nca": selection.nca_step,
    "fitness": selection.swarm_fitness,
    "svm": selection.svm_tuning,
    "solver": selection.svm_solver,
    "features": networks.deep_features,
    "training": networks.training,
}
WITH_A_TABLE_EACH = {
    "copies": copies,
    "growth": growth,
    "audit_power": audit_power,
    "commands": commands,
}
NAMES = [*BESIDE_A_PEER, *WITH_A_TABLE_EACH]

wanted = sys.argv[1:] or NAMES
if not set(wanted) <= set(NAMES):
    sys.exit(f"Choose from: {', '.join(NAMES)}")
table = pd.read_csv(RESULTS)
for name in filter(wanted.__contains__, BESIDE_A_PEER):
    for row in BESIDE_A_PEER[name]():
        ratio = row.peer_seconds / row.our_seconds
        print(
            f"{row.stage}: {ratio:.1f}× {row.peer} (target {row.target}×); {row.agreement}",
            flush=True,
        )
        table = pd.concat([table, pd.DataFrame([row]).assign(processor=processor_kind())])
    latest = table.drop_duplicates(["stage", "processor"], keep="last")
    latest.astype({"our_seconds": float, "peer_seconds": float}).round(5).to_csv(
        RESULTS, index=False
    )
for name in filter(wanted.__contains__, WITH_A_TABLE_EACH):
    rows = pd.DataFrame(WITH_A_TABLE_EACH[name]()).round(4)
    print(rows.to_string(index=False))
    rows.to_csv(RESULTS.with_name(f"{name}.csv"), index=False)
