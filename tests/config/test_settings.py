import re
import runpy
import stat
from pathlib import Path

import pytest
from django.core.exceptions import ImproperlyConfigured

from config.settings.env import env

ROOT = Path(__file__).parents[2]


def test_the_manual_lists_each_setting_once_and_no_other(monkeypatch):
    # These two are read as `env` is made.
    read, get_value = {"JIDE_DATA_DIR", "JIDE_DATABASE_URL"}, env.get_value

    def note(name, *args, **kwargs):
        read.add(f"JIDE_{name}")
        return get_value(name, *args, **kwargs)

    monkeypatch.setattr(env, "get_value", note)
    monkeypatch.setattr("config.settings.core.INSTALLED_APPS", [])  # Another file appends to it.
    for path in (ROOT / "config/settings").glob("*.py"):
        if path.stem not in ("__init__", "env"):
            runpy.run_path(path)
    manual = (ROOT / "docs/configuration.md").read_text()

    assert sorted(re.findall(r"^\| `(JIDE_\w+)` \|", manual, re.MULTILINE)) == sorted(read)


def test_a_value_is_taken_literally_and_an_empty_one_is_unset(monkeypatch):
    monkeypatch.setenv("JIDE_SECRET_KEY", "$ecret")
    monkeypatch.setenv("JIDE_WEB_THREADS", "")

    assert (env.str("SECRET_KEY", ""), env.count("WEB_THREADS", 8)) == ("$ecret", 8)


@pytest.mark.parametrize("value", ["many", "1.5", "0"])
def test_a_malformed_setting_is_named(monkeypatch, value):
    monkeypatch.setenv("JIDE_WEB_THREADS", value)

    with pytest.raises(ImproperlyConfigured, match="JIDE_WEB_THREADS must be"):
        env.count("WEB_THREADS", 8)


def test_checks_need_no_database_and_pass_behind_a_tls_proxy(jide, tmp_path):
    checks = ["check", "--deploy", "--fail-level=WARNING"]
    result = jide(*checks, JIDE_BEHIND_TLS_PROXY="1")

    assert result.returncode == 0, result.stderr
    assert not (tmp_path / "data/postgres").exists()


def test_the_secret_is_generated_once_and_kept_private(jide, tmp_path):
    (tmp_path / "data").mkdir(mode=0o755)
    jide("serve", "--help")
    secret = (tmp_path / "data/secret-key").read_text()
    jide("serve", "--help")

    assert len(secret) >= 50
    assert (tmp_path / "data/secret-key").read_text() == secret
    assert stat.S_IMODE((tmp_path / "data").stat().st_mode) == 0o700


def test_what_another_project_left_in_the_environment_changes_nothing(jide, tmp_path):
    (tmp_path / ".env").write_text("MILVUS_URI=./other.db\n")
    (tmp_path / "config.py").write_text("raise SystemExit('Another project')\n")
    nowhere = str(tmp_path / "nowhere")
    stray = {"PGPORT": "1", "PGSERVICE": "other", "MILVUS_URI": "./other.db"}

    result = jide("create_tenant", "北店", CELERY_BROKER_URL=f"redis+socket://{nowhere}", **stray)

    assert (result.stdout, result.stderr) == ("Made the tenant 北店.\n", "")


def test_a_database_that_does_not_answer_gets_one_sentence(jide, tmp_path):
    result = jide("migrate", JIDE_DATABASE_URL=f"postgres:///jide?host={tmp_path}")

    assert result.returncode == 1
    assert result.stderr.startswith("Postgres did not answer")
    assert result.stderr.count("\n") == 1
