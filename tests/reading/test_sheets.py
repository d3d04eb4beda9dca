import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sandbox import read_csv
from sandbox.errors import InputError
from sandbox.reading import read_table

pytestmark = pytest.mark.filterwarnings("error")
ROWS = [
    {"name": "Silva, Ana", "zip": "01234", "price": 1234.5, "day": "2031-03-25", "paid": True},
    {"name": "Bo", "zip": "99999", "price": 2.0, "day": "2031-03-04", "paid": None},
]
CLEAN = 'name,zip,price,day,paid\n"Silva, Ana",01234,1234.5,2031-03-25,true\nBo,99999,2,2031-03-04,\n'
GERMAN = "name;zip;price;day;paid\nSilva, Ana;01234;1.234,50;25.03.2031;TRUE\nBo;99999;2,00;04.03.2031;\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        GERMAN,
        "sep=;\n" + GERMAN,
        GERMAN.replace(";", "\t"),
        GERMAN.replace(";", " | "),
        "Orders, March\n\n" + GERMAN,
        "Orders;;;;\nExported;2031-04-01;;;\n;;;;\n" + GERMAN + ";;;;\n",
        "Orders, March, all shops\n\n" + CLEAN,
        CLEAN.replace("\n", ",\n\n"),
        'name , zip , price , day , paid\n "Silva, Ana" ,="01234", "1,234.50", 3/25/2031, True\nBo,99999,2,3/4/2031\n',
        'name,zip,price,day,paid\n"Silva, Ana",01234,1 234.5,"March 25, 2031",true\nBo,99999,２,4-Mar-31,N/A\n',
    ],
)
def test_a_table_as_people_save_it_gives_the_clean_rows(saved, text):
    assert repr(read_table(saved("a.csv", text)).rows) == repr(ROWS)


def test_read_csv_takes_a_path_of_any_kind(saved):
    path = saved("a.csv", CLEAN)
    for sheet in (read_csv(path), read_csv(str(path)), read_csv({"csv": "a.csv"}, str(path.parent))):
        assert sheet.rows == ROWS


def test_a_sheet_knows_its_columns_lines_and_title(saved):
    assert read_table(saved("a.csv", "a;b\n")).columns == ("a", "b")
    sheet = read_table(saved("a.csv", 'Notes\na,b\n"x\ny",1\n\nz,2\n'))
    assert (sheet.title, sheet.lines, sheet.rows[0]) == ("Notes", (3, 6), {"a": "x\ny", "b": 1})


@pytest.mark.parametrize(
    ("cells", "options", "values"),
    [
        (["1.234", "2.5"], {}, [1.234, 2.5]),
        (["1.234", "1.234.567"], {}, [1234, 1234567]),
        (["1.234"], {"decimal": ","}, [1234]),
        (["1,234"], {"decimal": ","}, [1.234]),
        (["12,34,567"], {}, [1234567]),
        (["1.5e-07", "2.25e10"], {}, [1.5e-07, 2.25e10]),
        (["01/02/2024"], {"dates": "mdy"}, ["2024-01-02"]),
        (["01/02/2024", "13/02/2024"], {}, ["2024-02-01", "2024-02-13"]),
        (["3/25/2031 1:05 PM", "2031-03-04 00:30:15"], {}, ["2031-03-25T13:05", "2031-03-04T00:30:15"]),
        (["$1,234.50", "-$18.25", "$-1", "($5.00)", "$ -", "7"], {}, [1234.5, -18.25, -1.0, -5.0, 0.0, 7.0]),
        (["1.234,50 €", "-2,00\xa0€"], {}, [1234.5, -2.0]),
        (["CHF 1'200.50", "12 CHF"], {}, [1200.5, 12.0]),
        (["R$ 9,90"], {}, [9.9]),
        (["(1,200.50)", "3"], {}, [-1200.5, 3.0]),
        (["$5", "#REF!"], {"text": ["v"]}, ["$5", "#REF!"]),
        *((cells, {}, cells) for cells in (["CAD1", "CAD2"], ["1$2"], ["$", "$$"], ["(1)"], ["007", "12", "13"])),
        (["1.10", "2"], {"text": ["v"]}, ["1.10", "2"]),
        *((cells, {}, cells) for cells in (["+14155550100"], ["1", "two"], ["12e3"], ["1" * 20], ["10.0.0.1"], ["NA"])),
    ],
)
def test_a_column_is_typed_as_a_whole(saved, cells, options, values):
    path = saved("a.csv", "k;v\n" + "".join(f"x;{cell}\n" for cell in cells))
    assert repr([row["v"] for row in read_table(path, **options).rows]) == repr(values)


@pytest.mark.parametrize(
    ("cells", "values", "warning"),
    [
        (["1.5", "#DIV/0!"], [1.5, None], ':3: "#DIV/0!" in column "v" is read as an empty cell'),
        (["#VALUE!", "2031-03-04"], [None, "2031-03-04"], ":2: .* empty cell"),
        (["1", "2", "TBD"], None, ':4: column "v" is read as text, not as numbers, because "TBD"'),
        (["12%", "7.5%"], None, ':2: .* because "12%"'),
        (["$5", "€6"], None, "currencies"),
    ],
)
def test_a_column_of_numbers_is_never_spoiled_without_a_word(saved, cells, values, warning):
    with pytest.warns(UserWarning, match=warning):
        sheet = read_table(saved("a.csv", "k;v\n" + "".join(f"x;{cell}\n" for cell in cells)))
    assert [row["v"] for row in sheet] == (values or cells)


def test_the_rest_of_the_file_settles_a_doubtful_number(saved):
    assert read_table(saved("a.csv", "a;b\n1.234;2,5\n")).rows == [{"a": 1234, "b": 2.5}]
    assert read_table(saved("a.csv", 'a,b\n"$1,234",x\n')).rows == [{"a": 1234, "b": "x"}]
    assert read_table(saved("a.csv", "a,b\n1.234,x\n")).rows == [{"a": 1.234, "b": "x"}]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a;b\nx;7\ny;1.234\n", ':3: "1.234" in column "b" could be 1.234 or 1234.*decimal: '),
        ("a,b\nx,01/02/2024\n", ':2: "01/02/2024" .* 2024-02-01 or 2024-01-02.*dates: '),
        ("a,b\nx,y,z\nx,y,z\n", ":2: this row has 3 cells"),
        ("a,b,c\n1,2,3\n4,5", ":3: this row has 2 of the 3"),
        ('a,b\n1,"x\n2,y\n', ":2: the quotes"),
        ("a,a\n1,2\n", ':1: two columns are named "a"'),
        (",a,b\n0,x,y\n1,z,w\n", ":1: column 1 has values but no name"),
        (",a\n0,x\n1,z\n", ":1: column 1 has values but no name"),
        ("id,n\n1,5\n2,6\nTotal,11\n", ":4: the last row is a total"),
        ("\n", ":1: the file is empty"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_line_and_cause(saved, text, cause):
    with pytest.raises(InputError, match="a.csv" + cause):
        read_table(saved("a.csv", text))


cells = st.just("") | st.text('ab ,;\t|"\n', max_size=5).map(lambda middle: f"x{middle}y")


@given(st.lists(st.tuples(st.just("k"), cells, cells), max_size=5), st.sampled_from(",;\t"))
def test_what_the_csv_module_writes_is_read_back(saved, rows, delimiter):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows([("p", "q", "r"), *rows])
    expected = [{"p": p, "q": q or None, "r": r or None} for p, q, r in rows]
    assert read_table(saved("a.csv", file.getvalue())).rows == expected
