import threading
import time

import pytest
from servers import completion, data_of, free_port

from foreread import ForereadError, Llm
from foreread.llm.client import Answer


class Count(Answer):
    count: int


def in_turn(*answers):
    given = iter(answers)
    return lambda _: next(given)


def test_an_answer_is_paid_for_once_and_its_tokens_are_counted(scripted):
    server = scripted(lambda request: {"count": len(data_of(request))})
    first, again = Llm(server.url), Llm(server.url)
    assert first.ask("Count.", [1, 2], Count).count == again.ask("Count.", [1, 2], Count).count == 2
    assert (first.requests, first.tokens_read, first.tokens_written) == (1, 7, 3)
    assert (again.requests, again.reused, len(server.requests)) == (0, 1, 1)
    assert (
        server.requests[0]["response_format"]["json_schema"]["schema"] == Count.model_json_schema()
    )


BAD = [
    "",
    "Sure! Here it is",
    {"count": "many"},
    {"count": 1, "extra": 1},
    (200, completion({"count": 1}, "length")),
]


@pytest.mark.parametrize("bad", BAD)
def test_a_bad_reply_is_asked_again_and_never_used(scripted, bad):
    assert Llm(scripted(in_turn(bad, {"count": 4})).url).ask("Count.", 0, Count).count == 4
    assert Llm(scripted(lambda _: bad).url).ask("Count.", 0, Count) is None


def test_rate_limits_and_server_errors_are_waited_out(scripted):
    server = scripted(in_turn((429, {}), (503, {}), {"count": 1}))
    assert Llm(server.url).ask("Count.", 0, Count).count == 1


def test_a_model_that_fixes_its_own_temperature_is_asked_without_one(scripted):
    refusal = 400, {"error": {"message": "Unsupported", "param": "temperature"}}
    server = scripted(lambda request: refusal if "temperature" in request else {"count": 1})
    assert Llm(server.url).ask("Count.", 0, Count).count == 1


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda _: (429, {}), "--llm-concurrency"),
        (lambda _: (401, {}), "FOREREAD_LLM_KEY"),
        (lambda _: (307, {}), "answered 307"),
        (lambda _: (200, {"hello": 1}), "not an OpenAI-compatible"),
        (lambda _: time.sleep(1) or "late", "in time"),
    ],
)
def test_a_failing_server_is_named_with_the_cause(scripted, answer, cause):
    with pytest.raises(ForereadError, match=cause):
        Llm(scripted(answer).url, "m", timeout=0.4, retries=0).ask("Count.", 0, Count)


def test_a_wrong_address_is_named():
    with pytest.raises(ForereadError, match="Cannot reach"):
        Llm(f"http://127.0.0.1:{free_port()}/v1", retries=0).ask("Count.", 0, Count)
    with pytest.raises(ForereadError, match="start it with http"):
        Llm("localhost:8080").ask("Count.", 0, Count)


def test_neither_an_openai_key_nor_a_proxy_of_the_environment_is_used(scripted, monkeypatch):
    server, proxy = scripted(lambda _: {"count": 1}), scripted(lambda _: {"count": 2})
    monkeypatch.setenv("OPENAI_API_KEY", "sk-private")
    monkeypatch.setenv("NO_PROXY", "")
    monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{proxy.server.server_port}")
    assert Llm(server.url).ask("Count.", 0, Count).count == 1
    assert "sk-private" not in str(server.requests[0]["headers"])


def test_requests_run_side_by_side_and_keep_their_order(scripted):
    together = threading.Barrier(3, timeout=20)
    llm = Llm(scripted(lambda r: together.wait() * 0 or {"count": data_of(r)}).url, concurrency=3)
    assert [a.count for a in llm.each(lambda n: llm.ask("Count.", n, Count), range(6))] == [
        *range(6)
    ]
