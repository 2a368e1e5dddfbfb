from fractions import Fraction

import pytest

from checker.perceptron import tables
from checker.perceptron.records import DataError
from checker.perceptron.tables import TableOptions, read_dataset

POINTS = [[Fraction(3, 2), -2], [Fraction(1, 10), 1250], [-3, Fraction(1, 4)]]


@pytest.fixture
def load_table(tmp_path):
    def load_table(text, **options):
        path = tmp_path / "data.csv"
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return read_dataset(path, TableOptions(**options))

    return load_table


def get_exact_points(dataset):
    points = dataset.points
    exact = [[Fraction(entry, points.scale) for entry in points.get_row(i)] for i in range(len(points.labels))]
    assert points.floats.tolist() == [[float(entry) for entry in row] for row in exact]
    return exact


@pytest.mark.parametrize(
    "text",
    [
        "a,b,y\n1.5,-2,yes\n0.1,1250,no\n-3,0.25,yes\n",
        "1.5,-2,yes\n0.1,1250,no\n-3,0.25,yes",
        "\ufeffa,b,y\r\n1.5,-2,yes\r\n\r\n0.1,1250,no\r\n,,\r\n-3,0.25,yes\r\n",
        "a,b,y\r1.5,-2,yes\r0.1,1250,no\r-3,0.25,yes\r",
        "a\tb, in cm\ty\n1.5\t-2\tyes\n.1\t1.25E3\tno\n-3.\t25e-2\tyes\n",
        "sep=;\na;b;y\n1,5;-2;yes\n0,1;1.250;no\n-3;0,25;yes\n",
        'a,b,y\n"1,5",-2,yes\n"0,1",1250,no\n-3,"0,25",yes\n',
        '"a", "b", "y"\n"1.5", −2, "Yes"\n+0.1, "1,250", NO\n\u00a0-3 , ０.２５, yes \n',
        "a b  y\n1.5 -2  yes\n 0.1 1250 no\n-3 0.25 yes\n",
        "Measurements,,\nExported today, by hand\n\na,b,y\n1.5,-2,yes\n0.1,1 250,no\n-3,0.25,yes\n",
        "# a,b,y\n1.5,-2,1\n# a remark\n0.1,1250,-1\n-3,0.25,+1.0\n",
        "a,b,y,\n1.5,-2,true,\n0.1,1250,false,\n-3,0.25,TRUE,\n",
        ",a,b,y\n0,1.5,-2,1\n1,0.1,1250,0\n2,-3,0.25,1\n",
        ",1.5,-2,+\n,0.1,1250,-\n,-3,0.25,+\n",
        "0,1,2\n1.5,-2,1\n0.1,1250,0\n-3,0.25,1\n",
        ",0,1,2\n0,1.5,-2,2\n1,0.1,1250,1\n2,-3,0.25,2\n",
        ",0,1,y\n7,1.5,-2,yes\n0,0.1,1250,no\n3,-3,0.25,yes\n",
        ",Unnamed: 0,a,b,y\n0,0,1.5,-2,1\n1,1,0.1,1250,0\n2,2,-3,0.25,1\n",
        '"a" "b c" "y"\n"1" 1.5 -2 "yes"\n"2" 0.1 1250 "no"\n"3" -3 0.25 "yes"\n',
        '"a"\t"b"\t"y"\n"51"\t1.5\t-2\t1\n"7"\t0.1\t1250\t0\n"9"\t-3\t0.25\t1\n',
        '"a" "b" "y"\n"Mazda RX4" 1.5 -2 TRUE\n"Fiat 128" 0.1 1250 FALSE\n"Volvo" -3 0.25 TRUE\n',
        "a b y\n1 1.5 -2 yes\n2 0.1 1250 no\n3 -3 0.25 yes\n",
        '"","a","b","y"\n"1",1.5,-2,"yes"\n"2",0.1,1250,"no"\n"3",-3,0.25,"yes"\n',
        "2019,2020,y\n1.5,-2,1\n0.1,1250,0\n-3,0.25,1\n",
    ],
)
def test_reads_file_variants(load_table, text):
    dataset = load_table(text)
    assert get_exact_points(dataset) == POINTS
    assert dataset.points.labels.tolist() == [1, -1, 1]


def test_parses_beyond_float_precision(load_table):
    assert get_exact_points(load_table("0.1000000000000000000001,a\n1e-40,b\n")) == [
        [Fraction(10**21 + 1, 10**22)],
        [Fraction(1, 10**40)],
    ]


