// The token follows the # of the address, which a browser sends to no server.
const authorization = `Bearer ${location.hash.slice(1)}`;
addEventListener("hashchange", () => location.reload());

const $ = (selector) => document.querySelector(selector);

// Strings become text nodes, so nothing that a user or a model wrote is ever read as HTML.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function bubble({ role, text, files }) {
  return element("p", { className: role, dir: "auto" }, text, files ? "\n(with a file)" : "");
}

function pendingCall(call) {
  const path = `runs/${encodeURIComponent(call.runId)}/pending/${encodeURIComponent(call.id)}`;
  const button = (label, decision) => {
    // The second click of a double click could hit the next call, which has moved up by then.
    const onclick = (click) =>
      click.detail < 2 && post(path, JSON.stringify({ decision }), { "content-type": "application/json" });
    return element("button", { onclick }, label);
  };
  const text = `${call.sessionId}: ${call.name} ${JSON.stringify(call.arguments)}\n${call.reason ?? ""}\n`;
  return element("p", { className: "call" }, text, button("Approve", "approve"), button("Reject", "reject"));
}

function progress(status) {
  $("#draft").replaceChildren();
  $("#status").textContent = status;
}

const show = {
  chat({ messages, waiting }) {
    $("#chat").hidden = false;
    $("#messages").replaceChildren(...messages.map(bubble));
    progress(waiting ? "Waiting for approval by our staff." : "");
  },
  desk({ tenant, pending, cost }) {
    $("#desk").hidden = false;
    $("#cost").textContent = `The models have cost ${tenant} ${cost} so far.`;
    $("#pending").replaceChildren(...pending.map(pendingCall));
  },
  message(message) {
    $("#messages").append(bubble(message));
    progress("");
  },
  text: ({ text }) => $("#draft").append(text),
  queued: () => ($("#status").textContent = "Your message is next."),
  discard: () => progress(""),
  tool: ({ name }) => progress(`Working: ${name}`),
  notice: ({ text }) => ($("#notice").textContent = text),
};

const REFUSALS = { 413: "That file is too large.", 422: "Please write a message of up to 10,000 characters." };

async function post(path, body, headers = {}) {
  show.notice({ text: "" });
  try {
    const response = await fetch(path, { method: "POST", body, headers: { authorization, ...headers } });
    if (response.ok) return true;
    const text = REFUSALS[response.status] ?? (await response.json()).detail;
    show.notice({ text });
  } catch {
    show.notice({ text: "That did not go through. Please try again." });
  }
  return false;
}

$("form").onsubmit = async (event) => {
  event.preventDefault();
  const body = new FormData(event.target);
  if (!body.get("file").name) body.delete("file");
  $("fieldset").disabled = true;
  if (await post("messages", body)) event.target.reset();
  $("fieldset").disabled = false;
  $("textarea").focus();
};

// EventSource cannot send a token, so this reads the events itself, and connects again after a restart.
for (;;) {
  try {
    const response = await fetch("events", { headers: { authorization } });
    if (response.status === 401) break;
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let rest = "", chunk; !(chunk = await reader.read()).done; ) {
      const lines = (rest + chunk.value).split("\n");
      rest = lines.pop();
      for (const line of lines.filter((line) => line.startsWith("data: "))) {
        const event = JSON.parse(line.slice(6));
        show[event.type](event);
      }
    }
  } catch (error) {
    console.warn(error);
  }
  $("#status").textContent = "Connecting…";
  await new Promise((resolve) => setTimeout(resolve, 1000));
}
show.notice({ text: "Open this page by your own link, which ends in #TOKEN." });
