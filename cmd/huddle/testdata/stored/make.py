#!/usr/bin/env python3
"""Usage: make.py BINARY FORMAT

Plays a team's day with a released huddle, on throw-away machines, and writes all that
it stored to formatN.txtar. README.md says how the tests use that.
"""
import gzip, hashlib, http.server, json, os, re, shutil, sqlite3, subprocess, sys, threading, time, urllib.request
from datetime import datetime, timezone
from pathlib import Path

BINARY, FORMAT = sys.argv[1], int(sys.argv[2])
ROOT = Path("/tmp/huddle-fixture")  # the tests replace it with a folder of their own
OUT = Path(__file__).resolve().parent
OWNER, LAPTOP = ROOT / "owner", ROOT / "laptop"
SHOP, FEATURE, PAUSED, PLAYBOOK = (OWNER / name for name in ("shop", "shop-feature", "shop-paused", "playbook"))


class Services(http.server.BaseHTTPRequestHandler):
    """A scripted model, and a trace server that is down."""

    script = []  # the tool calls of the model's next reply

    def do_POST(self):
        if "chat" not in self.path:
            return self.send_error(503)
        self.rfile.read(int(self.headers["Content-Length"]))
        calls = []
        while self.script:
            name, arguments = self.script.pop()
            calls.append({"id": name, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}})
        self.send_response(200)
        self.end_headers()
        message = {"role": "assistant", "content": "done", "tool_calls": calls}
        self.wfile.write(json.dumps({"choices": [{"message": message, "finish_reason": "stop"}]}).encode())

    def log_message(self, *_):
        pass


def environment(folder, **more):
    home = ROOT / folder.relative_to(ROOT).parts[0]
    return dict(HOME=str(home), HUDDLE_HOME=str(home / "huddle"), HUDDLE_ADDR="127.0.0.1:0", PATH=str(home / "bin"),
                GIT_CONFIG_NOSYSTEM="1", HUDDLE_HOOK_TIMEOUT="30s", **more)


def run(folder, *command, stdin="", **more):
    done = subprocess.run(command, cwd=folder, env=environment(folder, **more), input=stdin, text=True, capture_output=True)
    if done.returncode not in (0, 3):
        sys.exit(f"{command}: {done.stderr}")
    return done.stdout.strip()


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def machine(home):
    write(home / ".gitconfig", "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n")
    (home / "bin").mkdir()
    shutil.copy(BINARY, home / "bin/huddle")
    for program in "git", "sh", "sleep":
        (home / "bin" / program).symlink_to(shutil.which(program))


def commit(folder, files):
    for name, text in files.items():
        write(folder / name, text)
    run(folder, "git", "init", "-q")
    run(folder, "git", "add", "-A")
    run(folder, "git", "commit", "-qm", "Work")


def hook(agent, folder, event, **fields):
    payload = dict(hook_event_name=event, session_id=agent + "-session", cwd=str(folder), **fields)
    return run(folder, "huddle", "hook", "claude", stdin=json.dumps(payload), HUDDLE_AGENT=agent, CLAUDE_PID=str(os.getpid()))


def edit(agent, path, text):
    call = dict(tool_name="Write", tool_input={"file_path": str(path), "content": text}, tool_use_id=agent)
    hook(agent, path.parent, "PreToolUse", **call)
    write(path, text)
    hook(agent, path.parent, "PostToolUse", **call)
    time.sleep(1)  # for the survey


def tool(agent, name, token=None, **arguments):
    token = token or (OWNER / "huddle/bridge-token").read_text().strip()
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
    headers = {"Authorization": "Bearer " + token, "X-Huddle-Agent": agent, "X-Huddle-Team": "shop",
               "Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    request = urllib.request.Request(f"http://{address}/mcp", json.dumps(call).encode(), headers)
    urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).read()


def coordinate():
    for agent, folder in ("alice", SHOP), ("bob", FEATURE), ("gone", SHOP):
        hook(agent, folder, "SessionStart", source="startup")
    hook("gone", SHOP, "SessionEnd", reason="other")
    hook("alice", SHOP, "UserPromptSubmit", prompt="Round the cart's total")
    hook("alice", SHOP, "PostToolUse", tool_name="Read", tool_input={"file_path": str(SHOP / "tax.txt")})
    edit("alice", SHOP / "cart.txt", "alice\n")
    edit("bob", FEATURE / "cart.txt", "bob\n")
    edit("bob", FEATURE / "cart.txt", "cart\n")
    commit(SHOP, {"tax.txt": "new tax\n"})
    edit("bob", FEATURE / "tax.txt", "bob's tax\n")
    tool("carol", "share_context", content="Prices are in cents <€, 円>", about=["prices.txt"])
    tool("carol", "share_context", content="A note to forget")
    tool("carol", "update_intent", intent="add rate limiting to the login route", domain=["login.txt"])
    tool("dave", "update_intent", intent="add rate limiting to the login route")
    tool("dave", "report_activity", action="edit", target="login.txt")
    tool("dave", "report_activity", action="edit", target="prices.txt")
    tool("carol", "ticket", action="open", to="dave", text="review the login route")
    tool("dave", "ticket", action="take", id="t1")
    tool("dave", "ticket", action="close", id="t1", text="reviewed")
    tool("dave", "ticket", action="open", to="person", text="renew the certificate", urgent=True)
    tool("dave", "send_message", to="carol", text="login.txt is yours")
    tool("dave", "update_intent", intent="")
    run(SHOP, "huddle", "send", "carol", "sent before the snapshot")
    run(SHOP, "huddle", "forget", "n2")  # format 4 takes a snapshot here
    if FORMAT < 4:
        time.sleep(62)  # and format 3 only a minute after its start
    tool("dave", "share_context", content="VAT is rounded per line")
    run(SHOP, "huddle", "send", "carol", "sent after the snapshot")
    run(SHOP, "huddle", "ask", "echo", "hello, 円")


