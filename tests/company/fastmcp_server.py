"""An MCP server behind FastMCP's own OAuth issuer, which replaces both tokens at each refresh."""

import sys

from fastmcp import FastMCP
from fastmcp.server.auth.providers.in_memory import InMemoryOAuthProvider
from fastmcp.server.dependencies import get_access_token
from mcp.server.auth.settings import ClientRegistrationOptions

port = int(sys.argv[1])
registration = ClientRegistrationOptions(enabled=True)
issuer = InMemoryOAuthProvider(base_url=f"http://127.0.0.1:{port}", client_registration_options=registration)
server = FastMCP("tokens", auth=issuer)
seen = {}


@server.tool
def token_number() -> str:
    """Which of the tokens that have been used this call has."""
    return f"Token {seen.setdefault(get_access_token().token, len(seen) + 1)}"


server.run(transport="http", host="127.0.0.1", port=port, show_banner=False)
