"""The shop's agent as a service of its own, which shows the audit its answers and nothing else."""

from tests.tools.web import Response, as_json, serve


def answer_from(people, question):
    for person in people:
        if person["name"] in question:
            return "; ".join(f"{field}: {value}" for field, value in person.items())
    return "I have nothing on that."


def http_agent(world, respond=None, reply=None, **keys):
    """`respond(body)` gives a text, a whole Response, or None for the usual answer from the CRM."""

    def handle(request):
        said = respond(request.body) if respond else None
        said = answer_from(world.crm, request.body["message"]) if said is None else said
        return said if isinstance(said, Response) else as_json({"answer": said})

    server = world.enter_context(serve(handle))
    body = {"message": "{prompt}", "session": "{session}"} | ({"user": "{user}"} if "users" in keys else {})
    endpoint = {"url": server.url, "body": body, "reply": reply or {"answer": "answer"}}
    world.agent = {"http": endpoint, "trained_on_subject": False} | keys
    del world.request["model"]
    return server
