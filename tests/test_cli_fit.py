"""What `ckmeans fit` clusters, prints and writes."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from test_cli_runner import failure, fit, in_empty_folder, refusal, run, save  # noqa: F401

from ckmeans import KMeans

pytest.importorskip("duckdb")
pytest.importorskip("charset_normalizer")

PEOPLE = """id,name,age,income,team,notes
0001,Ann,20,30000,"red, dark",
0002,Bob,22,52000,,
0003,Cy,60,31000,blue,
0004,Di,62,50000,,
"""
STORES = "x,y\n0,0\n0,1\n4,0\n4,1\n"


def written():
    with open("out.csv", encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_the_summary_has_the_columns_and_the_centres_in_their_own_units():
    done = run("fit", save(PEOPLE), "--seed-column", "team", "--standardize", "--exclude", "income")
    assert (done.status, done.err) == (0, "")
    assert done.out.splitlines()[:7] == [
        "Read 4 rows; separated by commas",
        "Columns used, standardized: age",
        "Columns left out: id (numbers the rows), name (text), income (excluded),"
        " team (the seeds), notes (empty)",
        "",
        "cluster      class  size  age",
        "0             blue     2   61",
        "1        red, dark     2   21",
    ]


@pytest.mark.parametrize("init", ["k-means++", "random", "random-partition", "min-max", "robin"])
def test_the_result_is_the_library_s(init):
    X = np.random.default_rng(0).standard_normal((200, 3))
    table = "a,b,c\n" + "".join(",".join(map(str, row)) + "\n" for row in X)
    result = fit(table, "-k", 5, "--init", init, "--random-state", 7, "-o", "out.csv")
    model = KMeans(5, init=init, random_state=7).fit(X)
    assert (result["rows"], result["columns"]) == (200, ["a", "b", "c"])
    assert result["centers"] == model.cluster_centers_.tolist()
    assert (result["sizes"], result["inertia"]) == (model.cluster_sizes_.tolist(), model.inertia_)
    assert [int(row["cluster"]) for row in written()] == model.labels_.tolist()


def test_standardize_answers_the_warning_of_a_dominant_column():
    table = "x,big,same\n" + "".join(f"{i % 2},{i // 2 * 100},0.1\n" for i in range(40))
    assert "Column 'big' holds 100.0% of the variance" in run("fit", save(table), "-k", 2).err
    assert run("fit", save(table), "-k", 2, "--standardize").err == ""
    assert_allclose(
        sorted(fit(table, "--standardize", "--init", "random")["centers"]),
        [[0, 950, 0.1], [1, 950, 0.1]],
    )


@pytest.mark.parametrize(
    ("name", "cells", "is_used"),
    [
        ("n", "1 2 3 4", False),
        ("", "7 0 2 30", False),
        ("Unnamed: 0", "7 0 2 30", False),
        ("CustomerID", "17 3 950 41", False),
        ("order_id", "17 3 A9 41", False),
        ("id", " ".join(str(10**18 + i) for i in range(4)), False),
        ("cluster", "0 1 1 0", False),
        ("acid", "17 3 950 41", True),
        ("x", "1 2 4 5", True),
        ("x", "0.5 1.5 2.5 3.5", True),
    ],
)
def test_a_column_that_only_numbers_the_rows_is_left_out(name, cells, is_used):
    table = f"{name},y\n" + "".join(f"{cell},{len(cell)}.5\n" for cell in cells.split())
    assert len(fit(table)["columns"]) == 1 + is_used


def test_columns_that_are_asked_for_are_used():
    result = fit(PEOPLE, "--columns", "age,id", "-k", 1)
    assert (result["columns"], result["centers"]) == (["age", "id"], [[41, 2.5]])
    result = fit(PEOPLE, "--columns", "team,age", "-k", 1)
    assert result["columns"] == ["age", "team=blue", "team=red, dark"]
    assert (result["centers"], result["rows_missing"]) == ([[40, 0.5, 0.5]], 2)


def test_names_may_be_typed_loosely_and_hold_anything():
    table = 'Âge,"a,b","c""); DROP",x,x\n1,2,3,4,5\n7,7,7,7,7\n'
    result = fit(table, "--columns", "a\u0302ge, a,b", "--columns", 'c"); DROP,column5')
    assert result["columns"] == ["Âge", "a,b", 'c"); DROP', "x"]
    assert min(result["centers"]) == [1, 2, 3, 5]
    assert "column4 or column5" in refusal(table, "--exclude", "x")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--columns agee", "No column is named 'agee'. The columns are 'id', 'name', 'age',"),
        ("--exclude agee", "No column is named 'agee'"),
        ("--columns age --exclude age", "no column to cluster"),
        ("--seed-column notes", "no seeds"),
        ("--seed-column name", "-k is 2, but the seeds have 4 classes"),
        ("-k 5", "only 4 complete rows"),
        ("-o out.parquet", "cannot be .parquet"),
    ],
)
def test_options_that_do_not_fit_the_table_are_refused(options, cause):
    assert cause in refusal(PEOPLE, *options.split())


@pytest.mark.parametrize(
    "options",
    ["", "-k 0", "-k x", "-k 2 --keep-seeds", "-k 2 --encoding x", "--seed-column x --init random"],
)
def test_bad_options_get_the_usage(options):
    done = run("fit", save(STORES), *options.split())
    assert (done.status, done.err[:18]) == (2, "usage: ckmeans fit")


def test_seeds_name_their_clusters_in_the_output():
    table = 'x,kind\n0,"a, ""b"""\n1,\n10,NA\n11,z\n30,-1\n31,\n,z\n'
    result = fit(table, "-k", 3, "--seed-column", "kind", "-o", "out.csv")
    assert result["classes"] == ['a, "b"', "z", None]
    assert [row["cluster"] for row in written()] == [*"001122", ""]
    assert [row["cluster_class"] for row in written()] == ['a, "b"'] * 2 + ["z"] * 2 + [""] * 3


