"""Who may call the server over HTTP."""

import socket
import subprocess
from ipaddress import ip_address

import pytest

from filesystem_mcp.server.http.rules import Rules
from filesystem_mcp.settings.options import Settings
from tests.protocol.support import KEY, HttpServer, free_port
from tests.support.client import COMMAND, PATIENCE, environment

BEARER = f"Bearer {KEY}"
METADATA = "/.well-known/oauth-protected-resource"


@pytest.fixture(scope="module")
def keyed(base):
    variables = {"FS_API_KEY": KEY, "FS_LOG_LEVEL": "debug", "FS_TRUST_PROXY": "loopback, 10.0.0.0/8"}
    with HttpServer(base / "root", home=base / "home", **variables) as server:
        yield server


def test_the_key_is_required_and_never_logged(keyed):
    for header in (BEARER, f"bearer  {KEY}"):
        assert keyed.status(Authorization=header) == 200
    challenge = f'Bearer resource_metadata="http://127.0.0.1:{keyed.port}{METADATA}/mcp"'
    for header in (None, BEARER[:-1], BEARER + "é", f"Basic {KEY}", KEY, "Bearer"):
        response = keyed.post(headers={"Authorization": header})
        assert (response.status, response.json()["error"]["code"]) == (401, -32000)
        assert response.headers["www-authenticate"] == challenge + ', error="invalid_token"' * bool(header)
    assert KEY[:-1] not in keyed.log


def test_health_preflight_and_metadata_need_no_key(keyed):
    assert keyed.fetch("GET", "/healthz").json()["status"] == "ok"
    preflight = keyed.fetch("OPTIONS", "/mcp", headers={"Origin": "http://localhost:5173"})
    assert (preflight.status, preflight.headers["access-control-allow-origin"]) == (
        204,
        "http://localhost:5173",
    )
    assert "Authorization" in preflight.headers["access-control-allow-headers"]
    for path in (METADATA, f"{METADATA}/mcp"):
        response = keyed.fetch(
            "GET", path, headers={"Origin": "https://any.example", "X-Forwarded-Proto": "https"}
        )
        assert response.headers["access-control-allow-origin"] == "*"
        assert response.json() == {
            "resource": keyed.url.replace("http:", "https:"),
            "bearer_methods_supported": ["header"],
            "resource_name": "filesystem-mcp",
        }


def test_with_a_key_each_client_behind_trusted_proxies_has_120_requests_a_minute(keyed):
    chains = (f"192.0.2.{n}, 203.0.113.7:{4000 + n}, 10.1.1.{n}" for n in range(120))
    assert {keyed.status(X_Forwarded_For=chain) for chain in chains} == {401}
    refused = keyed.post(headers={"X-Forwarded-For": "203.0.113.7", "Authorization": BEARER})
    assert (refused.status, refused.json()["error"]["code"]) == (429, -32000)
    assert 1 <= int(refused.headers["retry-after"]) <= 60
    assert keyed.status(X_Forwarded_For="203.0.113.8", Authorization=BEARER) == 200


def test_over_http_there_are_no_grants_without_a_boundary(keyed, outside):
    options = {"can_ask": True, "headers": {"Authorization": BEARER}}
    assert "ACCESS_DENIED" in keyed.call("read", {"path": str(outside / "note.txt")}, **options).text


@pytest.mark.parametrize(("setting", "last"), [("", 429), ("1", 200)])
def test_forwarded_addresses_count_only_from_a_trusted_hop(start_http, folder, setting, last):
    server = start_http(folder, FS_RATE_LIMIT_RPM=2, FS_TRUST_PROXY=setting)
    assert [server.status(X_Forwarded_For=f"192.0.2.{n}, 203.0.113.7") for n in range(3)] == [200, 200, 429]
    assert server.status(X_Forwarded_For="203.0.113.8") == last
    assert server.fetch("GET", "/healthz").json()["status"] == "ok"


