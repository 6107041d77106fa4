import subprocess
import sys

from aioq.private_files import staged_file, write_private_file

KILLED = """
import os, pathlib, sys
from aioq.private_files import write_private_file
os.fsync = lambda descriptor: os.kill(os.getpid(), 9)
write_private_file(pathlib.Path(sys.argv[1]), b"a secret")
"""


def contents(folder):
    return sorted(file.read_bytes() for file in folder.rglob("*") if file.is_file())


def test_the_next_write_clears_what_a_kill_left_and_nothing_else(tmp_path):
    (tmp_path / ".aioq-state.json").write_bytes(b"the user's")
    with staged_file(tmp_path / "running") as running:
        running.write(b"still running")
        running.flush()
        assert subprocess.run([sys.executable, "-c", KILLED, tmp_path / "killed"]).returncode == -9
        assert b"a secret" in contents(tmp_path)
        write_private_file(tmp_path / "next", b"next")
    assert contents(tmp_path) == [b"next", b"still running", b"the user's"]
    assert len(list(tmp_path.iterdir())) == 3
