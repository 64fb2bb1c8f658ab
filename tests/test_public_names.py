"""The library's page and its exported names keep in step."""

import re
from pathlib import Path

import pytest

import odds
import verify

PAGE = (Path(__file__).parent.parent / "docs" / "library.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("package", [odds, verify], ids=lambda package: package.__name__)
def test_every_public_name_is_documented(package):
    assert [name for name in package.__all__ if not re.search(rf"`(\w+\.)?{name}\b", PAGE)] == []


def test_every_member_in_a_table_of_classes_exists():
    classes = {name: getattr(package, name) for package in (odds, verify) for name in package.__all__}
    rows = re.findall(r"(?m)^\| `([A-Z]\w+)`[^|]*\|(.*)\|$", PAGE)
    assert len(rows) > 10
    for name, said in rows:
        owners = [classes[name], *(classes[one] for one in re.findall(r"`(\w+)`", said) if one in classes)]
        known = {member for one in owners for member in (*dir(one), *getattr(one, "__annotations__", ()))}
        assert set(re.findall(r"`([a-z_\d]+)`", said)) <= known, name
