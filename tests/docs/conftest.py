import pytest

from tests.projects import Scratch


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    scratch = Scratch(tmp_path_factory.mktemp("docs") / "demo")
    assert scratch.cli("demo").exit_code == 0
    return scratch