def test_by_default_only_loopback_hosts_and_origins_pass(web):
    for name in ("localhost", "LOCALHOST:80", "127.0.0.1:1", "[::1]:8080"):
        assert web.status(Host=name) == 200
        response = web.post(headers={"Origin": f"https://{name}"})
        assert (response.status, response.headers["access-control-allow-origin"]) == (200, f"https://{name}")
        response.close()
    for name in (
        "evil.example",
        "localhost.evil.example",
        "localhost@evil.example",
        "a@localhost",
        "",
        "null",
    ):
        assert web.status(Host=name) == web.status(Origin=f"http://{name}") == web.status(Origin=name) == 403
        assert web.fetch("GET", "/healthz", headers={"Host": name}).json()["error"]["code"] == -32000
    refused = web.fetch("OPTIONS", "/mcp", headers={"Origin": "https://evil.example"})
    assert (refused.status, refused.headers["access-control-allow-origin"]) == (403, None)


def test_listed_hosts_and_origins_replace_the_defaults(start_http, folder):
    server = start_http(
        folder,
        FS_API_KEY=KEY,
        FS_ALLOWED_HOSTS="Files.example, other.example:8443",
        FS_ALLOWED_ORIGINS="https://app.example,tool.example",
        FS_PUBLIC_URL="https://files.example/team/mcp",
    )
    hosts = {"files.example:443": 200, "other.example": 200, "localhost": 403}
    assert {host: server.status(Host=host, Authorization=BEARER) for host in hosts} == hosts
    origins = {"https://app.example": 200, "http://tool.example:3000": 200, "http://localhost": 403}
    assert {
        o: server.status(Host="files.example", Origin=o, Authorization=BEARER) for o in origins
    } == origins
    headers = {"Host": "other.example"}
    assert (
        server.fetch("GET", METADATA, headers=headers).json()["resource"] == "https://files.example/team/mcp"
    )
    assert (
        f"https://files.example{METADATA}/team/mcp"
        in server.post(headers=headers).headers["www-authenticate"]
    )


def test_the_hosts_of_a_server_beyond_loopback():
    """On the rules alone, so that the test opens no port to the network."""

    def rules(address, **more):
        return Rules(Settings(http_host=address, api_key=KEY, **more), ip_address(address))

    assert rules("192.0.2.1").admits_host("192.0.2.1:80")
    assert not rules("192.0.2.1").admits_host("localhost")
    assert not rules("127.0.0.1", allow_unrestricted_hosts=True).admits_host("any.example")
    unrestricted = rules("0.0.0.0", allow_unrestricted_hosts=True)
    assert unrestricted.admits_host("any.example")
    assert unrestricted.resource_url("http", "any.example") is None


def refusal(home, *arguments, port=None, **variables):
    command = [*COMMAND, home, "--port", str(port or free_port()), *arguments]
    ended = subprocess.run(command, env=environment(home, **variables), capture_output=True, timeout=PATIENCE)
    assert (ended.returncode, ended.stdout) == (1, b"")
    (line,) = ended.stderr.decode().splitlines()
    return line


@pytest.mark.parametrize(
    ("variables", "named"),
    [
        ({"FS_API_KEY": "short"}, "16 characters"),
        ({"FS_HTTP_HOST": "0.0.0.0"}, "FS_API_KEY"),
        ({"FS_HTTP_HOST": "0.0.0.0", "FS_API_KEY": KEY}, "FS_ALLOWED_HOSTS"),
        ({"FS_ALLOWED_ORIGINS": "*"}, "FS_ALLOWED_ORIGINS"),
        ({"FS_TRUST_PROXY": "nginx"}, "FS_TRUST_PROXY"),
        ({"FS_PUBLIC_URL": 'https://a"b'}, "FS_PUBLIC_URL"),
    ],
)
def test_an_unsafe_or_mistaken_setup_is_refused_in_one_line(home, variables, named):
    assert named in refusal(home, **variables)


def test_a_port_in_use_is_refused_in_one_line(home):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"can't listen on port {port}" in refusal(home, port=port)
