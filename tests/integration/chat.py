"""A stand-in for an OpenAI-compatible server, for scripted replies and faults."""

import json
from contextlib import contextmanager

from harness import serving


def completion(content, finish="stop"):
    return 200, {}, json.dumps({"choices": [{"message": {"content": content}, "finish_reason": finish}]}).encode()


def stream(text, ending="data: [DONE]\n\n"):
    events = ({"choices": [{"delta": {"content": text[at : at + 3]}}]} for at in range(0, len(text), 3))
    return (
        200,
        {},
        (": hello\r\n\r\n" + "".join(f"data: {json.dumps(event)}\r\n\r\n" for event in events) + ending).encode(),
    )


def refusal(status, message, **headers):
    return (
        status,
        {name.replace("_", "-"): value for name, value in headers.items()},
        json.dumps({"error": {"message": message}}).encode(),
    )


@contextmanager
def chatting(reply):
    """Serves `reply(request, number)`, and gives the URL and the requests so far."""
    requests = []

    def respond(path, headers, body):
        if not path.endswith("/chat/completions"):
            return refusal(404, "no such route")
        requests.append(json.loads(body))
        return reply(requests[-1], len(requests))

    with serving(respond) as url:
        yield url, requests
