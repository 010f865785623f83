"""What a table or a header says of each image beside its label, as a few values to compare."""

import pandas as pd

from covidlib.data.names import known_patients

FACTS = ("view", "age", "sex", "site", "origin")
AGE_BANDS = 4
YEARS = {"m": 1 / 12, "w": 1 / 52, "d": 1 / 365}  # DICOM writes six months as 006M
SEXES = {"m": "male", "man": "male", "f": "female", "woman": "female"}


def facts_of(table: pd.DataFrame) -> pd.DataFrame:
    """The facts that a dataset's table has. Ages become bands, and what is not known is empty."""
    facts = table.filter(FACTS).apply(known_patients)  # the same placeholders stand for any of them
    if "sex" in facts:
        facts["sex"] = facts["sex"].str.casefold().replace(SEXES)
    if "age" in facts:
        facts["age"] = _bands(years(facts["age"]))
    return facts


def years(ages: pd.Series) -> pd.Series:
    """Ages such as 45, 045Y, 6 months, 90+ or 40-49, in years. Of a range, its start."""
    parts = ages.str.casefold().str.extract(r"^[<>=≥\s]*(\d+(?:[.,]\d+)?)\s*([mwd])?")
    return pd.to_numeric(parts[0].str.replace(",", ".")) * parts[1].map(YEARS).fillna(1)


def _bands(ages: pd.Series) -> pd.Series:
    """Bands with about as many images each, named for their youngest and oldest."""
    band = (ages.rank(method="average", pct=True) * AGE_BANDS - 1e-9) // 1
    ends = ages.groupby(band).agg(["min", "max"])
    names = {n: f"{low:.3g} to {high:.3g}" for n, (low, high) in ends.iterrows()}
    return band.map(names).fillna("").astype(str)
