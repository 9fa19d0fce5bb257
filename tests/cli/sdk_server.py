"""A server made with the official MCP SDK, which is its own issuer and lets everyone in. It prints its address.

A refresh token works once. A POST to /expire ends all access tokens, and gives the number of refreshes so far.
"""

import secrets
import socket
import time
from typing import Annotated, Literal

import uvicorn
from mcp.server.auth import provider
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions
from mcp.server.mcpserver import AcceptedElicitation, Elicit, ElicitationResult, MCPServer, Resolve
from mcp.shared.auth import OAuthToken
from pydantic import BaseModel, Field
from starlette.responses import JSONResponse


class Issuer:
    def __init__(self):
        self.clients, self.codes, self.access, self.refresh, self.refreshes = {}, {}, {}, {}, 0

    async def get_client(self, client_id):
        return self.clients.get(client_id)

    async def register_client(self, client_info):
        self.clients[client_info.client_id] = client_info

    async def authorize(self, client, params):
        code, asked = secrets.token_hex(), params.model_dump(exclude={"state"})
        about = {"code": code, "client_id": client.client_id, "expires_at": time.time() + 300}
        self.codes[code] = provider.AuthorizationCode(**about, **asked)
        return provider.construct_redirect_uri(str(params.redirect_uri), code=code, state=params.state)

    async def load_authorization_code(self, client, authorization_code):
        return self.codes.pop(authorization_code, None)

    async def exchange_authorization_code(self, client, authorization_code):
        return self.issue(client, authorization_code)

    async def load_refresh_token(self, client, refresh_token):
        return self.refresh.pop(refresh_token, None)

    async def exchange_refresh_token(self, client, refresh_token, scopes):
        self.refreshes += 1
        return self.issue(client, refresh_token)

    async def load_access_token(self, token):
        return self.access.get(token)

    def issue(self, client, grant):
        access, refresh = secrets.token_hex(), secrets.token_hex()
        about = {"client_id": client.client_id, "scopes": grant.scopes, "resource": grant.resource}
        self.access[access] = provider.AccessToken(token=access, **about)
        self.refresh[refresh] = provider.RefreshToken(token=refresh, **about)
        return OAuthToken(access_token=access, refresh_token=refresh, expires_in=3600)


class Booking(BaseModel):
    name: str
    guests: int = Field(ge=1)
    room: Literal["bar", "garden"] = "bar"
    late: bool = False


def ask_for_booking(text: str) -> Elicit[Booking]:
    return Elicit(f"Book {text}?\x1b[2J", Booking)


listener, issuer = socket.create_server(("127.0.0.1", 0)), Issuer()
origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
settings = AuthSettings(
    issuer_url=origin,
    resource_server_url=origin + "/mcp",
    validate_token_resource=True,
    required_scopes=["tables"],
    client_registration_options=ClientRegistrationOptions(enabled=True, valid_scopes=["tables"]),
)
server = MCPServer("tables", instructions="Book early.", auth_server_provider=issuer, auth=settings, log_level="ERROR")


@server.tool()
def echo(text: str) -> str:
    return text


@server.tool()
def book(text: str, answer: Annotated[ElicitationResult[Booking], Resolve(ask_for_booking)]) -> str:
    if isinstance(answer, AcceptedElicitation):
        return " ".join(map(str, answer.data.model_dump().values()))
    return answer.action


@server.custom_route("/expire", ["POST"])
async def expire(request):
    issuer.access.clear()
    return JSONResponse(issuer.refreshes)


if __name__ == "__main__":
    print(origin, flush=True)
    uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_level="critical")).run([listener])
