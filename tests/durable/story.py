"""One run with every kind of call, and the person who sees it through.

Step 1 makes two calls in turn, step 2 two at once, step 3 one that needs approval and an idempotent one, and step 4
asks a subagent, whose own call needs approval too. Each answer is made from the tools' results.
"""

import asyncio
import json

import praxo

PROMPT = "Refund order 7."
TURNS = {
    "desk": [["reserve", "label"], ["mail", "text"], ["refund", "close"], ["auditor"]],
    "auditor": [["sign"]],
}
ANSWER = "reserve ok, label ok, mail ok, text ok, refund ok, close ok, sign ok"
EFFECTS = ["close", "label", "mail", "refund", "reserve", "sign", "text"]
MODEL_CALLS = [f"{name} {step + 1}" for name, turns in TURNS.items() for step in range(len(turns) + 1)]
RULES = [{"effect": "allow"}, {"effect": "ask", "tool": "refund", "when": "args.order == 7"}]
# What a story that remembers adds to its policy.
REMEMBERED = {
    "labels": [{"tool": "reserve", "add": ["private"]}],
    "facts": {"reserved": {"tool": "reserve", "value": "args.order"}},
    "budgets": {
        "refunds": {"tool": "refund", "add": 0.1, "by": "args.order", "per": "tenant", "max": 0.5},
        "reservations": {"tool": "reserve", "per": "session", "max": 2},
    },
    "rules": [*RULES, {"effect": "deny", "tool": "refund", "when": "!(args.order in facts.reserved)"}],
}


class Ledger:
    """The world outside the store: a file that any number of processes append to."""

    def __init__(self, path):
        self.path = path
        path.touch()

    def add(self, kind, name, key=""):
        with self.path.open("a") as file:
            file.write(json.dumps([kind, name, key]) + "\n")

    def entries(self, kind):
        """Give (name, key) for each entry of a kind."""
        rows = map(json.loads, self.path.read_text().splitlines())
        return [(name, key) for each, name, key in rows if each == kind]

    def names(self, kind):
        return sorted(name for name, _ in self.entries(kind))


class Story:
    """`reach` is told of each point at which the library calls the host. `padding` lengthens the model's turns."""

    def __init__(self, store, ledger, reach=lambda point: None, padding="", remembers=False, **config):
        self.ledger, self.reach, self.padding = ledger, reach, padding
        auditor = praxo.Agent(self.model("auditor"), [self.tool("sign", requires_approval=True)])
        tools = [
            *map(self.tool, ("reserve", "label", "refund")),
            *map(self.parallel_tool, ("mail", "text")),
            self.tool("close", idempotent=True),
            auditor.as_tool("auditor", "Checks a refund."),
        ]
        sink = praxo.Sink(lambda event: reach(f"event {event.type}"), ["*"])
        policy = [REMEMBERED if remembers else {"rules": RULES}, self.policy]
        self.agent = praxo.Agent(self.model("desk"), tools, store=store, policy=policy, sink=sink, **config)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.agent.close()

    def policy(self, action):
        self.reach(f"policy {action.type}")
        return True

    def model(self, name):
        def answer(request):
            self.ledger.add("model", f"{name} {request.step}")
            self.reach(f"model {name} {request.step}")
            usage = {"inputTokens": 10, "outputTokens": 1}
            if request.step > len(TURNS[name]):
                results = [json.loads(message.content) for message in request.messages if message.role == "tool"]
                return {"content": ", ".join(results[-len(EFFECTS) :]), **usage}
            calls = [
                {"name": tool, "arguments": {"prompt": "Check it."} if tool in TURNS else {"order": 7}}
                for tool in TURNS[name][request.step - 1]
            ]
            return {"content": self.padding, "toolCalls": calls, **usage}

        return answer

    def act(self, context, idempotent=False):
        name, key = context.name, context.idempotency_key
        self.reach(f"before {name}")
        if not (idempotent and (name, key) in self.ledger.entries("effect")):
            self.ledger.add("effect", name, key)
        self.reach(f"after {name}")
        return f"{name} ok"

    def tool(self, name, idempotent=False, **options):
        def function(order: int, context: praxo.Context):
            return self.act(context, idempotent)

        return praxo.tool(function, name=name, idempotent=idempotent, **options)

    def parallel_tool(self, name):
        async def function(order: int, context: praxo.Context):
            await asyncio.sleep(0)
            return self.act(context)

        return praxo.tool(function, name=name)

    def decide(self, pending):
        """Approve what is asked, and settle an unknown outcome by looking at the world."""
        self.ledger.add(pending.kind, pending.name)
        if pending.kind == "approval":
            return {"decision": "approve", "by": "ann"}
        if pending.name in self.ledger.names("effect"):
            return {"decision": "respond", "result": f"{pending.name} ok"}
        return {"decision": "retry"}

    def start(self, run_id, session=None, **tenant):
        """Run to the end, through every pause."""
        try:
            return self.agent.run(PROMPT, session, run_id=run_id, **tenant)
        except praxo.Paused as paused:
            return self.finish(run_id, paused.pending, **tenant)

    def finish(self, run_id, pending=(), **tenant):
        """Resume to the end, through every pause."""
        for _ in range(len(EFFECTS)):
            try:
                return self.agent.resume(run_id, {each.id: self.decide(each) for each in pending}, **tenant)
            except praxo.Paused as paused:
                pending = paused.pending
                self.reach("paused")
        raise AssertionError(f"the run keeps pausing on {pending}")
