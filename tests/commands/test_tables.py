"""Text tables, as people type them and as programs save them."""

import numpy as np
import pytest
from snapshot_files import BODY, as_read, assert_same, make_bodies, numbered, table_rows, write_table

BODIES = make_bodies()
NAMES = "id type mass x y z vx vy vz".split()
ROWS = table_rows(BODIES)


def table(separator=" ", names=NAMES, rows=ROWS):
    return "".join(separator.join(row) + "\n" for row in [names, *rows] if row)


def with_cell(row, column, text, separator=","):
    rows = [list(cells) for cells in ROWS]
    rows[row][column] = text
    return table(separator, rows=rows)


def fortran(row):
    return row[:2] + [f"{float(cell):25.16E}".replace("E", "D") for cell in row[2:]]


VARIANTS = {
    "spaces": table(),
    "tabs": table("\t"),
    "commas": table(", "),
    "semicolons and decimal commas": table(";").replace(".", ","),
    "numpy": "# " + table(rows=[[f"{float(cell):.18e}" for cell in row] for row in ROWS]),
    "numpy with another separator in its header": "# " + " ".join(NAMES) + "\n" + table(",", names=None),
    "pandas with its index": table(",", ["", *NAMES], [[str(n), *row] for n, row in enumerate(ROWS)]),
    "excel": "\ufeff" + table(",").replace("\n", ",,\r\n") + ",,,,,,,,,,\r\n",
    "old mac": table().replace("\n", "\r"),
    "quoted": table(",", [f'"{name}"' for name in NAMES], [[f'"{cell}"' for cell in row] for row in ROWS]),
    "fortran": table(rows=map(fortran, ROWS)),
    "reversed in capitals": table(" ", NAMES[::-1], [row[::-1] for row in ROWS]).upper(),
    "title": "Run 12 of 2024, 3 galaxies\n\n" + table(),
    "comments": "% made by hand\n" + table().replace("\n", "  # a note\n\n  # x y z are in kpc\n"),
    "no last newline": table().rstrip(),
    "units in names": table(" ", "ID Type Mass (1e10 Msun) x [kpc] y[kpc] pos_z v_x v_y v_z".split()),
    "row of units": table(",", rows=[["", "", "Msun", *["kpc"] * 3, *["km/s"] * 3], *ROWS]),
    "other columns": table(",", ["name", *NAMES], [['"Ceres, é"', *row] for row in ROWS]),
    "copied from a paper": table("\u00a0").replace("-", "\u2212"),
    "joined with cat": "# " + table(rows=ROWS[:4]) + "# " + table(rows=ROWS[4:]),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_reads_as_the_clean_table(orbis, variant):
    (orbis.folder / "in").write_bytes(VARIANTS[variant].encode())
    assert_same(as_read(orbis, "in")[0], BODIES)


@pytest.mark.parametrize("variant, ranks", [("comments", 7), ("excel", 3), ("no last newline", 2)])
def test_ranks_share_a_table_at_its_line_ends(orbis, variant, ranks):
    (orbis.folder / "in").write_bytes(VARIANTS[variant].encode())
    assert_same(as_read(orbis, "in", ranks=ranks)[0], BODIES)


def test_a_table_longer_than_the_buffer(orbis):
    bodies = make_bodies((0, 20000, 100))
    write_table(orbis.folder / "in", bodies)
    assert_same(as_read(orbis, "in", ranks=3)[0], bodies)


def test_numbers_are_rounded_as_python_rounds_them(orbis):
    random = np.random.default_rng(2)
    values = random.normal(size=30000) * 10.0 ** random.integers(-30, 30, 30000)
    cells = [f"{value:.{random.integers(21)}{random.choice(list('efg'))}}" for value in values]
    cells += [
        "9007199254740993",
        "1e23",
        "-0",
        "+.5",
        "5.",
        "4.9e-324",
        "18446744073709551617",
        "1E+022",
        "0",
    ]
    cells += [f"{2**52 + n}.{digits}" for n in range(4) for digits in (499, 5, 501)]  # about halfway
    rows = [["1", *cells[n : n + 3]] for n in range(0, len(cells), 3)]
    (orbis.folder / "in").write_text(table(" ", "m x y z".split(), rows))
    assert as_read(orbis, "in")[0]["pos"].tobytes() == np.array([float(cell) for cell in cells]).tobytes()


def test_bodies_without_id_type_or_velocity_are_numbered_halo_bodies_at_rest(orbis):
    (orbis.folder / "in").write_text("x y z m\n1 2 3 4\n5 6 7 0\n")
    assert_same(as_read(orbis, "in")[0], np.array([(1, 1, 4, (1, 2, 3), 0), (1, 2, 0, (5, 6, 7), 0)], BODY))


def test_the_order_of_unnamed_columns_is_asked_for_and_taken(orbis):
    (orbis.folder / "in").write_text(table(names=None))
    assert "input.columns=m,x,y,z,vx,vy,vz" in orbis.refusal("info", "in", ranks=2)
    found, _ = as_read(orbis, "in", "input.columns=skip,type,M,x,y,z,vx,vy,vz")
    assert_same(found, numbered(BODIES))


REFUSALS = {
    "empty": ("", "holds no bodies"),
    "only a header": (table(rows=[]), "holds no bodies"),
    "word in the first row": (with_cell(0, 3, "n/a"), "in:2: x is 'n/a'"),
    "empty cell": (with_cell(4, 2, ""), "in:6: mass is ''"),
    "failed formula": (with_cell(3, 4, "#DIV/0!"), "in:5: y is '#DIV/0!'"),
    "failed formula first": (with_cell(3, 0, "#N/A"), "in:5: id is '#N/A'"),
    "thousands or decimals": ("m;x;y;z\n1,250;1;2;3\n", "in:2: mass is '1,250'"),
    "two decimal marks": (with_cell(1, 2, "1,5", ";"), "in:3: mass is '1,5'"),
    "hexadecimal": (with_cell(1, 2, "0x10"), "in:3: mass is '0x10'"),
    "overflow": (with_cell(1, 3, "1e999"), "in:3: body 2"),
    "rounded id": (with_cell(1, 0, "1.8e19"), "in full if above 2^53"),
    "id above 64 bits": (with_cell(1, 0, str(2**64)), "in:3: id"),
    "type 6": (with_cell(1, 1, "6"), "from 0 to 5"),
    "short row": (table() + "1 1 1 1 1 1\n", "in:14: the row has 6 fields"),
    "long row": (with_cell(2, 8, "1,2"), "in:4: the row has 10 fields"),
    "no mass": (table().replace("mass", "weight"), "no column named mass"),
    "unknown velocities": (table().replace("vx vy vz", "u v w"), "no column named vx"),
    "two masses": (table().replace("type", "m"), "more than one column for mass"),
    "joined in two orders": ("# m x y z\n1 2 3 4\n# x y z m\n2 3 4 1\n", "second header"),
    "endless line": (table() + "1 " * 200000 + "\n", "a line of over"),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_a_doubtful_table_is_refused_with_its_cause(orbis, case):
    text, cause = REFUSALS[case]
    (orbis.folder / "in").write_text(text)
    assert cause in orbis.refusal("info", "in")


def test_utf16_is_refused_with_the_remedy(orbis):
    (orbis.folder / "in").write_text(table("\t"), encoding="utf-16")
    assert "UTF-8 CSV" in orbis.refusal("info", "in")


@pytest.mark.parametrize(
    "columns, cause", [("id,type,x,y,z,vx,vy,vz,m", "column 3 is mass in the header"), ("m,x,y", "named z")]
)
def test_wrong_input_columns_are_refused(orbis, columns, cause):
    (orbis.folder / "in").write_text(table())
    assert cause in orbis.refusal("info", "in", f"input.columns={columns}")
