import pytest

from graphdist.api.options import keyword_errors
from graphdist.errors import InputError


@pytest.mark.parametrize(
    ("flags", "keywords"),
    [
        ("add --missing zero", "add missing='zero'"),
        ("choose with --directed or --undirected", "choose with directed=True or directed=False"),
        ("bad value 'lg' for --weights: no", "bad value 'lg' for weights=: no"),
        ("with --weights log or --threshold 0.5", "with weights='log' or threshold=0.5"),
        ("use --since and --until, or --window 1d.", "use since= and until=, or window='1d'."),
        ("--columns source,target,time (and --window 1d)", "columns='source,target,time' (and window='1d')"),
        ("add --time-format '%d/%m %H'", "add time_format='%d/%m %H'"),
        ("a--weights.csv was run with --neighbors", "a--weights.csv was run with --neighbors"),
    ],
)
def test_flags_become_keywords(flags, keywords):
    @keyword_errors
    def fail():
        raise InputError(flags)

    with pytest.raises(InputError) as caught:
        fail()
    assert str(caught.value) == keywords
