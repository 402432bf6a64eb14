"""Runs scim2-tester against a server, and prints each of its results."""

import json
import sys

from httpx2 import Client
from scim2_client.engines.httpx2 import SyncSCIMClient
from scim2_tester import check_server

given = json.loads(sys.argv[1])
http = Client(base_url=given["url"], headers={"Authorization": f"Bearer {given['token']}"}, trust_env=False)
results = check_server(SyncSCIMClient(http), seed=1)
print(json.dumps([{"status": one.status.name, "title": one.title, "reason": one.reason} for one in results]))