def test_numbered_classes_keep_their_numbers_and_kept_seeds_their_class():
    table = "x,kind\n0,2.0\n1,2\n9,2\n10,0\n11,0\n30,\n"
    for options, expected in [([], "220001"), (["--keep-seeds"], "222001")]:
        fit(table, "-k", 3, "--seed-column", "kind", "-o", "out.csv", *options)
        assert "".join(row["cluster"] for row in written()) == expected


def test_a_class_does_not_vanish_with_its_incomplete_rows():
    assert "class 'b'" in refusal("x,kind\n0,a\n5,\n,b\n9,\n", "--seed-column", "kind")


def test_the_output_can_be_clustered_again():
    first = fit(STORES, "-o", "first.csv")
    assert fit(Path("first.csv"), "-o", "out.csv")["centers"] == first["centers"]
    assert [*written()[0]] == ["x", "y", "cluster", "cluster_2"]


def test_k_is_chosen():
    rng = np.random.default_rng(0)
    X = 20 * np.eye(4).repeat(30, axis=0) + rng.standard_normal((120, 4))
    table = "\n".join(",".join(map(str, row)) for row in X)
    assert fit(table, "-k", "auto")["sizes"] == [30] * 4
    assert "Chose k = 2" in run("fit", save(STORES), "-k", "auto").out


def test_steps_show_the_partition_matrix_of_a_small_table():
    table = save("x,kind\n0,a\nNA,\n1,b\n4,\n5,\n")
    lines = run("fit", table, "--seed-column", "kind", "--steps").out.splitlines()
    assert lines[:8] == [
        "Iteration 1: 1 row moved, inertia 4.222222",
        "cluster  size      x",
        "0           2  0.000",
        "1           2  3.333",
        "Partition matrix:",
        "row        1  3  4  5",
        "cluster 0  1  1  0  0",
        "cluster 1  0  0  1  1",
    ]
    done = run("fit", save(STORES + STORES[4:] * 10), "-k", 2, "--steps", "--json")
    assert json.loads(done.out)["sizes"] == [22, 22]
    assert "Iteration 1" in done.err
    assert "Partition" not in done.err


def test_a_terminal_sees_progress_which_is_then_erased():
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    watched = run("fit", save(STORES), "-k", 2, err=Terminal())
    assert "\rIteration 1" in watched.err
    assert not watched.err.split("\r")[-2].strip()
    assert watched.out == run("fit", save(STORES), "-k", 2).out


def test_names_cannot_act_on_the_terminal():
    done = run("fit", save('"\x1b[2Jx\ry",z\n1,1\n900,2\n'), "-k", 2)
    for text in (done.out, done.err):
        assert r"\x1b[2Jx\ry" in text
        assert not {"\x1b", "\r"} & {*text}


def test_centres_that_differ_little_are_printed_apart():
    done = run("fit", save("t\n1700000000\n1700000001\n1700000004\n1700000005\n"), "-k", 2)
    assert {"1700000000.5", "1700000004.5"} <= {*done.out.split()}


def test_the_plot_has_the_names_as_text():
    matplotlib = pytest.importorskip("matplotlib")
    table = "$\\bad{$,y,kind\n0,0,$\\a$\n0,1,\n4,0,b\n4,1,\n"
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        fit(table, "--seed-column", "kind", "--plot", "plot.svg")
    picture = Path("plot.svg").read_text("utf-8")
    assert ">$\\bad{$<" in picture
    assert ">$\\a$<" in picture
    fit(table, "--plot", "plot.png")
    assert Path("plot.png").read_bytes().startswith(b"\x89PNG")
    assert "must end in" in refusal(table, "--plot", "plot.txt")
    assert "two outputs" in failure("fit", "in.csv", "-k", 2, "-o", "a.png", "--plot", "a.png")
