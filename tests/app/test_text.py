import pytest

from sgdlab.app.text import file_name


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("Häuser 2024.csv", "Häuser-2024-out.csv"),
        ("../../etc/passwd", "etc-passwd-out.csv"),
        ('=1+1"\r\n<b>.xlsx', "1-1-b-out.csv"),
        ("???", "out.csv"),
    ],
)
def test_a_download_gets_a_plain_name(source, name):
    assert file_name(source, "out.csv") == name
