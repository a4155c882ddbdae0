"""One server, in an awkward folder, is put through each mishap in turn."""

import json
import re
import shlex
import signal
import stat
import subprocess
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit
from uuid import uuid4

import psutil
import pytest

from runtime.embedded import account
from tests.support.live import MESSAGE, Live, eventually, found_by_meaning, request

SECRET = "KX-4471"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    private = tmp_path_factory.mktemp("private")
    private.chmod(0o700)
    folder = private / "with a space, 中文" / ("too-long-for-a-socket-" * 5)
    settings = {"JIDE_LOG_FORMAT": "json", "JIDE_LOG_REQUESTS": "1", "JIDE_METRICS_TOKEN": "token"}
    with Live(folder, **settings) as live:
        yield live
    assert stat.S_IMODE(private.stat().st_mode) == 0o700


@pytest.fixture(scope="module")
def key(server):
    return server.first_key


def is_ready(server):
    with suppress(OSError):
        return request(server.url, "GET", "/readyz")[0] == 200


def say(server, key):
    user_id = uuid4().hex
    message = {"role": "user", "content": MESSAGE}
    body = {"user_id": user_id, "session_id": "chat", "messages": [message]}
    assert server.call(key, "messages", body)[0] == 201
    return user_id


def recalls_by_meaning(server, key, user_id):
    return found_by_meaning(lambda body: server.call(key, "search", body)[1], user_id)


def assert_whole(server, key, *earlier_users):
    eventually(lambda: is_ready(server))
    users = [*earlier_users, say(server, key)]
    server.settle(key)
    eventually(lambda: all(recalls_by_meaning(server, key, user) for user in users), 60)


def family(server):
    supervisor = psutil.Process(server.process.pid)
    return [supervisor, *supervisor.children(recursive=True)]


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_the_curl_lines_of_a_first_start_store_a_message_and_find_it(server):
    for line in re.findall(r"curl .*", server.log):
        _, _, authorization, _, content_type, url, _, body = shlex.split(line)
        headers = dict(header.split(": ") for header in (authorization, content_type))
        status, _, reply = request(server.url, "POST", urlsplit(url).path, body, **headers)

    assert status == 200
    assert "peanuts" in reply


def test_the_printed_password_signs_in(server):
    password = re.search(r"Password: +(\S+)", server.log)[1]
    token = "t" * 32
    form = f"username=admin&password={password}&csrfmiddlewaretoken={token}"
    headers = {"Cookie": f"csrftoken={token}", "Content_Type": "application/x-www-form-urlencoded"}

    assert request(server.url, "POST", "/admin/login/", form, **headers)[0] == 302


def test_the_front_page_leads_to_the_admin(server):
    assert request(server.url, "GET", "/")[1]["Location"] == "/admin/"


def test_probes_alone_may_call_by_an_address_that_is_not_an_allowed_host(server):
    headers = {"Host": "192.0.2.7:8000", "Authorization": "Bearer token"}
    paths = ["/healthz", "/readyz", "/metrics", "/admin/login/"]

    statuses = [request(server.url, "GET", path, **headers)[0] for path in paths]

    assert statuses == [200, 200, 200, 400]


def test_static_files_are_served(server):
    assert request(server.url, "GET", "/static/admin/js/core.js")[0] == 200


def test_only_the_web_server_listens_on_a_port_and_only_on_loopback(server):
    listening = {
        f"http://{each.laddr.ip}:{each.laddr.port}"
        for process in family(server)
        for each in process.net_connections()
        if each.status == psutil.CONN_LISTEN
    }
    assert listening == {server.url}


def test_no_file_is_open_to_other_accounts(server):
    paths = [server.data_dir, *server.data_dir.rglob("*")]
    assert [path for path in paths if path.exists() and path.stat().st_mode & 0o077] == []


@pytest.mark.skipif(not account.is_root(), reason="Only root starts Postgres as another account.")
def test_postgres_shares_its_account_with_no_one(server):
    reach = ["ls", f"/proc/{server.pid('postgres')}/cwd/"]

    assert psutil.Process(server.pid("postgres")).uids().real == account.POSTGRES_UID
    assert subprocess.run(reach, user=account.nobody(), capture_output=True).returncode


