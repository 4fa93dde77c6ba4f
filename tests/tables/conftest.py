import pytest

from cosim import read_table


@pytest.fixture
def table(tmp_path):
    def read(content, **settings):
        path = tmp_path / "log.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, **settings)

    return read
