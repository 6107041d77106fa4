"""Staff's word for a domain, and tokens from the command line."""

import pytest
from allauth.account.models import EmailAddress
from django.core.management import CommandError

from aioq_common.models import Event
from operators.policy import verified_domain
from tests.support.clients import command
from tests.support.staff import actions_on, text_of

DOMAINS = "/admin/operators/domain/"


def test_the_commands_lead_to_a_report_that_names_the_domain(demo, owner):
    assert "Vouched for xn--bcher-kva.example" in command("vouch_domain", " Owner@Example.org", "Bücher.example")
    assert "already" in command("vouch_domain", owner.email, "bücher.example")
    (token,) = command("create_token", owner.email).splitlines()
    assert demo.report(token=token)["verifiedDomain"] == "xn--bcher-kva.example"
    assert "are unverified" in command("vouch_domain", owner.email, "bücher.example", "--stop")
    assert demo.report(token=token)["verifiedDomain"] is None
    assert owner.email not in str(list(Event.objects.values()))


@pytest.mark.parametrize("line", [["create_token"], ["vouch_domain", "example.org"]])
def test_the_commands_need_a_confirmed_account(api, owner, line):
    EmailAddress.objects.update(verified=False)
    for email, reason in (("nobody@example.org", "No account"), (owner.email, "not confirmed")):
        with pytest.raises(CommandError, match=reason):
            command(line[0], email, *line[1:])
    assert not owner.credentials.exists() and not owner.domains.exists()


def test_a_moderator_vouches_and_stops(moderator, curator, owner):
    assert curator.client.get(f"{DOMAINS}vouch/").status_code == 403
    assert "Anyone can register" in text_of(moderator.answer(f"{DOMAINS}vouch/", email=owner.email, domain="co.uk"))
    moderator.answer(f"{DOMAINS}vouch/", email=owner.email, domain="example.org")
    assert verified_domain(owner) == "example.org"
    stop = f"{DOMAINS}{owner.domains.get().pk}/stop/"
    first, second = moderator.client.get(stop), moderator.client.get(stop)
    moderator.confirm(first)
    assert "do not vouch" in text_of(moderator.confirm(second))
    assert verified_domain(owner) == ""
    assert actions_on("example.org") == [(moderator.user.email, "vouch"), (moderator.user.email, "stop vouching")]
