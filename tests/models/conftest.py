import pytest

from ponder_lsp.models import remote
from ponder_lsp.models.connect import connect
from ponder_lsp.models.model import Request, ToolResult, UserMessage
from ponder_lsp.settings.schema import Settings
from tests.models.services import Heard, Service
from tests.models.specs import ALIASES, TOOLS


class Talk:
    """A conversation with a model, kept as the agent keeps it."""

    def __init__(self, model):
        self.model, self.heard = model, Heard()
        self.messages = [UserMessage("Fix it.")]

    async def step(self, **fields):
        request = Request(
            "Be brief.", list(self.messages), **{"tools": TOOLS} | fields, aliases=ALIASES
        )
        reply = await self.model.reply(request, self.heard)
        self.messages.append(reply.message)
        for call in reply.message.calls:
            result = call.problem or f"result of {call.name}"
            self.messages.append(ToolResult(call.id, call.name, result, not call.problem))
        if reply.problem:
            self.messages.append(UserMessage("", reply.problem))
        return reply


@pytest.fixture
def service():
    service = Service()
    yield service
    service.stop()
    assert service.refused == []


@pytest.fixture
async def talk_to(service, monkeypatch):
    monkeypatch.setattr(remote, "FIRST_WAIT", 0.001)
    models = []

    def start(**settings):
        models.append(connect(Settings(**{"base_url": service.url, "model": "m"} | settings)))
        return Talk(models[-1])

    yield start
    for model in models:
        await model.close()


@pytest.fixture(params=["chat", "responses", "messages"])
def transport(request):
    return request.param
