import stat


def test_checks_need_no_database_and_pass_behind_a_tls_proxy(jide, tmp_path):
    checks = ["check", "--deploy", "--tag=security", "--fail-level=WARNING"]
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
