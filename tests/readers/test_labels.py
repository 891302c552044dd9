import pandas as pd
import pyarrow as pa
import pytest

from graphdist.errors import GraphdistError
from graphdist.readers.labels.options import LabelOptions
from graphdist.readers.labels.resolve import display_names, resolve_labels
from graphdist.storage.local_store import LocalStore

GRAPHS = pa.table({"graph": ["sub-1_ses-1", "sub-1_ses-2", "sub-10_ses-1", "sub-2_ses-1"], "label": ["own"] * 4})
TABLE = "participant_id,group,sex\nsub-1,ctl,f\nsub-10,pat,n/a\nsub-7,pat,m\n"


def labels(folder, table=None, **options):
    if table is not None:
        (folder / "labels.csv").write_text(table)
        options["labels"] = str(folder / "labels.csv")
    return resolve_labels(LocalStore(), GRAPHS, LabelOptions(**options)).to_pydict()


def test_a_key_is_the_id_or_begins_it_up_to_a_separator(tmp_path):
    found = labels(tmp_path, TABLE, label_column="Group")
    assert list(found) == ["label", "group", "sex", "sub", "ses", "participant_id"]
    assert (found["label"], found["sex"]) == (["ctl", "ctl", "pat", None], ["f", "f", None, None])
    assert found["ses"] == ["1", "2", "1", "1"]


@pytest.mark.parametrize(
    "table",
    [
        "sub-1\tctl\nsub-10\tpat\nsub-1_ses-2\tlate\n",
        "\ufeffCohort A\n\nid;group\r\nsub-1;ctl\r\nsub-10;pat\r\nsub-1_ses-2;late\r\n",
        ",id,group\n0,sub-1,ctl\n1,sub-10,pat\n2,sub-1_ses-2,late\n",
        '"id" "group"\n"1" "sub-1" "ctl"\n"2" "sub-10" "pat"\n"3" "sub-1_ses-2" "late"\n',
    ],
)
def test_the_longest_key_wins_however_the_file_is_spelled(tmp_path, table):
    assert labels(tmp_path, table)["label"] == ["ctl", "late", "pat", None]


def test_labels_from_the_table_a_pattern_or_an_entity(tmp_path):
    assert labels(tmp_path)["label"] == ["own"] * 4
    assert labels(tmp_path, label_pattern=r"sub-(\d+)")["label"] == ["1", "1", "10", "2"]
    assert labels(tmp_path, label_column="sub")["label"] == ["1", "1", "10", "2"]


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (TABLE, {}, "among group, sex"),
        (TABLE, {"label_column": "age"}, "age is not a label column"),
        ("id,group\n1,ctl\n", {}, "no id '1'"),
        ("id,group\nsub-1,ctl\nsub-1,pat\n", {}, "two different rows for sub-1"),
        ("id,group\nsub-1,\n", {}, "empty for every graph"),
        (None, {"label_pattern": "("}, "not a regular expression"),
        (None, {"label_pattern": "x(.)"}, "matches no graph"),
        (None, {"labels": "absent.csv"}, "no file absent.csv"),
    ],
)
def test_bad_labels(tmp_path, table, options, message):
    with pytest.raises(GraphdistError, match=message):
        labels(tmp_path, table, **options)


def test_node_names_must_cover_every_node(tmp_path):
    (tmp_path / "names.txt").write_text("nodeID nodeLabel\n1 Left Insula\n2 Pons\n3 Right Insula\n")
    options = LabelOptions(node_names=str(tmp_path / "names.txt"))
    assert display_names(LocalStore(), ["2", "1"], options) == ["Pons", "Left Insula"]
    with pytest.raises(GraphdistError, match=r"no name for node 0.*start at 1"):
        display_names(LocalStore(), ["0", "1", "2"], options)


