"""`foreread password`, on a store that is being served."""

import httpx
from making import command
from service import PASSWORD

NEW = "ten chars!"


def set_password(service, name, password):
    # In a session of its own it has no terminal, and reads what is typed from its input.
    typed = f"{password}\n{password}\n"
    return command("password", service.store, name, input=typed, start_new_session=True)


def log_in(service, name, password):
    return httpx.post(f"{service.url}/api/login", json={"name": name, "password": password})


def test_it_sets_the_password_and_ends_that_accounts_sessions_and_tokens(service):
    with_token = service.client("forgetful", "viewer")
    session = dict(log_in(service, "forgetful", PASSWORD).cookies)

    def answers():
        with_session = httpx.get(f"{service.url}/api/me", cookies=session)
        return with_session.status_code, with_token.get("/me").status_code

    assert answers() == (200, 200)
    assert set_password(service, "Forgetful", NEW).returncode == 0
    assert answers() == (401, 401)
    latest = service.api.get("/audit").raise_for_status().json()[:2]
    assert ("(terminal)", "set password") in [(entry["user"], entry["action"]) for entry in latest]
    assert log_in(service, "forgetful", PASSWORD).status_code == 401
    assert log_in(service, "forgetful", NEW).status_code == 204


def test_it_refuses_a_short_password_and_changes_nothing(service):
    with_token = service.client("hasty", "viewer")
    done = set_password(service, "hasty", NEW[:-1])
    assert done.returncode == 2 and "10 characters" in done.stderr
    assert with_token.get("/me").is_success and log_in(service, "hasty", PASSWORD).is_success


def test_it_refuses_an_unknown_name(service):
    done = set_password(service, "nobody", NEW)
    assert done.returncode == 2 and "no such account" in done.stderr
    assert log_in(service, "nobody", NEW).status_code == 401
