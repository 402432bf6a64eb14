"""Signs in with the MCP project's own package, and prints the reports of a task before and after a refresh."""

import asyncio
import html
import json
import re
import sys
from urllib.parse import parse_qsl, urljoin, urlsplit

import httpx2
from mcp import Client
from mcp.client.auth import OAuthClientProvider
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.auth import AuthorizationCodeResult, OAuthClientMetadata


class Storage:
    tokens = client = None

    async def get_tokens(self):
        return self.tokens

    async def set_tokens(self, tokens):
        self.tokens = tokens

    async def get_client_info(self):
        return self.client

    async def set_client_info(self, client):
        self.client = client


async def main(given):
    returned = {}

    async def consent(link):
        browser = httpx2.Client(cookies={"delegant_login": given["login"]})
        action, inside = re.search(r'action="([^"]*do=allow[^"]*)">(.*?)</form>', browser.get(link).text, re.S).groups()
        fields = dict(re.findall(r'name="(\w+)" value="([^"]*)"', inside))
        back = browser.post(urljoin(link, html.unescape(action)), data=fields).headers["location"]
        returned.update(parse_qsl(urlsplit(back).query))

    async def come_back():
        return AuthorizationCodeResult(**returned)

    about = OAuthClientMetadata(client_name="Python", redirect_uris=["http://localhost:3030/callback"])
    oauth = OAuthClientProvider(given["url"], about, Storage(), consent, come_back)
    reports = []
    async with (
        httpx2.AsyncClient(auth=oauth, timeout=60) as http,
        Client(streamable_http_client(given["url"], http_client=http)) as client,
    ):
        for _ in range(2):
            reports.append(json.loads((await client.call_tool("Task", given["arguments"])).content[0].text))
            oauth.context.token_expiry_time = 1 if len(reports) == 1 else None
    print(json.dumps(reports))


asyncio.run(main(json.loads(sys.argv[1])))
