import sys

from aioq.terminal import program


def test_a_command_is_named_so_that_the_users_shell_finds_it(tmp_path, monkeypatch):
    (folder := tmp_path / ".venv" / "bin").mkdir(parents=True)
    (folder / "aioq").touch(mode=0o700)
    monkeypatch.setattr(sys, "executable", str(folder / "python"))
    monkeypatch.setenv("PATH", str(folder))
    assert program("aioq") == "aioq"
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    assert program("aioq") == ".venv/bin/aioq"
    monkeypatch.chdir(folder)
    assert program("aioq") == str(folder / "aioq")