def test_selects_columns_and_classes_by_name(load_table):
    text = "Kind,name,x\nant,Al,1\nbee,Bo,2\n\ncat,Cy,3\n"
    dataset = load_table(text, label_column="kind", positive_class="BEE", ignored_columns=["2"])
    assert (dataset.feature_names, dataset.negative_classes, dataset.line_numbers) == (["x"], ["ant", "cat"], [2, 3, 5])
    assert dataset.points.labels.tolist() == [-1, 1, -1]


def test_first_row_with_unique_class_is_data(load_table):
    assert load_table("5,5,a\n1,2,b\n2,1,c\n", positive_class="a").line_numbers == [1, 2, 3]


@pytest.mark.parametrize(
    ("text", "positive_class"),
    [
        ("0,1,2\n1.5,3,1\n2.5,1,2\n", ""),
        ("0,1,2\n1.5,3,0\n2.5,1,1\n", "1"),
        ("1,2,3\n1.5,3,3\n2.5,1,4\n", ""),
        ("0,1\n1.5,0\n2.5,1\n", ""),
        ("0,1,0\n1.5,3.0,0\n2.5,1.0,1\n", ""),
        ("400,410,kind\n1,2,b\n2,1,c\n", "b"),
        ("900,850.5,800,kind\n1,2,3,b\n2,1,3,c\n", "b"),
        ("0,1,2,a\n3,4,5,b\n6,7,8,c\n", "b"),
        ("1.5,-2,l\n1,2,0\n2,1,1\n", "1"),
        pytest.param("400,410,kind\n" + "1,2,b\n" * 300 + "2,1,c\n", "b", id="sorted by class"),
    ],
)
def test_ambiguous_first_row_requires_header_option(load_table, text, positive_class):
    with pytest.raises(DataError, match="row 1 .* may be a header .* --header or --no-header"):
        load_table(text, positive_class=positive_class)
    first_lines = [
        load_table(text, positive_class=positive_class, has_header=flag).line_numbers[0] for flag in (True, False)
    ]
    assert first_lines == [2, 1]


@pytest.mark.parametrize("first_row", ["1.5,NA,a", "1.5,NA,b", "NA,NA,a", "1.5,x,a", ",1.5,b", "1.5x,2y,b", "?,,a"])
def test_first_row_with_invalid_cell_is_not_dropped(load_table, first_row):
    text = f"{first_row}\n3,4,b\n5,6,c\n"
    with pytest.raises(DataError, match=r"row 1, column \d: .* --header or --no-header"):
        load_table(text)
    with pytest.raises(DataError, match=r"row 1, column \d: (the cell is empty|.* is not a decimal number)"):
        load_table(text, has_header=False)
    assert load_table(text, has_header=True).line_numbers == [2, 3]


@pytest.mark.parametrize(
    ("text", "options", "expected_names"),
    [
        ("a,b,y\n1,2,y\n2,1,n\n", {}, ["a", "b"]),
        ("Na,K,kind\n1,2,p\n2,1,q\n", {}, ["Na", "K"]),
        ("age,2019,2020,kind\n5,1,2,p\n3,2,1,q\n", {}, ["age", "2019", "2020"]),
        ("0,1,2,kind\n5,1,2,p\n3,2,1,q\n", {}, ["0", "1", "2"]),
        ("0,1,2\n5,1,p\n3,2,q\n3,3,r\n", {"positive_class": "p"}, ["0", "1"]),
        ("400,410,kind\n1,2,b\n2,1,c\n", {"label_column": "kind"}, ["400", "410"]),
        ("0,1,0\n0,0,1\n1,1,1\n", {}, ["column 1", "column 2"]),
        ("1,2,a\n3,4,b\n", {}, ["column 1", "column 2"]),
    ],
)
def test_unambiguous_first_row_needs_no_option(load_table, text, options, expected_names):
    assert load_table(text, **options).feature_names == expected_names


@pytest.mark.parametrize("header", ["", "Id,x,y\n", "X,x,y\n", "sample_id,x,y\n"])
@pytest.mark.parametrize("indices", [(0, 1, 2, 3, 4), (1, 2, 3, 4, 5), (3, 0, 4, 1, 2)])
def test_row_index_column_requires_ignore_or_keep(load_table, header, indices):
    text = header + "".join(f"{index},0.5,{index < 3}\n" for index in indices)
    with pytest.raises(DataError, match="column 1 .*row index.* --ignore .* --keep"):
        load_table(text)
    assert len(load_table(text, ignored_columns=["1"]).feature_names) == 1
    kept = load_table(text, kept_columns=["1"])
    assert (len(kept.feature_names), kept.warnings) == (2, [])


