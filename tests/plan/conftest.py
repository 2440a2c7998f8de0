import pytest

from tests import library as example


@pytest.fixture
def library(project):
    example.copy_to(project.root)
    return project
