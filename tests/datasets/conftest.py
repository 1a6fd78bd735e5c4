import pytest


@pytest.fixture
def write(tmp_path):
    """Write text or bytes, exactly as given, to a file in a fresh folder."""

    def write(content="", name="list.txt"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
