import re
import ssl
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
from making import command
from servers import eventually, free_port
from service import PASSWORD, Service, account, scanned


def test_every_route_but_logging_in_answers_401_without_credentials(service, tmp_path):
    service.add(scanned(tmp_path, head=False))
    paths = httpx.get(f"{service.url}/api/openapi.json").json()["paths"]
    routes = [(m, re.sub("{.*?}", "1", path)) for path in paths for m in paths[path]]
    assert ("get", "/api/studies/1/images/1") in routes
    for headers in ({}, {"authorization": "Bearer wrong"}, {"cookie": "foreread_session=wrong"}):
        with httpx.Client(base_url=service.url, headers=headers) as client:
            assert {p for m, p in routes if client.request(m, p).status_code != 401} == {
                "/api/login",
                "/api/setup",
            }


def test_roles(service, tmp_path):
    study = service.complete(service.add(scanned(tmp_path, head=False)))
    viewer, editor = service.client("looks", "viewer"), service.client("edits", "editor")
    assert viewer.get("/studies").is_success
    assert service.edit(study, study["sections"][0], "No.", viewer).status_code == 403
    assert service.sign(study, editor).status_code == 403
    assert editor.post("/users", json=account("me", "signer")).status_code == 403
    service.api.delete("/users/edits").raise_for_status()
    assert editor.get("/studies").status_code == 401
    again = {"invitation": service.first_run.rpartition("/")[2], "user": account("late", "signer")}
    assert httpx.post(f"{service.url}/api/setup", json=again).status_code == 403


def test_another_site_cannot_use_a_session_or_another_name(service):
    with httpx.Client(base_url=f"{service.url}/api") as browser:
        cookie = browser.post("/login", json={"name": "Signer ", "password": PASSWORD}).headers[
            "set-cookie"
        ]
        assert "HttpOnly" in cookie and "SameSite=strict" in cookie
        tries = [
            {},
            {"x-foreread": "1", "origin": "http://other.example"},
            {"x-foreread": "1", "origin": service.url},
        ]
        assert [
            browser.post("/tokens", json={"label": "a"}, headers=h).status_code for h in tries
        ] == [403, 403, 201]
        assert browser.get("/studies", headers={"host": "other.example"}).status_code == 400
        session = dict(browser.cookies)
        browser.post("/logout", headers=tries[2])
    assert httpx.get(f"{service.url}/api/studies", cookies=session).status_code == 401


def test_guessing_passwords_and_large_bodies_are_limited(service):
    service.client("guessed", "viewer")

    def log_in(password):
        return httpx.post(
            f"{service.url}/api/login", json={"name": "guessed", "password": password}, timeout=60
        ).status_code

    with ThreadPoolExecutor(14) as pool:
        assert sorted(pool.map(log_in, "abcdefghijklmn")) == [401] * 10 + [429] * 4
    assert log_in(PASSWORD) == 429
    assert service.api.put("/studies/1/text", json={"text": "a" * 1_100_000}).status_code == 413


def test_no_secret_is_stored_and_no_patient_is_logged(service, tmp_path):
    study = service.add(scanned(tmp_path, head=True))
    assert (
        service.api.get("/studies", params={"search": study["patient_name"].upper()}).json()[0][
            "id"
        ]
        == study["id"]
    )
    stored = b"".join(path.read_bytes() for path in service.store.glob("review.sqlite*"))
    assert study["patient_id"].encode() in stored
    assert (
        PASSWORD.encode() not in stored
        and service.api.headers["authorization"][7:].encode() not in stored
    )
    assert not re.search("(?i)phantom|PH0|dilated", service.log.read_text())
    assert service.store.stat().st_mode & 0o077 == 0


def test_twenty_clients_at_a_time_get_no_server_error(service, tmp_path):
    shared = service.add(scanned(tmp_path, head=True))

    def work(files):
        mine = service.complete(service.add(files))
        seen = service.read(shared["id"])
        switch = {
            "section": "Head",
            "finding": "ventriculomegaly",
            "stated": bool(mine["id"] % 2),
        }
        return [
            service.edit(seen, seen["sections"][1], f"By {mine['id']}.").status_code,
            service.api.put(f"/studies/{seen['id']}/findings", json=switch).status_code,
            service.api.get(f"/studies/{mine['id']}/report?format=fhir").status_code,
            service.sign(mine).status_code,
        ]

    with ThreadPoolExecutor(20) as pool:
        answers = list(pool.map(work, [scanned(tmp_path, heart=False) for _ in range(20)]))
    assert all(first in (200, 409) and rest == [200] * 3 for first, *rest in answers)
    assert service.read(shared["id"])["sections"][1]["revision"] == sum(
        a[0] == 200 for a in answers
    )


def test_schemathesis_finds_no_failure(model_folder, tmp_path):
    with Service(model_folder, tmp_path) as service:
        service.set_up().add(scanned(tmp_path, head=True, heart=False))
        call = [
            sys.executable,
            "-m",
            "schemathesis.cli",
            "run",
            f"{service.url}/api/openapi.json",
            "--seed",
            "1",
        ]
        call += [
            "-H",
            f"Authorization: {service.api.headers['authorization']}",
            "--max-examples",
            "8",
        ]
        # These two end the run's own token. A well-formed file or login may still be refused.
        call += [
            "--exclude-operation-id",
            "revoke_token",
            "--exclude-operation-id",
            "reset_password",
        ]
        call += ["--exclude-checks", "positive_data_acceptance", "--no-color"]
        (tmp_path / "schemathesis.toml").write_text("[parameters]\nstudy = 1\nimage = 1\n")
        done = subprocess.run(call, capture_output=True, text=True, cwd=tmp_path)
        assert done.returncode == 0, done.stdout + done.stderr
        assert service.api.get("/me").is_success


def test_beyond_loopback_it_needs_tls_and_with_tls_the_cookie_is_secure(model_folder, tmp_path):
    refused = command("serve", model_folder, "--store", tmp_path / "s", "--host", "0.0.0.0")
    assert refused.returncode == 2 and "unencrypted" in refused.stderr
    key, certificate, port = tmp_path / "key.pem", tmp_path / "certificate.pem", free_port()
    make = (
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=t -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(
        [*make.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True
    )
    call = [
        sys.executable,
        "-m",
        "foreread",
        "serve",
        model_folder,
        "--store",
        tmp_path / "s",
        "--port",
        str(port),
    ]
    with subprocess.Popen(
        [*call, "--certificate", certificate, "--key", key], stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            link = next(line for line in process.stderr if "#/setup/" in line).split()[-1]
            first = {"invitation": link.rpartition("/")[2], "user": account("a", "signer")}
            trust = ssl.create_default_context(cafile=certificate)
            answer = eventually(
                lambda: httpx.post(f"https://127.0.0.1:{port}/api/setup", json=first, verify=trust)
            )
            assert link.startswith("https://") and "Secure" in answer.headers["set-cookie"]
            assert "Another foreread is serving" in command(*call[3:-1], 0).stderr
        finally:
            process.kill()
