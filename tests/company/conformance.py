"""The client that the MCP conformance suite starts. It has the server sign in to the suite, as an admin would."""

import json
import os
import sys

import httpx2

registered = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}"))
oauth = {
    "credentials": "team",
    **{key: registered[key] for key in ("client_id", "client_secret") if key in registered},
}
token = os.environ["TOKEN"]
connection = f"{os.environ['SITE']}/api/v1/teams/team-1/connections/suite"

api = httpx2.Client(headers={"Authorization": f"Bearer {token}"}, timeout=60)
api.put(connection, json={"kind": "mcp", "address": sys.argv[-1], "oauth": oauth}).raise_for_status()
link = api.post(f"{connection}/authorization").raise_for_status().json()["url"]
back = httpx2.get(link).headers["location"]
httpx2.get(back, cookies={"delegant_login": token}, timeout=60)
sys.exit(api.get(connection).json()["error"])
