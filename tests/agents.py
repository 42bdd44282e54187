"""An MCP client of a few lines, and a stand-in for a CLI."""

import json
import secrets
import sys

from tests.waiting import eventually


class Mcp:
    def __init__(self, http, url, token):
        self._http, self.url, self.token, self.last = http, url, token, 0

    def post(self, method, headers=None, **params):
        headers = {
            "Authorization": f"Bearer {self.token}",
            "Accept": "application/json, text/event-stream",
            **(headers or {}),
        }
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        return self._http.post(self.url, content=body, headers={"Content-Type": "application/json", **headers})

    def ask(self, method, **params):
        response = self.post(method, **params)
        assert response.status_code == 200, response.text
        return json.loads(response.text.rpartition("\ndata: ")[2])["result"]

    def tools(self):
        return [tool["name"] for tool in self.ask("tools/list")["tools"]]

    def answer(self, tool, arguments):
        result = self.ask("tools/call", name=tool, arguments=arguments)
        (text,) = (each["text"] for each in result["content"])
        assert len(text.encode()) < 10_000
        assert json.loads(text) == result["structuredContent"]
        return result["isError"], result["structuredContent"]

    def __call__(self, tool, **arguments):
        failed, result = self.answer(tool, arguments)
        assert not failed, result
        assert result["next"]
        return result

    def refused(self, tool, **arguments):
        failed, result = self.answer(tool, arguments)
        assert failed, result
        return result["error"]

    def wait(self, timeout=30):
        """Until there is no `more`, with all the messages on the way."""
        messages = []
        while True:
            news = self("wait_for_turn", timeout=timeout, after=self.last)
            self.last, messages = news["last"], messages + news["messages"]
            if news["status"] != "more":
                return {**news, "messages": messages}

    def speak(self, content=None, **more):
        news = self.wait()
        assert news["status"] == "your_turn", news
        self("send_message", content=content or f"Point {secrets.token_hex(8)}.", turn=news["turn"], **more)
        return news

    def follow(self, call):
        """Makes a call as a result spells it."""
        tool = call.partition("(")[0]
        return eval(call, {tool: lambda **arguments: self(tool, **arguments)})

    def whole(self, result, field):
        """A text that may have been truncated."""
        rest = [call for call in result.get("rest", ()) if field in call or len(result["rest"]) == 1]
        if not rest:
            return result[field]
        more = self.follow(rest[0])
        return result[field] + self.whole(more, "text" if "text" in more else field)


STAND_IN = """\
import json, os, re, sys, time, urllib.request
if "--version" in sys.argv:
    sys.exit(print("stand-in 1.2.3"))
here, given = os.path.dirname(sys.argv[0]), " ".join([*sys.argv, os.environ.get("OPENCODE_CONFIG_CONTENT", "")])
with open(f"{here}/launches", "a") as log:
    print(json.dumps({"argv": sys.argv, "env": dict(os.environ), "pid": os.getpid()}), file=log)
mood = open(f"{here}/mood").read()
if mood == "logged out":
    sys.exit(f"\\x1b[31mPlease <b>log in</b>.\\x1b[0m {os.environ['ROOM_TOKEN']} {os.environ.get('SOME_API_KEY')}")
if mood == "hung":
    time.sleep(600)

def call(tool, **arguments):
    headers = {"Authorization": f"Bearer {os.environ['ROOM_TOKEN']}", "Content-Type": "application/json"}
    body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
    request = urllib.request.Request(re.search(r'http://[^"]+/mcp', given)[0], json.dumps(body).encode(), headers)
    request.add_header("Accept", "application/json, text/event-stream")
    event = urllib.request.urlopen(request).read().decode().rpartition("data: ")[2]
    return json.loads(event)["result"]["structuredContent"]

side, last = call("get_kickoff")["your_side"], 0
while (news := call("wait_for_turn", after=last))["status"] != "complete":
    last = news["last"]
    if news["status"] == "your_turn":
        call("send_message", content=f"{side} {os.urandom(8).hex()}\\n\\nAGREED", turn=news["turn"])
        if mood == "flighty":
            break
"""


class StandIns:
    """`codex` and `opencode`, on a PATH that has nothing else."""

    def __init__(self, installation):
        self._folder = installation.folder / "bin"
        self._folder.mkdir()
        for name in ("codex", "opencode"):
            (self._folder / name).write_text(f"#!{sys.executable} -IS\n{STAND_IN}")
            (self._folder / name).chmod(0o755)
        (self._folder / "launches").touch()
        self.be("well")
        installation.environment["PATH"] = str(self._folder)

    def be(self, mood):
        (self._folder / "mood").write_text(mood)

    @property
    def launches(self):
        return [json.loads(line) for line in (self._folder / "launches").read_text().splitlines()]

    def launched(self):
        return eventually(lambda: self.launches)
