"""matmul against NumPy in float64, and the matrix files that it reads."""

import numpy as np
import pytest
from matrices import assert_agrees, white
from pictures import LAYOUTS, noise

MATRIX = np.array([[1, -2, 0.5], [30, 0, -0.25]])


@pytest.mark.parametrize(("dtype", "channels"), [*LAYOUTS[1:5], (np.float32, 1)])
@pytest.mark.parametrize(("rows", "columns"), [(1, 1), (200, 7), (5, 290), (None, 33), (13, None)])
def test_agrees_with_numpy(cuimg, rng, tmp_path, dtype, channels, rows, columns):
    width, height = 131, 261
    pixels = noise(rng, width, height, channels, dtype)
    expected = np.moveaxis(np.atleast_3d(pixels / float(white(pixels))), 2, 0)
    steps = "matmul"
    if rows:
        left = rng.random((rows, height)) - 0.25
        np.save(tmp_path / "left.npy", left)
        steps, expected = steps + ":left=left.npy", left @ expected
    if columns:
        right = rng.random((width, columns)) - 0.25
        np.savetxt(tmp_path / "right.txt", right)
        steps, expected = steps + ":right=right.txt", expected @ right
    assert_agrees(np.atleast_3d(cuimg.apply(steps, pixels)), np.moveaxis(expected, 0, 2))


@pytest.mark.parametrize("side", ["left", "right"])
def test_a_mismatch_names_both_shapes(cuimg, rng, tmp_path, side):
    np.save(tmp_path / "m.npy", MATRIX)
    np.save(tmp_path / "in.npy", noise(rng, 7, 5, 1))
    message = cuimg.error(f"matmul:{side}=m.npy", "in.npy", "out.npy", status=3)
    assert f"{side} matrix has 2 rows and 3 columns, and the image 5 rows and 7 columns" in message


def test_needs_a_matrix(cuimg):
    assert "matmul:left=FILE" in cuimg.error("matmul", "in.npy", "out.npy", status=2)


def read_back(cuimg, name, columns):
    return cuimg.apply(f"matmul:left={name}", np.eye(columns, dtype=np.float32))


@pytest.mark.parametrize(
    "text",
    [
        "1 -2 0.5\n30 0 -0.25\n",
        "1\t-2\t.5\r\n+3e1\t0.\t-2.5E-1",
        "1,-2,0.5\r30,0,-0.25\r",
        "\ufeff1, -2, 0.5,\r\n30, 0, -0.25,\r\n,,,\r\n",
        "# a title, 1,5\n\n   1   -2   0.5  # the first row\n \t\n  30    0  -0.25\n\n",
        "1;-2;0.5\n30; 0; -0.25\n",
        '"1","-2","0.5"\n"30","0","-0.25"\n',
        "1 \u22122 0.5\n30 0 \u22120.25\n",
    ],
)
def test_text_as_people_save_it(cuimg, tmp_path, text):
    (tmp_path / "m.txt").write_bytes(text.encode())
    assert (read_back(cuimg, "m.txt", 3) == MATRIX).all()


@pytest.mark.parametrize("text", ["0,1\n1,0\n", "0, 5\n0, 25\n", "0,0.5\n0,2\n"])
def test_two_columns_that_are_no_decimal_commas(cuimg, tmp_path, text):
    (tmp_path / "m.csv").write_text(text)
    assert (read_back(cuimg, "m.csv", 2) == np.loadtxt(tmp_path / "m.csv", delimiter=",")).all()


def test_columns_padded_to_one_width(cuimg, tmp_path):
    matrix = np.outer([1, 4, 6, 4, 1], [1, 4, 6, 4, 1])
    np.savetxt(tmp_path / "m.csv", matrix, fmt="%2d", delimiter=",")
    assert (read_back(cuimg, "m.csv", 5) == matrix).all()


@pytest.mark.parametrize("dtype", ["<f4", ">f8", "i1", "<i4", ">i8", "u1", "<u8", "?"])
@pytest.mark.parametrize("order", "CF")
def test_npy_of_any_real_type(cuimg, tmp_path, dtype, order):
    values = MATRIX * 4 if np.dtype(dtype).kind in "fi" else np.abs(MATRIX * 4)
    matrix = values.astype(dtype, order=order)
    np.save(tmp_path / "m.npy", matrix)
    assert (read_back(cuimg, "m.npy", 3) == matrix).all()


