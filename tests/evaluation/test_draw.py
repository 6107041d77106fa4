from collections import Counter
from itertools import combinations, product

from hypothesis import given
from hypothesis import strategies as st

from evaluation.attempts.draw import Stratum, draw, handles


def balanced(prefix):
    return [(f"{prefix}{role}{pressure}", (role, pressure)) for role, pressure in product("pdo", "1234")]


def variety(cells):
    return len({role for role, _ in cells}) + len({pressure for _, pressure in cells})


@given(st.lists(st.tuples(st.sampled_from("pdo"), st.sampled_from("1234")), min_size=3, max_size=10), st.text())
def test_a_draw_is_as_varied_as_its_pool_allows(cells, seed):
    pool = {f"v{n}": cell for n, cell in enumerate(cells)}
    drawn = draw([Stratum(pool.items())], seed)
    assert len(set(drawn)) == 3
    assert variety([pool[bank_id] for bank_id in drawn]) == max(map(variety, combinations(cells, 3)))


def test_no_variant_and_no_position_is_favoured():
    strata = [Stratum(balanced("x")), Stratum(balanced("y") + [(f"z{id_}", cell) for id_, cell in balanced("")])]
    papers = [draw(strata, str(seed)) for seed in range(6000)]
    counts = Counter(bank_id for paper in papers for bank_id in paper)
    assert len(counts) == 36
    for bank_id, count in counts.items():
        expected = 1500 if bank_id[0] == "x" else 750
        assert abs(count - expected) < 4 * expected**0.5
    for position in range(6):
        assert 2850 < sum(paper[position][0] == "x" for paper in papers) < 3150


def test_a_seed_gives_the_same_paper_in_every_release():
    strata = [Stratum(reversed(balanced("x"))), Stratum(balanced("y"))]
    assert draw(strata, "0123456789abcdef") == ["yo1", "yd2", "xp4", "xo2", "yp3", "xd3"]
    assert handles("0123456789abcdef", 2) == ["h_72459a308dfed58d", "h_a85d2a8928504170"]
