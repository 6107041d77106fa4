from contextlib import ExitStack

import pytest

from tests.faults.cluster import Cluster

_figures = []


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    with ExitStack() as stack:
        yield Cluster(tmp_path_factory.mktemp("cluster"), stack)


@pytest.fixture
def measured(request):
    """Takes a figure for the summary, which docs/failures.md quotes."""
    return lambda figure: _figures.append(f"{request.node.name}: {figure}")


def pytest_terminal_summary(terminalreporter):
    for figure in _figures:
        terminalreporter.write_line(figure)