def refusal(cuimg, name):
    """The matrix is refused before the image, which does not exist, is looked for."""
    message = cuimg.error(f"matmul:left={name}", "in.npy", "out.npy", status=2)
    assert name in message
    return message


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"# rows\n1 2 3\n\n4 5\n", "line 4: has 2 numbers, but line 2 has 3"),
        (b"1 2\r\n3 four\r\n", "line 2: has 'four', which is not a number"),
        (b"1,2\n#N/A,4\n", "line 2: has '#N/A', which is not a number"),
        (b"1/9 1/9\n", "line 1: has '1/9', which is not a number"),
        (b"0x10 1\n", "line 1: has '0x10', which is not a number"),
        (b"0,5 0,25\n", "line 1: seems to have a decimal comma"),
        (b"1;2\n0,5;1\n", "line 2: seems to have a decimal comma"),
        (b"0,5, 0,25\n", "line 1: seems to have a decimal comma"),
        (b'"0,5","1"\n', "line 1: seems to have a decimal comma"),
        (b"0,05\n0,95\n", "line 1: seems to have a decimal comma"),
        (b"0,5\n", "line 1: seems to have a decimal comma"),
        (b"#\r\n0,25\r\n-0,5\r\n", "line 2: seems to have a decimal comma"),
        (b"1 2; 3 4\n", "line 1: mixes semicolons"),
        (b"1,,3\n", "line 1: has an empty cell"),
        (b"1 2\n3 nan\n", "line 2: has 'nan', which is not a finite number"),
        (b"-Inf\n", "line 1: has '-Inf', which is not a finite number"),
        (b"1e39\n", "line 1: has '1e39', which is not a finite number"),
        (b"# nothing\n", "has no numbers"),
        ("1 2\n".encode("utf-16"), "UTF-16"),
        pytest.param(b"1 " * 16385, "line 1: is over the limit of 16384 columns", id="wide"),
        pytest.param(b"1\n" * 16385, "line 16385: is over the limit of 16384 rows", id="tall"),
    ],
)
def test_bad_text_names_the_line_and_the_cause(cuimg, tmp_path, text, cause):
    (tmp_path / "m.txt").write_bytes(text)
    assert cause in refusal(cuimg, "m.txt")


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.array([[1, 2], [np.inf, 3]]), "[1, 0] is inf"),
        (np.ones((2, 2, 2)), "2 dimensions"),
        (np.ones((0, 2)), "0 rows"),
        (np.ones((1, 16385)), "16384"),
        (np.ones((2, 2), complex), "integers, float32 or float64"),
    ],
)
def test_bad_arrays_name_the_cause(cuimg, tmp_path, array, cause):
    np.save(tmp_path / "m.npy", array)
    assert cause in refusal(cuimg, "m.npy")


def test_a_missing_or_truncated_file(cuimg, tmp_path):
    assert "No such file" in refusal(cuimg, "m.npy")
    np.save(tmp_path / "m.npy", MATRIX)
    (tmp_path / "m.npy").write_bytes((tmp_path / "m.npy").read_bytes()[:-1])
    assert "truncated" in refusal(cuimg, "m.npy")


def test_matrices_that_can_overflow_are_refused(cuimg, tmp_path):
    (tmp_path / "m.txt").write_text("1e19 -1e19\n1e19 1e19\n")
    white = np.full((2, 2), 255, np.uint8)
    assert np.allclose(cuimg.apply("matmul:left=m.txt", white), [[0, 0], [2e19, 2e19]])
    steps = "matmul:left=m.txt:right=m.txt,spectrum"
    assert "4e+38" in cuimg.error(steps, "apply-in.npy", "out.png", status=2)
    steps = "matmul:left=m.txt,matmul:right=m.txt,spectrum"
    assert "4e+38" in cuimg.error(steps, "apply-in.npy", "out.png", status=3)
    cuimg("matmul:left=m.txt,depth=8,matmul:right=m.txt,spectrum", "apply-in.npy", "out.png")


def test_gains_add_up_along_a_chain(cuimg, tmp_path):
    for name, scale in [("up", 1e20), ("down", 1e-20), ("huge", 3e38)]:
        np.savetxt(tmp_path / name, scale * np.eye(2))
    steps = "matmul:left=up,matmul:left=down,matmul:left=up"
    assert np.allclose(cuimg.apply(steps, np.full((2, 2), 255, np.uint8)), 1e20)
    steps = "matmul:left=huge,dct,spectrum"
    assert "6e+38" in cuimg.error(steps, "apply-in.npy", "out.png", status=3)


@pytest.mark.parametrize("steps", ["matmul:left=m.txt", "dct", "idct=2"])
def test_a_result_that_overflows_is_not_written(cuimg, tmp_path, steps):
    (tmp_path / "m.txt").write_text("1 1\n")
    np.save(tmp_path / "in.npy", np.full((2, 2), 3e38, np.float32))
    assert "in.npy: the result overflows" in cuimg.error(steps, "in.npy", "out.npy", status=3)
    assert not (tmp_path / "out.npy").exists()