def test_a_busy_port_or_data_folder_gets_one_sentence(server, jide):
    port = urlsplit(server.url).port
    busy_port = jide("serve", "--port", str(port))
    busy_folder = server.run("serve", "--port", "0", check=False)

    assert (busy_port.returncode, busy_folder.returncode) == (1, 1)
    assert re.fullmatch(rf".*Port {port} is already in use.*\n", busy_port.stderr)
    assert re.fullmatch(r".*is in use by another Jide.*\n", busy_folder.stderr)


@pytest.mark.parametrize(
    ("chunks", "status"),
    [([b'{"user_id": "mei", ', b'"query": "nuts"}'], 200), ([b" " * 2**20] * 21, 413)],
    ids=["small", "too large"],
)
def test_a_chunked_body_is_read_up_to_the_limit(server, key, chunks, status):
    headers = {"Authorization": f"Bearer {key}", "Content_Type": "application/json"}
    assert request(server.url, "POST", "/api/v1/search", iter(chunks), **headers)[0] == status


def test_a_request_is_logged_by_id_and_route_without_its_address(server, key):
    request(server.url, "GET", f"/{SECRET}")
    _, headers, _ = request(
        server.url, "GET", f"/api/v1/memories?user_id={SECRET}", Authorization=f"Bearer {key}"
    )

    [line] = [line for line in server.log.splitlines() if headers["X-Request-Id"] in line]
    assert json.loads(line)["route"] == "/api/v1/memories"
    assert SECRET not in server.log


def test_metrics_need_their_token(server, key):
    server.call(key, "status")
    status, _, text = request(server.url, "GET", "/metrics", Authorization="Bearer token")

    assert status == 200
    assert 'route="/api/v1/status"' in text
    assert "jide_work{" in text
    assert request(server.url, "GET", "/metrics", Authorization=f"Bearer {key}")[0] == 404


def test_the_doctor_finds_nothing_wrong(server):
    assert re.search(r"worker +ok", server.run("doctor").stdout)


def test_it_comes_back_after_the_supervisor_alone_is_killed(server, key):
    user_id, before = say(server, key), family(server)

    server.process.kill()
    server.process.wait()
    server.start()

    assert all(map(has_ended, before))
    assert_whole(server, key, user_id)
    assert server.log.count("Password:") == 1


def test_it_comes_back_after_everything_is_killed_and_milvus_is_left_in_ruins(server, key):
    user_id = say(server, key)
    server.settle(key)

    for process in family(server):
        with suppress(psutil.NoSuchProcess):
            process.kill()
    server.process.wait()
    for path in (server.data_dir / "milvus").rglob("*"):
        if path.is_file():
            path.write_bytes(path.read_bytes()[:10])
    server.start()

    assert_whole(server, key, user_id)


def test_ctrl_c_leaves_no_process_and_commands_still_work(server):
    before = family(server)

    server.process.send_signal(signal.SIGINT)

    assert server.process.wait(90) == 0
    assert all(map(has_ended, before))
    assert "start `jide serve`" in server.run("doctor", check=False).stdout
    assert server.key().startswith("jide_")
    assert not list((server.data_dir / "run").glob("*.pid"))


def test_each_web_process_has_its_own_socket_and_gets_a_new_one_if_it_is_killed():
    def listeners():
        found = {}
        for process in psutil.Process(live.pid("web")).children():
            with suppress(psutil.NoSuchProcess, FileNotFoundError):
                for each in process.net_connections():
                    if each.status == psutil.CONN_LISTEN:
                        found[Path(f"/proc/{process.pid}/fd/{each.fd}").readlink()] = process
        return found

    with Live(JIDE_WEB_PROCESSES="2") as live:
        eventually(lambda: len(listeners()) == 2)

        for process in listeners().values():
            process.kill()
            eventually(lambda killed=process: len({*listeners().values()} - {killed}) == 2)
            assert all(request(live.url, "GET", "/healthz")[0] == 200 for _ in range(20))
