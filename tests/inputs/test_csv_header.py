import csv
import io

from hypothesis import given
from hypothesis import strategies as st

from fidspark.inputs.csv_header import DELIMITERS, find_header

CELLS = st.text(alphabet='ab1.,;| "', min_size=1, max_size=6).map(lambda cell: f"x{cell}x")


@given(
    delimiter=st.sampled_from(DELIMITERS),
    titles=st.lists(st.sampled_from(["Vitals", "Exported by A, B", "sep=;"]), max_size=2),
    rows=st.lists(st.lists(CELLS, min_size=3, max_size=3), min_size=3, max_size=8),
)
def test_the_header_is_found_under_any_titles(delimiter, titles, rows):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([["Patient ID", "t", "x"], *rows])
    header = find_header([*titles, *text.getvalue().splitlines()], ["patient_id", "t"], None, None)
    assert (header.delimiter, header.names, len(header.titles)) == (delimiter, ("Patient ID", "t", "x"), len(titles))


def test_without_names_to_look_for_the_first_full_row_is_the_header():
    header = find_header(["Report;;", "a;b;c", "1;2,5;3", "2;3,5;4"], [], None, None)
    assert (header.delimiter, header.names, header.looks_like_data) == (";", ("a", "b", "c"), False)
