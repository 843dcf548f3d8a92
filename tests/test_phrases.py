import pytest

from sgdlab.phrases import listing, number, percent


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0, "0"),
        (-0.0, "0"),
        (68123.4, "68,123"),
        (-0.012345, "−0.0123"),
        (2.5, "2.5"),
        (100, "100"),
        (3e-9, "3e−9"),
    ],
)
def test_number(value, text):
    assert number(value) == text


def test_a_share_is_not_rounded_to_all_or_nothing():
    shares = [0.9, 0.9961, 0.999999, 1, 0.0004]
    assert [percent(share) for share in shares] == ["90%", "99.6%", "over 99.99%", "100%", "0.04%"]


def test_listing():
    assert [listing("abc"[:n], most=2) for n in (1, 2, 3)] == ["“a”", "“a” and “b”", "“a”, “b” and 1 more"]
