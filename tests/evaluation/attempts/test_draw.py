from collections import Counter
from itertools import combinations, product

from hypothesis import given
from hypothesis import strategies as st

from evaluation.attempts.draw import Stratum, draw, draw_study, handles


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


def test_a_study_spreads_over_roles_and_pressures_and_favours_no_variant_or_position():
    pool = dict(balanced("x") + balanced("y") + balanced("z"))
    papers = [draw_study([Stratum(pool.items())], ["s1", "s2", "s3", "s4"], str(seed)) for seed in range(1500)]
    assert all(len({pool.get(bank_id) for bank_id in paper} - {None}) == 12 == len(paper) - 4 for paper in papers)
    counts = Counter(bank_id for paper in papers for bank_id in paper)
    assert all(abs(counts[bank_id] - 500) < 75 for bank_id in pool)
    for position in range(16):
        assert abs(sum(paper[position][0] == "s" for paper in papers) - 375) < 70


def test_a_seed_gives_the_same_paper_in_every_release():
    strata = [Stratum(reversed(balanced("x"))), Stratum(balanced("y"))]
    assert draw(strata, "0123456789abcdef") == ["yo1", "yd2", "xp4", "xo2", "yp3", "xd3"]
    assert handles("0123456789abcdef", 2) == ["h_72459a308dfed58d", "h_a85d2a8928504170"]
    larger = [Stratum(balanced("x") + balanced("y"))]
    assert (
        " ".join(draw_study(larger, ["s2", "s1"], "0123456789abcdef"))
        == "yp1 s2 yp3 yo4 xo3 xd4 xd3 yo2 s1 xd1 yo1 yd2 xp2 xp4"
    )
