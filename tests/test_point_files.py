import numpy as np
import pytest

import minsum
from minsum.formats.points import UnclearColumns, read_point_table, read_points


def read(tmp_path, content):
    path = tmp_path / "points.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_points(path).tolist()


@pytest.mark.parametrize(
    "content",
    [
        "1.5,2\n30,-4.25\n5,6",
        "x,y\r\n1.5,2\r\n\r\n30,-4.25\r\n,\r\n5,6\r\n",
        "\ufeffOutline of cell 7\n\nY (px);X (px)\n2;1,5\n-4,25;30\n6;5\n",
        " \tLabel\tArea\tX\tY\n1\ta.tif\t9\t1.5\t2\n2\ta.tif\t9\t30\t-4.25\n3\ta.tif\t9\t5\t6\n",
        '"1,5","2"\n"30","-4,25"\n"5","6"\n',
        "# x y\n 1.5   2\n3e1 −4.25\n# checked\n5 6\n",
        "Start 12:00:01 end 13:00:00\n1.5 2\n30 -4.25\n5 6\n",
        "Northing,Easting,450,500\n2,1.5,1,1\n-4.25,30,1,1\n6,5,1,1\n",
        "Name,x,y,\nAda,1.5,2,\nBo,30,-4.25,\nMax,5,6,\nTotal,36.5,3.75,\n",
        " ,X,Y\n1,1.5,2\n2,30,-4.25\n3,5,6\nMean,12.2,1.25\nSD,15,5\nMin,1.5,-4.25\nMax,30,6\n",
        "0,1.5,2\n1,30,-4.25\n2,5,6\n",
        "row,column\r2,1.5\r-4.25,30\r6,5\r",
        "[[1.5, 2], [30, -4.25], [5, 6]]",
        "x\ty\n1.5\t2\n30\t-4.25\n5\t6".encode("utf-16"),
        "Größe\nx,y\n1.5,2\n30,-4.25\n5,6".encode("cp1252"),
    ],
)
def test_files_as_people_save_them(tmp_path, content):
    assert read(tmp_path, content) == [[1.5, 2], [30, -4.25], [5, 6]]


@pytest.mark.parametrize("number", ["1,200.5", "1.200,5", "1\u00a0200,5"])
def test_thousands_marks_that_cannot_be_anything_else(tmp_path, number):
    assert read(tmp_path, f"x;y\npx;px\n{number};2\n") == [[1200.5, 2]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "two numbers"),
        ("x,y\n1,2\n3,\n5,6", "line 3"),
        ("x,y\n#N/A,2\n3,4", "line 2"),
        ("1,n/a\n3,4\n5,6", "line 1"),
        ("1,2,3\n7,5,6", "names x and y"),
        ("x;y\n1,200;5\n3;4", "thousands"),
        ("x,y\n1,5,2,5\n3,0,4,0", "more cells"),
        ('{"x": 1}', "pairs"),
        ("[[1, 1e999]]", "finite"),
    ],
)
def test_unclear_files_name_the_cause(tmp_path, content, message):
    with pytest.raises(minsum.InputError, match=message):
        read(tmp_path, content)


def table(tmp_path, content, columns=()):
    path = tmp_path / "points.csv"
    path.write_text(content, encoding="utf-8")
    return read_point_table(path, columns)


def test_other_columns_are_kept_as_they_were_written(tmp_path):
    points, extras = table(tmp_path, "Survey\nID;X;Y;Z;Note\n007;1,5;2;-3,25;'=ﬁrst\n\n008;4;5;6\n")
    assert points.tolist() == [[1.5, 2], [4, 5]] and extras.headings == ("ID", "Z", "Note")
    assert extras.rows == (("007", "-3,25", "=ﬁrst"), ("008", "6", "")) and extras.name_column == 0
    assert "z column" in extras.remark


@pytest.mark.parametrize("columns", [("East", "north"), ("3", "4")])
def test_unclear_columns_are_offered_and_can_be_picked(tmp_path, columns):
    content = "Site 4\nname,area,east,north\na,9,1,2\nb,7,3,4\n"
    with pytest.raises(UnclearColumns) as unclear:
        table(tmp_path, content)
    assert unclear.value.choices == ("area", "east", "north")
    points, extras = table(tmp_path, content, columns)
    assert points.tolist() == [[1, 2], [3, 4]] and extras.rows == (("a", "9"), ("b", "7"))


@pytest.mark.parametrize(
    "content",
    [
        "RA,Dec\n359.5,-68\n0.5,-68\n0,-67.5",
        "name\tDEJ2000\t_RAJ2000\na\t-68\t359.5\nb\t-68\t0.5\nc\t-67.5\t0",
        "ra,dec\n23:58:00,-68:00:00\n00:02:00.0,-68:00:00\n0:00:00,-67:30:00",
        "RA (J2000),Dec (J2000)\n23 58 00,-68 00 00\n00 02 00,-68 00 00\n00 00 00,-67 30 00",
        "raMean,decMean\n359.5,-68\n0.5,-68\n0,-67.5",
        "lat,lon\n-68,-0.5\n-68,0.5\n-67.5,0",
        "RA (deg),Dec (deg)\n359:30:00,-68:00:00\n0:30:00,-68:00:00\n0:00:00,-67:30:00",
        "ra (rad),dec (rad)\n-0.00872665,-1.18682389\n0.00872665,-1.18682389\n0,-1.17809725",
        "RA (h);Dec (deg)\n23,9666667;-68\n0,0333333;-68\n0;-67,5",
    ],
)
def test_right_ascension_and_declination_are_projected(tmp_path, content):
    (west, east, north), extras = table(tmp_path, content)
    assert west - east == pytest.approx([np.cos(np.radians(68)), 0], abs=1e-4)
    assert north - (west + east) / 2 == pytest.approx([0, -0.5], abs=1e-3)
    assert extras.sky_centre[1] == pytest.approx(-67.83, abs=0.01)
