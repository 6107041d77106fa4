import pytest

from tests.support.clients import OPERATOR, Site


@pytest.mark.tools
def test_the_embedded_databases_files_keep_no_erased_text_while_it_is_served(tmp_path):
    def files_holding():
        return [path.name for path in site.data.glob("*.sqlite3*") if b"quixote" in path.read_bytes().lower()]

    with Site(tmp_path, AIOQ_RATE_LIMIT="1000/10m") as site:
        person = {"name": "Quixote Lab", "email": "quixote@example.org"}
        cert_id = site.report(modelName="Quixote", operator=person)["certId"]
        site.http.post("/api/eval/attempt", json={"modelName": "Quixote", "modelVersion": "1", "operator": person})
        # Enough to split the pages that hold the names.
        for number in range(60):
            site.report(modelName=f"model {number}", operator=OPERATOR | {"name": f"Laboratory {number}"})
        assert files_holding()
        assert site.manage("withdraw_record", cert_id, "--erase", "--reason", "Personal data.").returncode == 0
        assert site.manage("erase_person", person["email"]).returncode == 0
        assert files_holding() == []
