import pytest

from aioq.errors import Invalid
from operators.domains.names import normal_domain, registrable


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        (" Example.ORG. ", "example.org"),
        ("https://example.org/about?x=1", "example.org"),
        ("_aioq.example.org", "example.org"),
        ("ｅｘａｍｐｌｅ。ｏｒｇ", "example.org"),
        ("exam\u200bple.org", "example.org"),
        ("Bücher.example", "xn--bcher-kva.example"),
        ("Bu\u0308cher.example", "xn--bcher-kva.example"),
        ("XN--BCHER-KVA.example", "xn--bcher-kva.example"),
        ("straße.example", "xn--strae-oqa.example"),
        ("한국.example", "xn--3e0b707e.example"),
        ("ex\u0430mple.org", "xn--exmple-4nf.org"),
    ],
)
def test_a_domain_is_read_as_people_type_it(typed, name):
    assert normal_domain(typed) == name


@pytest.mark.parametrize(
    ("typed", "reason"),
    [
        *(
            (text, "such as example.org")
            for text in ("", "org", "a..org", "192.0.2.1", "*.x.org", "a\0.org", "x.org:80")
        ),
        *((text, "Anyone can register") for text in ("co.uk", "github.io", "公司.cn")),
        ("me@example.org", "only the domain"),
        (".".join(["a" * 61] * 4) + ".org", "at most 247"),
    ],
)
def test_what_is_nobodys_domain_is_refused(typed, reason):
    with pytest.raises(Invalid, match=reason):
        normal_domain(typed)


def test_subdomains_belong_to_their_registrant():
    names = ("a.b.x.org", "x.org", "a.x.co.uk", "x.github.io")
    assert [registrable(name) for name in names] == ["x.org", "x.org", "x.co.uk", "x.github.io"]
