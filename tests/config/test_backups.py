import stat

from tests.support.live import Live, eventually, files_holding

LOCKERS = {"mei": "KX-4471", "omar": "QZ-9023"}


def found(live, key, user_id):
    _, reply = live.call(key, "search", {"user_id": user_id, "query": "locker"})
    return str(reply["results"])


def test_someone_erased_after_a_backup_leaves_the_files_and_is_not_restored(tmp_path):
    backup, damaged = tmp_path / "jide.dump", tmp_path / "damaged.dump"
    with Live() as live:
        bot, officer = live.first_key, live.key(role="compliance")
        for user_id, locker in LOCKERS.items():
            message = {"role": "user", "content": f"My locker is {locker}."}
            live.call(
                bot, "messages", {"user_id": user_id, "session_id": "1", "messages": [message]}
            )
        live.settle(bot)
        live.run("backup", backup)
        assert stat.S_IMODE(backup.stat().st_mode) == 0o600

        _, request = live.call(bot, "deletion-requests", {"user_id": "mei"})
        route = f"deletion-requests/{request['id']}"
        live.call(officer, f"{route}/approve", {})
        eventually(lambda: live.call(officer, route)[1]["status"] == "completed")
        assert files_holding(LOCKERS["mei"], live.data_dir)
        live.run("scrub")
        assert files_holding(LOCKERS["mei"], live.data_dir) == []
        assert LOCKERS["omar"] in found(live, bot, "omar")

        live.stop()
        damaged.write_bytes(backup.read_bytes()[:-2000])
        assert "pg_restore" in live.run("restore", damaged, "--replace", check=False).stderr
        assert "--replace" in live.run("restore", backup, check=False).stderr
        assert "People erased again: 1" in live.run("restore", backup, "--replace").stdout

        live.start()
        live.settle(bot)
        assert found(live, bot, "mei") == "[]"
        assert LOCKERS["omar"] in found(live, bot, "omar")
        assert not any(locker in live.log for locker in LOCKERS.values())
