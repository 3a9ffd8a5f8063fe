"""Files as people save them give the rows of the clean file, or an error that names the fix."""

import gzip

import pytest

from fidspark.errors import InputError
from tests.inputs.reading import in_order, read

CLEAN = 'id,t,heart rate,note\n007,1,61.5,"a ""b"", c"\n7,2,1070.25,é\n'
ROWS = in_order([("007", 1.0, 61.5, 'a "b", c'), ("7", 2.0, 1070.25, "é")])
CONFIG = {"variables": {"heart rate": None, "note": {"kind": "category"}}}
SAVED = {
    "semicolons and decimal commas": 'id;t;heart rate;note\n007;1;61,5;"a ""b"", c"\n7;2;1.070,25;é\n',
    "tabs, padding and thousands": 'ID\tT\t Heart_Rate \tNOTE\n007 \t1\t 61.5\t"a ""b"", c"\n7\t2\t1,070.25\té\n',
    "pipes and titles": 'Vitals|||\nby id\n\nid|t|heart rate|note\n|||\n007|1|61.5|"a ""b"", c"\n\n7|2|1070.25|é',
    "mark, returns and a quoted newline": (
        '\ufeff"id",t,heart rate,note,more\r\n007,1,61.5,"a ""b"", c","x\r\n9,9,9,9,9"\r\n7,2,1070.25,é,\r\n'
    ),
}


@pytest.mark.e2e
def test_ways_of_saving_give_the_same_rows(spark, write):
    sources = {name: write(f"{i}.csv", text.encode()) for i, (name, text) in enumerate(SAVED.items())}
    sources["windows"] = {"path": write("w.txt", CLEAN.encode("cp1252")), "encoding": "windows-1252"}
    sources["utf-16"] = {"path": write("u.txt", CLEAN.encode("utf-16")), "encoding": "UTF-16"}
    spaced = 'Vitals\n\nid t heart_rate note\n007 1 61,500 "a ""b"", c"\n7 2 1070,250 é\n'
    sources["spelled out"] = {"path": write("s.txt", spaced), "delimiter": " ", "decimal": ",", "header_line": 2}
    write("parts/a.csv", 'id,t,heart rate,note\n007,1,61.5,"a ""b"", c"\n')
    write("parts/README.txt", "Not a table\n")
    sources["parts in two orders"] = write("parts/b.csv", "Note;Heart Rate;t;id\né;1070.25;2;7\n").parent
    result = read(spark, write("a [1] 100%.csv.gz", gzip.compress(CLEAN.encode())), synthetic=sources, **CONFIG)
    for name in ["real", *sources]:
        assert result.rows("patient", "time", "v0", "v1", dataset=name) == ROWS, name
        assert result.set_aside(name) == {}, name


def test_a_row_that_holds_the_letters_of_the_names_is_not_a_parts_header(spark, write):
    write("parts/a.csv", "id,t,x,note\nid1,1,5,text\n")
    result = read(spark, write("parts/b.csv", "note,x,t,id\ntext,6,2,id2\n").parent, variables=["x"])
    assert result.rows("patient", "time", "v0") == [("id1", 1, 5), ("id2", 2, 6)]


def test_rows_that_cannot_be_used_are_counted(spark, write):
    path = write(
        "a.csv",
        "id,t,x,y\n1,1,5,\n1,2,5,\n2,1,6,7\n3,1,7,\n4,1,1,200,\n,1,8,9\n5.0,1,9,1\n1.23457E+18,1,2,\nTotal,,38,\n",
    )
    result = read(spark, path, variables=["x"])
    assert result.by_patient("v0") == {"1": 5, "2": 6, "3": 7, "5": 9}
    assert result.set_aside() == {
        ("(row)", "row has more or fewer fields than the header"): 1,
        ("id", "row has no patient id"): 1,
        ("id", "id was rounded by a spreadsheet"): 1,
        ("id", "row is a total"): 1,
    }


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"", "no file with data|is empty"),
        (b"id,t,x\n", "has no rows"),
        (b"SECRET,2020-01-01,5\nOTHER,2020-01-02,6\n", "no header row"),
        (b"SECRET,female,high\nOTHER,male,low\n", "no column `t`"),
        ("id,t,x\nSECRETé,1,5\n".encode("cp1252"), "`encoding`"),
        ("id,t,x\nSECRET,1,5\n".encode("utf-16"), "`encoding`"),
        (b'id,t,x\nSECRET,1,"5\nOTHER,2,6\n', "never closed"),
        (b'id,t,x\nSECRET,1,"1,234"\n', "`decimal"),
        (b"id,t,x,x\nSECRET,1,5,6\n", "2 columns that could be `x`"),
    ],
)
def test_a_file_in_doubt_is_refused_without_its_values(spark, write, content, expected):
    with pytest.raises(InputError, match=expected) as raised:
        read(spark, write("a.csv", content), variables=["x"])
    assert raised.value.dataset == "real"
    assert "SECRET" not in str(raised.value)
