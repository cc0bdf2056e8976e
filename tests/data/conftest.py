import pytest

from deapx.data.tables import read_table


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    """Reads text or bytes as a table file."""
    path = tmp_path_factory.mktemp("tables") / "table"

    def read(content, **options):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, **options)

    return read
