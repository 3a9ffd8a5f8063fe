"""One small cohort, written out in each layout."""

import numpy as np
import pandas as pd

CONCEPTS = {"Heart rate": 3027018, "Body weight": 3025315}
PATIENTS = 40


def wide(seed):
    """Six visits at 01:30 on days around New York's change of clocks, each missed one time in five."""
    draw = np.random.default_rng(seed)
    rows = pd.DataFrame({"id": np.repeat(np.arange(1, PATIENTS + 1), 6), "day": np.tile(np.arange(6), PATIENTS)})
    rows["t"] = pd.Timestamp("2024-03-08 01:30") + pd.to_timedelta(rows.pop("day"), unit="D")
    rows["sex"] = np.where(rows.id % 2, "Female", "Male")
    for name in CONCEPTS:
        rows[name] = draw.integers(200, 400, len(rows)) / 4  # exact in the 32 bits of MEDS
    return rows[draw.random(len(rows)) > 0.2].reset_index(drop=True)


def long(rows):
    return rows.melt(["id", "t", "sex"], var_name="what")


def write_omop(rows, folder):
    folder.mkdir()
    events, people = long(rows), rows.drop_duplicates("id")
    measurement = {
        "person_id": events.id,
        "measurement_concept_id": events.what.map(CONCEPTS),
        "measurement_date": events.t.dt.date,
        "measurement_datetime": events.t,
        "value_as_number": events.value,
        "unit_concept_id": 8541,
    }
    measurement = pd.DataFrame(measurement)
    in_another_unit = measurement[:3].assign(unit_concept_id=1, value_as_number=1e6)
    pd.concat([measurement, in_another_unit]).to_parquet(folder / "MEASUREMENT.parquet", index=False)
    gender = people.sex.map({"Female": 8532, "Male": 8507})
    person = pd.DataFrame({"person_id": people.id, "gender_concept_id": gender, "year_of_birth": 1970})
    person.to_parquet(folder / "person.parquet")
    concepts = [(key, name, f"code-{key}") for name, key in CONCEPTS.items()] + [(8541, "per minute", "/min")]
    concept = pd.DataFrame(concepts, columns=["concept_id", "concept_name", "concept_code"])
    concept.to_csv(folder / "CONCEPT.csv", sep="\t", index=False)
    return folder


def write_meds(rows, folder):
    events, people = long(rows), rows.drop_duplicates("id")
    parts = [
        {
            "subject_id": events.id,
            "time": events.t,
            "code": "LAB//" + events.what + "//u",
            "numeric_value": events.value,
        },
        {"subject_id": people.id, "code": "GENDER//" + people.sex},
        {"subject_id": people.id, "time": pd.Timestamp("1970-07-01"), "code": "MEDS_BIRTH"},
    ]
    table = pd.concat(map(pd.DataFrame, parts)).astype({"time": "datetime64[us]", "numeric_value": "float32"})
    for split, is_in in {"train": table.subject_id > 9, "held_out": table.subject_id <= 9}.items():
        (folder / "data" / split).mkdir(parents=True)
        table[is_in].to_parquet(folder / "data" / split / "0.parquet", index=False)
    (folder / "metadata").mkdir()
    codes = pd.DataFrame({"code": [f"LAB//{name}//u" for name in CONCEPTS], "description": list(CONCEPTS)})
    codes.to_parquet(folder / "metadata" / "codes.parquet")
    return folder
