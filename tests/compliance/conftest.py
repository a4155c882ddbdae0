import pytest

from tests.support.vectors import embedders_by_name, lite  # noqa: F401


@pytest.fixture
def ledger_file(settings, tmp_path):
    settings.ERASURE_LEDGER = tmp_path / "erasures.jsonl"
    return settings.ERASURE_LEDGER


@pytest.fixture
def file(bot, ledger_file, embedders_by_name):  # noqa: F811
    """File a deletion request, and return its path."""

    def file(user_id="mei", **fields):
        reply = bot.post("deletion-requests", {"user_id": user_id, **fields})
        assert reply.status_code == 201, reply.json()
        return f"deletion-requests/{reply.json()['id']}"

    return file


@pytest.fixture
def erase(file, officer, settle):
    """Erase someone from start to end, and return the request as the API shows it."""

    def erase(user_id="mei"):
        path = file(user_id)
        officer.post(f"{path}/approve")
        settle()
        return officer.get(path).json()

    return erase
