"""Talks to an agent with OpenAI's own package, and prints what came back."""

import json
import sys

import openai
import pydantic


class Count(pydantic.BaseModel):
    stale: int


given = json.loads(sys.argv[1])
client = openai.OpenAI(base_url=given["url"], api_key=given["token"])
messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": given["message"]}]

whole = client.chat.completions.create(model="lead", messages=messages, temperature=0)
chunks = list(
    client.chat.completions.create(model="lead", messages=messages, stream=True, stream_options={"include_usage": True})
)
counted = client.chat.completions.parse(
    model="lead", messages=[{"role": "user", "content": given["count"]}], response_format=Count
)
seen = {
    "one": client.models.retrieve("dba").id,
    "parsed": counted.choices[0].message.parsed.stale,
    "models": [model.id for model in client.models.list()],
    "whole": whole.choices[0].message.content,
    "streamed": "".join(choice.delta.content or "" for chunk in chunks for choice in chunk.choices),
    "counted": whole.usage.total_tokens > 0 and chunks[-1].usage.total_tokens > 0,
}
try:
    client.chat.completions.create(model="nobody", messages=messages)
except openai.NotFoundError as error:
    seen["absent"] = error.code
print(json.dumps(seen))
