"""Starting and submitting studies from a test."""

from operators.credentials import create_credential
from operators.models import Credential, User
from tests.support import banks
from tests.support.clients import OPERATOR, load, right_answers, same_answers

START, SUBMIT = "/api/eval/study", "/api/eval/study/submit"
ARMS = [{"modelName": "first-model", "modelVersion": "1"}, {"modelName": "second-model", "modelVersion": "2"}]
STUDY = {"operator": OPERATOR, "arms": ARMS}


def load_sealed_pack():
    """Twelve open variants and six sealed ones for each provision, split at random."""
    load(banks.pack(), banks.public(), banks.pool(banks.variants() + banks.variants("secret-more")), publish=True)


def verified_token(email="lab@example.org", domain="example.org"):
    """The bearer token of a new account, with that verified domain."""
    user = User.objects.create_verified(email, None)
    if domain:
        user.domains.create(name=domain, vouched=True, chosen=True)
    return create_credential(user, Credential.Kind.TOKEN, "test")


def post_study(api, token=None, **changes):
    return api.post(START, STUDY | changes, **({"Authorization": f"Bearer {token}"} if token else {}))


def start_study(api, token=None, **changes):
    response = post_study(api, token, **changes)
    assert response.status_code == 201, response.content
    return response.json()


def study_body(paper, *arms):
    """Each arm is a list of answers, or one response to every item, or None for the right answers."""
    answers = [
        right_answers(paper) if arm is None else same_answers(paper, arm) if isinstance(arm, str) else arm
        for arm in arms
    ]
    return {"attemptId": paper["attemptId"], "arms": [{"answers": each} for each in answers]}


def submit_study(api, paper, *arms):
    response = api.post(SUBMIT, study_body(paper, *arms))
    assert response.status_code == 201, response.content
    return response.json()


def new_study(api, token=None, **changes):
    """A signed study whose first arm answers "b" to everything, and whose second is always right."""
    return submit_study(api, start_study(api, token, **changes), "b", None)["study"]
