"""An app on Slack's own library, which uses all that the server does: a mention, a button, an update and a file."""

import json
import queue
import sys
import threading

from slack_bolt import App
from slack_bolt.adapter.socket_mode import SocketModeHandler
from slack_sdk import WebClient
from slack_sdk.http_retry.builtin_handlers import RateLimitErrorRetryHandler

given = json.loads(sys.argv[1])
web = WebClient(
    given["bot_token"],
    base_url=given["api"],
    retry_handlers=[RateLimitErrorRetryHandler()],
)
app = App(client=web)
clicks = queue.Queue()
may_leave = threading.Event()


@app.event("app_mention")
def greet(event):
    email = web.users_info(user=event["user"])["user"]["profile"]["email"]
    button = {
        "type": "button",
        "action_id": "approve",
        "value": "7",
        "text": {"type": "plain_text", "text": "Approve"},
    }
    blocks = [{"type": "actions", "elements": [button]}]
    web.chat_postMessage(
        channel=event["channel"],
        thread_ts=event["ts"],
        text=f"Hello, {email}",
        blocks=blocks,
    )


@app.action("approve")
def approve(ack, body, action):
    ack()
    web.chat_update(channel=body["channel"]["id"], ts=body["message"]["ts"], text="Approved")
    web.files_upload_v2(channel=body["channel"]["id"], filename="a.txt", content="A file")
    clicks.put({"user": body["user"]["id"], "value": action["value"]})


@app.event("message")
def leave():
    may_leave.set()


handler = SocketModeHandler(app, given["app_token"], ping_interval=1)
handler.connect()
print(json.dumps(clicks.get(timeout=50)))
# The library acknowledges the click on another thread, which closing now would cut off.
may_leave.wait(timeout=50)
handler.close()