def test_a_phenotype_file_is_joined_on_its_id_column(tmp_path):
    table = ",SITE,FILE_ID,DX,IQ,notes\n0,a,no_file,1,90,\n1,a,no_file,2,91,\n"
    table += '2,b,sub-1,1,-9999,"moved,\ntwice"\n3,b,sub-2,2,99,\n'
    with pytest.raises(GraphdistError, match="try --id-column FILE_ID"):
        labels(tmp_path, table, label_column="DX")
    found = labels(tmp_path, table, label_column="DX", id_column="file_id")
    assert (found["label"], found["IQ"]) == (["1", "1", None, "2"], [None, None, None, "99"])
    assert found["notes"][0] == "moved, twice"
    assert found["subject"] == found["FILE_ID"] == ["sub-1", "sub-1", None, "sub-2"]


def test_labels_from_the_sheet_of_a_workbook_that_holds_them(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "labels.xlsx") as book:
        pd.DataFrame({"about": ["cohort A"]}).to_excel(book, sheet_name="cover")
        pd.DataFrame({"id": ["sub-1", "sub-2"], "group": [1.0, 2.0]}).to_excel(book, sheet_name="people")
    assert labels(tmp_path, labels=str(path))["label"] == ["1", "1", None, "2"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_labels_in_another_encoding(tmp_path, encoding):
    (path := tmp_path / "labels.csv").write_text("id,group\nsub-1,témoin\n", encoding)
    with pytest.raises(GraphdistError, match="--encoding"):
        labels(tmp_path, labels=str(path))
    assert (
        resolve_labels(LocalStore(), GRAPHS, LabelOptions(labels=str(path)), encoding)["label"][0].as_py() == "témoin"
    )


@pytest.mark.parametrize(
    ("folders", "is_label"),
    [(["asd", "asd", "td", "td"], True), (["a", "b", "c", "d"], False), (["sub-1"] * 2 + ["sub-2"] * 2, False)],
)
def test_subfolders_are_the_labels_if_they_hold_groups(folders, is_label):
    graphs = pa.table({"graph": list("wxyz"), "label": pa.nulls(4, pa.string()), "folder": folders})
    found = resolve_labels(LocalStore(), graphs, LabelOptions()).to_pydict()
    assert found.get("label") == (folders if is_label else None)


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize(
    "text",
    [
        "Left Insula\nPons\nRight Insula\n",
        "Left Insula,Pons,Right Insula\n",
        "region\nLeft Insula\nPons\nRight Insula\n",
        "Background\nLeft Insula\nPons\nRight Insula\n",
        "lobe,name\nx,Left Insula\ny,Pons\nx,Right Insula\n",
        "index,name\n0,Background\n1,Left Insula\n2,Pons\n3,Right Insula\n",
        "0 Unknown\n1 Left Insula\n2 Pons\n3 Right Insula\n",
    ],
)
def test_node_names_by_position(tmp_path, text, first):
    (path := tmp_path / "names.txt").write_text(text)
    found = display_names(LocalStore(), [str(first + k) for k in (2, 0, 1)], LabelOptions(node_names=str(path)))
    assert found == ["Right Insula", "Left Insula", "Pons"]


@pytest.mark.parametrize(
    ("text", "nodes", "message"),
    [
        ("a\nb\nc\nd\n", "012", "4 names for 3 nodes"),
        ("a\nb\nc\n", "025", "not numbered from 0 or 1"),
        ("0,Background\n1,a\n2,b\n3,c\n4,d\n", "012", "4 regions after Background"),
    ],
)
def test_names_that_might_be_shifted_are_refused(tmp_path, text, nodes, message):
    (path := tmp_path / "names.txt").write_text(text)
    with pytest.raises(GraphdistError, match=message):
        display_names(LocalStore(), list(nodes), LabelOptions(node_names=str(path)))


def test_graph_names_may_leave_graphs_out(tmp_path):
    (path := tmp_path / "names.csv").write_text("graph,name\nsub-10,Ten\nsub-1_ses-2,Again\n")
    assert labels(tmp_path, graph_names=str(path))["graph name"] == [None, "Again", "Ten", None]
