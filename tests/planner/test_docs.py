import pytest

from tests.docs.blocks import follow


@pytest.mark.parametrize("page", ["docs/planning.md", "docs/migrations.md"])
def test_the_page_can_be_followed(page, tmp_path):
    assert follow(page, tmp_path)
