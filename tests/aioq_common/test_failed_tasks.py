import pytest

from evaluation.tasks import update_statistics


def test_a_failed_task_does_not_show_its_last_good_outcome(curator, monkeypatch):
    update_statistics()
    monkeypatch.setattr("evaluation.tasks.count_submissions", lambda: {}["secret-000"])
    with pytest.raises(KeyError):
        update_statistics()
    overview = curator.read("/admin/")
    assert "Failed with KeyError" in overview and "Went through" not in overview and "secret-000" not in overview
    monkeypatch.undo()
    update_statistics()
    assert "Failed" not in curator.read("/admin/")
