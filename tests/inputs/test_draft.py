import pytest

from fidspark.errors import InputError
from fidspark.inputs import draft_config, open_inputs
from fidspark.spec import load_spec


def opened(spark, write, table):
    with open_inputs(spark, load_spec(write("draft.yaml", draft_config(spark, str(table))))) as inputs:
        return inputs.spec


def names(items):
    return [item.name for item in items]


def test_a_wide_table(spark, write):
    rows = "".join(f"{i // 2},2020-01-0{i + 1},F,54,NA,6{i},SECRET {i},{i}\n" for i in range(4)).replace("NA", "7", 3)
    table = write("a.csv", "Patient ID,charttime,sex,age,pain: 0-10,NO,note,stay_id\n" + rows)
    spec = opened(spark, write, table)
    assert (spec.patient, spec.time.column, spec.missing) == ("Patient ID", "charttime", ("NA",))
    assert (names(spec.variables), names(spec.covariates)) == (["pain: 0-10", "NO"], ["sex", "age"])


def test_a_long_table(spark, write):
    table = write("a.csv", "RecordID,Time,Parameter,Value\n1,00:00,Age,54\n1,00:07,Na,140\n1,01:07,Na,141\n")
    spec = opened(spark, write, table)
    assert (spec.long.variable, names(spec.variables), names(spec.covariates)) == ("Parameter", ["Na"], ["Age"])


def test_time_in_column_names(spark, write):
    spec = opened(spark, write, write("a.csv", "cd40,cd420,hr1,hr10,hr11,z30\n1,2,3,4,5,6\n7,8,9,10,11,12\n"))
    expected = {"cd4": {0: "cd40", 20: "cd420"}, "hr": {1: "hr1", 10: "hr10", 11: "hr11"}}
    assert {variable.name: variable.columns for variable in spec.variables} == expected


def test_what_cannot_be_guessed_is_said(spark, write):
    draft = draft_config(spark, str(write("a.csv", "who,date,x\nSECRET,03/04/2020,1\nOTHER,05/04/2020,2\n")))
    assert "patient:  # cannot guess" in draft
    assert "format:  # cannot guess" in draft
    assert "SECRET" not in draft
    with pytest.raises(InputError, match="no file, folder, table or schema"):
        draft_config(spark, "no_such.thing")


def test_a_folder_of_different_tables_is_not_drafted_as_one(spark, write):
    write("pair/real.csv", "id,day,heartrate\n1,0,61\n")
    with pytest.raises(InputError, match="different columns"):
        draft_config(spark, str(write("pair/synthetic.csv", "day,heartrate\n0,64\n").parent))


@pytest.mark.parametrize(
    ("table", "variable"),
    [
        ("desynpuf/DE1_0_2008_to_2010_Inpatient_Claims_Sample_1.csv.gz", "CLM_PMT_AMT"),
        ("mimic_iv_demo_meds", "LAB//220045//bpm"),
    ],
)
def test_drafts_for_public_data_open_as_they_are(spark, write, public_data, table, variable):
    assert variable in names(opened(spark, write, public_data / table).variables)
