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
