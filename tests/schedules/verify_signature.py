"""Prints a webhook's message if its signature is right, and fails otherwise."""

import json
import sys

from standardwebhooks import Webhook

given = json.loads(sys.argv[1])
print(json.dumps(Webhook(given["secret"]).verify(given["body"], given["headers"])))