@pytest.mark.parametrize(
    ("text", "warning_count"),
    [
        ("day,x,y\n1,5,a\n2,5,a\n3,5,b\n4,5,b\n5,5,b\n", 1),
        ("0,5,a\n1,5,a\n2,5,b\n", 1),
        ("index,x,y\n0.5,5,a\n1,5,a\n2,5,b\n", 0),
        ("1,a\n2,a\n3,b\n4,b\n5,b\n", 0),
    ],
)
def test_plausible_feature_is_kept(load_table, text, warning_count):
    dataset = load_table(text)
    assert (dataset.ignored_names, len(dataset.warnings)) == ([], warning_count)


def test_decimal_mark_option_resolves_ambiguity(load_table):
    text = "x;y\n1,234;a\n2;b\n"
    assert [get_exact_points(load_table(text, decimal_mark=mark))[0] for mark in ",."] == [
        [Fraction(1234, 1000)],
        [1234],
    ]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("a,b,y\n1,2,p\n3,,q\n", {}, r"row 3, column 2 \('b'\): the cell is empty"),
        ("a,y\n1,p\n,q\n", {}, r"row 3, column 1 \('a'\): the cell is empty"),
        ("a,b,y\n1,2,p\n3,4,\n", {}, r"row 3, column 3 \('y'\): the label is empty"),
        ("a,b,y\n1,2,p\n3,4,NA\n", {}, "row 3, column 3 .*missing"),
        ("a,b,y\n1,red,p\n3,blue,q\n", {}, r"row 2, column 2 \('b'\): 'red' is not a decimal"),
        ("1,x,p\n3,4,q\n5,6,p\n", {}, "row 1, column 2: 'x'"),
        ("1,nan,p\n3,4,q\n", {}, "row 1, column 2: 'nan'"),
        ("1,1_0,p\n3,4,q\n", {}, "row 1, column 2: '1_0'"),
        ("1,10²,p\n3,4,q\n", {}, "row 1, column 2: '10²'"),
        ("a\tb\ty\n1\t2|3\tp\n3\t4|5\tq\n", {}, "row 2, column 2"),
        ("a,b,y\n1,2,p\n3,4,P\n", {}, "single class"),
        ("1,a\n2,b\n3,c\n", {}, "3 labels .*--positive"),
        ("1,a\n2,b\n", {"positive_class": "z"}, "no label .* is 'z'"),
        ("x,y\n1,a\n2,b\n", {"label_column": "z"}, "no column 'z'; the columns are 'x', 'y'"),
        ("x,x,y\n1,1,a\n2,2,b\n", {"label_column": "x"}, "2 columns are called"),
        ("x,y\n1,a\n2,b\n", {"ignored_columns": ["x"]}, "no feature"),
        ("a,b,y\n1,2,p\n3,4,5,q\n", {}, "row 3 has 4 cells"),
        ("x,y\n3,7,p\n5,8,q\n", {}, "row 2 has 3 cells"),
        ("x,y,\n1,7,p\n2,8,q\n", {}, "row 2 has 3 cells"),
        ("x,y\n1,a\n2,b\n", {"has_header": False}, "row 1, column 1: 'x'"),
        ("x;y\n1,234;a\n2;b\n", {}, "row 2, column 1 .*--decimal"),
        ("x;y\n1.234;a\n2;b\n", {}, "row 2, column 1 .*--decimal"),
        ("x;y\n1,5;a\n2.5;b\n", {}, "row 3, column 1 .*decimal mark"),
        ("1e61,a\n2,b\n", {}, "row 1, column 1: .*limit"),
        ("1e-999999999,a\n2,b\n", {}, "row 1, column 1: .*limit"),
        ("1,a\n0." + "1" * 101 + ",b\n", {}, "row 2, column 1: .*limit"),
        ("1e-401,a\n2,b\n", {}, "row 1, column 1: .*limit"),
        ("1," * 4001 + "a\n" + "2," * 4001 + "b\n", {}, "limit is 4,000"),
        ("a,b,y\n", {}, "header and no data"),
        ("\n \n", {}, "no data"),
        ("1\n2\n", {}, "no feature"),
        ("words\n", {}, "no row has both"),
        ("1,a\n2,b\n".encode("utf-16"), {}, "not UTF-8"),
        ("1,a\n2,b\n".encode("utf-16-le"), {}, "not UTF-8"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_error_names_location_and_cause(load_table, text, options, message):
    with pytest.raises(DataError, match=message):
        load_table(text, **options)


def test_rejects_missing_or_oversized_file(load_table, monkeypatch, tmp_path):
    with pytest.raises(DataError, match="cannot read"):
        read_dataset(tmp_path / "absent.csv", TableOptions())
    monkeypatch.setattr(tables, "MAX_FILE_BYTES", 4)
    with pytest.raises(DataError, match="limit"):
        load_table("1,a\n2,b\n")
