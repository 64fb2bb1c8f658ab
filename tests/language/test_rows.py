import pytest

from odds.language.rows import plain_cell, read_row_key


@pytest.mark.parametrize(
    ("cell", "plain"),
    [
        ("**D6**", "D6"),
        ("***Claw.*** _Melee_ __attack__", "Claw. Melee attack"),
        ("by_30", "by_30"),
        ("_by_30_", "by_30"),
        ("`_raw_*`", "_raw_*"),
        ("2*3 and 2 * 3", "2*3 and 2 * 3"),
        ("~~old~~ ==new==", "old new"),
        ("[Ash](trees/ash_(tree).md) ![Yew](yew.png) [Oak][1]", "Ash Yew Oak"),
        ("[[Ash]] [[trees/yew|Yew]]", "Ash Yew"),
        ("2 [Proficiency]", "2 [Proficiency]"),
        ("one<br>two<BR />three", "one two three"),
        ('<span class="x">1</span>', "1"),
        ("a <b and c", "a <b and c"),
        ("1&ndash;3&nbsp;&lt;b&gt; R&D &copy", "1–3 <b> R&D &copy"),
        (r"\*star\* 1\-2 \[x\](y)", "*star* 1-2 [x](y)"),
        ("Fog[^1] Rain<sup>2</sup> Hail† Sleet*", "Fog Rain Hail Sleet"),
        ("", ""),
    ],
)
def test_plain_cell(cell, plain):
    assert plain_cell(cell) == plain


@pytest.mark.parametrize(
    ("key", "stretches"),
    [
        ("3", [(3, 3)]),
        ("**3.**", [(3, 3)]),
        ("+1", [(1, 1)]),
        ("−2", [(-2, -2)]),
        ("01-20", [(1, 20)]),
        ("1--3", [(1, 3)]),
        ("76 to 90", [(76, 90)]),
        ("2..5", [(2, 5)]),
        ("−4 to −1", [(-4, -1)]),
        ("-4--1", [(-4, -1)]),
        ("-1 – +1", [(-1, 1)]),
        ("2, 3", [(2, 2), (3, 3)]),
        ("1-2, 4, or 6+", [(1, 2), (4, 4), (6, None)]),
        ("2 or 12", [(2, 2), (12, 12)]),
        ("901-1,000", [(901, 1000)]),
        ("91+", [(91, None)]),
        ("6-", [(None, 6)]),
        ("1 or less", [(None, 1)]),
        ("7 or More", [(7, None)]),
        ("7 and up", [(7, None)]),
        ("≤3", [(None, 3)]),
        ("<3", [(None, 2)]),
        ("&gt; 3", [(4, None)]),
        ("01–20%", [(1, 20)]),
        (r"20\*", [(20, 20)]),
        ("00", [(0, 0)]),
    ],
)
def test_keys(key, stretches):
    assert read_row_key(key) == tuple(stretches)


@pytest.mark.parametrize("dash", "-‐‑‒–—―−~")
def test_every_dash(dash):
    assert read_row_key(f"1{dash}5") == read_row_key(f"1 {dash} 5") == ((1, 5),)


@pytest.mark.parametrize(
    ("key", "stretch"),
    [("00", (100, 100)), ("96-00", (96, 100)), ("00-09", (0, 9)), ("991-000", (991, 1000)), ("0", (0, 0))],
)
def test_percentile(key, stretch):
    assert read_row_key(key, percentile=True) == (stretch,)


@pytest.mark.parametrize(
    "key", ["", "—", "Ash", "1d6", "1.5", "5-3", "96-00", "1-2-3", "1st", "3 wolves", "1,", "9" * 5000]
)
def test_not_keys(key):
    assert read_row_key(key) is None