def follow_playbook():
    commit(PLAYBOOK, {"spec.md": "A shop.\n"})
    run(PLAYBOOK, "huddle", "playbook", "init")
    plan = '[[phase]]\nname = "BUILD"\ngates = [{ command = "true" }, { approval = "person" }]\n[[phase]]\nname = "LIVE"\n'
    commit(PLAYBOOK, {"playbook.toml": plan})
    run(PLAYBOOK, "huddle", "playbook", "product", "add", "shop")
    run(PLAYBOOK, "huddle", "playbook", "accept", "--yes")
    run(PLAYBOOK, "huddle", "playbook", "approve", "shop")


def admit_members():
    tokens = {name: run(SHOP, "huddle", "token", "create", name) for name in ("ann", "rex")}
    tool("web", "share_context", tokens["ann"], content="The staging server is slow")
    run(SHOP, "huddle", "token", "revoke", "rex")
    write(OWNER / "revoked-token", tokens["rex"] + "\n")
    run(SHOP, "huddle", "send", "carol", "stop and rebase", "--directive")
    machine(LAPTOP)
    commit(LAPTOP / "shop", {"cart.txt": "cart\n"})
    run(LAPTOP / "shop", "huddle", "join", "--yes", "http://" + address, stdin=tokens["ann"] + "\n")
    Services.script += [("remember", {"text": "Carol owns the login route."}),
                        ("alert", {"to": "carol", "kind": "context", "note": "n3", "text": "Mind the rounding."}),
                        ("open_ticket", {"source": "n3", "to": "person", "text": "check the rounding"})]
    tool("dave", "update_intent", intent="translate the receipts")
    time.sleep(4)  # for the model


def dump(path):
    """Returns a database as SQL, with its snapshot unzipped so that its paths can be replaced."""
    db = sqlite3.connect(path)
    pragmas = [f"PRAGMA {name} = {db.execute('PRAGMA ' + name).fetchone()[0]};" for name in ("application_id", "user_version")]
    unzip = lambda blob: "{gzip:%s:gzip}" % gzip.decompress(bytes.fromhex(blob[1])).decode().strip()
    return re.sub(r"X'(1F8B08\w+)'", unzip, "\n".join(pragmas + list(db.iterdump()))) + "\n"


def archive():
    files = {}
    keys = [str(folder / rest) for folder in (SHOP, PAUSED, PLAYBOOK, LAPTOP / "shop") for rest in ("", ".git")]
    keys += [path.read_text().strip() for path in OWNER.glob("huddle/paused/*")]
    skipped = r"/(bin|\.git|\.gitconfig)(/|$)|\.(lock|sock|log|db-wal|db-shm)$|/hub\.json$|/shop-paused/"
    for path in sorted(ROOT.rglob("*")):
        name = str(path.relative_to(ROOT))
        if not path.is_file() or re.search(skipped, name) and not re.search(r"shop/\.git/(config|huddle)", name):
            continue
        for key in keys:
            name = name.replace(hashlib.sha256(key.encode()).hexdigest()[:24], "{hash:%s}" % key)
        if path.suffix == ".db":
            files[name + ".sql"] = dump(path)
        else:
            files[name] = path.read_text()
    text = datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ\n")
    for name, data in files.items():
        text += f"-- {name} --\n{data}" + ("" if data.endswith("\n") else "{no newline}\n")
    text = re.sub(rf"\b{os.getpid()}\.\d+\b", "{client process}", text.replace(address, "{hub address}"))
    (OUT / f"format{FORMAT}.txtar").write_text(text)


ROOT.mkdir()
services = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Services)
threading.Thread(target=services.serve_forever, daemon=True).start()
url = f"http://127.0.0.1:{services.server_port}"
machine(OWNER)
write(OWNER / ".claude/settings.json", '{"theme": "dark"}\n')
write(OWNER / "huddle/config.toml", 'on_conflict = "warn"\n[peers.slow]\nkind = "acp"\ncommand = ["sleep", "60"]\n')
settings = dict(HUDDLE_TRACES_ENDPOINT=url, HUDDLE_MODEL="scripted", HUDDLE_MODEL_URL=url) if FORMAT >= 4 else {}
hub = subprocess.Popen(["huddle", "serve", "--json"], cwd=OWNER, env=environment(OWNER, **settings), stdout=subprocess.PIPE)
try:
    address = json.loads(hub.stdout.readline())["addr"]
    commit(SHOP, {"cart.txt": "cart\n", "tax.txt": "tax\n"})
    run(SHOP, "git", "worktree", "add", "-qb", "feature", str(FEATURE))
    run(SHOP, "git", "worktree", "add", "-qb", "paused", str(PAUSED))
    run(SHOP, "huddle", "init", "--client", "claude", "--team", "shop")
    run(PAUSED, "huddle", "pause")
    coordinate()
    follow_playbook()
    run(SHOP, "huddle", "offer", "alice", "--as", "architect")
    if FORMAT >= 4:
        admit_members()
        run(SHOP, "huddle", "backup", str(OUT / f"format{FORMAT}.backup"))
    tool("dave", "ask_peer", peer="slow", prompt="take your time", background=True)
    hub.kill()  # so that the task's result is still pending
    hub.wait()
    if FORMAT >= 4:
        run(LAPTOP / "shop", "huddle", "send", "carol", "queued on the laptop")
        run(LAPTOP, "huddle", "stop")
    archive()
finally:
    hub.kill()
    if LAPTOP.exists():
        run(LAPTOP, "huddle", "stop")
    shutil.rmtree(ROOT)
