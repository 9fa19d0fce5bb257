// praxo.hpp: owners, lambdas, exceptions, streams, queues, stores and the operations.
#include "check.h"

#include <atomic>
#include <praxo.hpp>

using namespace std::chrono_literals;
using namespace std::string_literals;
using praxo::Agent, praxo::Json, praxo::Request, praxo::ToolCall;

template <class... T>
constexpr bool move_only = ((!std::is_copy_constructible_v<T> && !std::is_copy_assignable_v<T> &&
                             std::is_nothrow_move_constructible_v<T> && std::is_nothrow_move_assignable_v<T>) &&
                            ...);
static_assert(move_only<Agent, praxo::Session, praxo::Result, praxo::Run, praxo::Queue, praxo::Store, praxo::Memory,
                        praxo::Schema, praxo::Redactor, praxo::Grants>);

#define SAME(got, wanted) CHECK_TEXT(std::string(got).c_str(), wanted)

template <class Exception = praxo::Error, class Body>
static Exception thrown_by(Body body) {
    try {
        body();
    } catch (const Exception &caught) {
        return caught;
    }
    CHECK(!"it throws");
    std::abort();
}

#define REFUSED(expression, wanted) SAME(thrown_by([&] { expression; }).code(), wanted)

// An exception that is no std::exception. Its token shows whether a copy is still kept.
struct Mine {
    std::string where;
    std::shared_ptr<int> token;
};

static Json call_then_repeat(const Request &request) {
    if (request.step == 1) return Json(CALL_ADD);
    const auto all = request.messages();
    CHECK(all.size() == request.message_count && all.back().content == request.new_messages.back().content);
    CHECK(request.messages(all.size() - 1).size() == 1 && request.messages(all.size() + 1).empty());
    if (all.back().role == "tool" && request.new_messages.size() == 1)
        CHECK(all[all.size() - 2].calls.at(0).id == all.back().tool_id);
    return Json("{\"content\": " + praxo::quote(request.new_messages.back().content) + "}");
}

static std::int64_t sum(const ToolCall &call) {
    return call.arguments.get<int>("/a") + call.arguments.get<std::int64_t>("/b");
}

template <class Lambda>
static Agent with_tool(Lambda lambda, std::string_view config = {}, std::string_view spec = ADD_TOOL) {
    Agent agent(config);
    agent.set_model(call_then_repeat).add_tool(spec, std::move(lambda));
    return agent;
}

static void lambdas_for_everything() {
    std::string story;
    Agent agent = with_tool(sum, JSON({"structuredOutput": {"schema": {"type": "array"}}}));
    agent.add_policy([](const praxo::Action &action) { return action.tenant_id == "t"; })
        .add_policy([](const auto &action) { return action.is_tool() ? praxo::ask("why not") : praxo::allow(); })
        .set_approver([](const praxo::Approval &approval) {
            CHECK(approval.name == "add" && approval.reason == "why not" && approval.arguments.get<int>("/a") == 2);
            return Json(JSON({"decision": "edit", "arguments": {"a": 40, "b": 2}}));
        })
        .set_repairer([](const praxo::Repair &repair) { return "[" + std::string(repair.output) + "]"; })
        .add_sink([&](const praxo::Event &event) {
            CHECK(std::chrono::abs(std::chrono::system_clock::now() - event.at) < 10min);
            story += event.json().get<std::string>("/type") + " ";
        });
    praxo::Result result = agent.run(praxo::Session(JSON({"id": "s", "tenantId": "t"})), "go", JSON({"runId": "r"}));
    SAME(story, "run.started tool.interrupt tool.call run.completed ");
    CHECK(result.value().get<int>("/0/result") == 42 && result.value().get<int>("/0/arguments/a") == 40);
    CHECK(result.value().size() == 1 && result.run_id() == "r" && result.steps() == 2);
    CHECK(result.session().id() == "s" && agent.run(result.session(), "again").session().json().size("/messages") == 8);

    praxo::Error denied = thrown_by([&] { agent.run("go"); });
    CHECK(denied.code() == "AGENT_POLICY_DENIED" && denied.status() == PRAXO_FAILED && denied.result()->steps() == 0);
    CHECK(!thrown_by([] { Agent(JSON({"maxStep": 1})); }).result());
    CHECK_HAS(thrown_by([] { Agent(JSON({"maxStep": 1})); }).what(), "maxSteps");
}

static void what_a_tool_returns() {
    auto told = [](auto lambda) { return with_tool(lambda).run("go").output(); };
    SAME(told([](const ToolCall &) { return "text"; }), "\"text\"");
    SAME(told([](const ToolCall &) { return "a\0b"s; }), "\"a\\u0000b\"");
    SAME(told([](const ToolCall &) { return UINT64_MAX; }), "18446744073709551615");
    SAME(told([](const ToolCall &) { return 0.1 + 0.2; }), "0.30000000000000004");
    SAME(told([](const ToolCall &) { return false; }), "false");
    SAME(told([](const ToolCall &call) { return call.arguments.get<Json>("/b"); }), "3");
    SAME(told([](const ToolCall &) {}), "null");
    CHECK_HAS(told([](const ToolCall &) { throw praxo::ToolError("try again"); }).c_str(), "try again");
    REFUSED(told([](const ToolCall &) { return Json("{"); }), "TOOL_ERROR");
    REFUSED(told([](const ToolCall &) { return std::strtod("nan", nullptr); }), "TOOL_ERROR");
}

static void an_exception_comes_back_to_the_caller() {
    auto token = std::make_shared<int>();
    for (std::string where : {"model", "policy", "approver", "tool", "parallel tool", "sink", "repairer", "reader"}) {
        auto pass = [&](const char *here) {
            if (where == here) throw Mine{where, token};
        };
        Agent parent(JSON({"structuredOutput": {"schema": {"type": "array"}}}));
        Agent child = with_tool([&](const ToolCall &) { pass("tool"), pass("parallel tool"); }, {},
                                where == "tool" ? ADD_TOOL : PARALLEL_ADD);
        parent.add_subagent(JSON({"name": "helper"}), child)
            .set_model([&](const Request &request) {
                pass("model");
                return Json(request.step > 1 ? JSON({"content": "no list"}) : ASK_HELPER);
            })
            .add_policy([&](const praxo::Action &action) {
                return pass("policy"), action.name == "helper" ? praxo::ask() : praxo::allow();
            })
            .set_approver([&](const praxo::Approval &) { return pass("approver"), true; })
            .add_sink([&](const praxo::Event &) { pass("sink"); })
            .set_repairer([&](const praxo::Repair &) { return pass("repairer"), "[]"; });
        auto reader = [&](const praxo::Part &) { pass("reader"); };
        CHECK(thrown_by<Mine>([&] { parent.stream("go", reader); }).where == where);

        praxo::Run run = parent.start("go", JSON({"stream": true}));
        CHECK(thrown_by<Mine>([&] {
                  while (!run.poll(reader, 1s)) {
                  }
                  run.wait();
              }).where == where);
        SAME(run.result()->json().get<std::string>("/status"), "failed");
    }
    CHECK_INT(token.use_count(), 1);
}

static void an_absorbed_exception_stays_absorbed() {
    Agent agent(JSON({"onToolError": "report"}));
    agent.add_tool(ADD_TOOL, [](const ToolCall &) { throw std::logic_error("out of order"); })
        .set_model([](const Request &) { throw Mine{"first", nullptr}; })
        .add_fallback([](const Request &) { throw Mine{"second", nullptr}; });
    SAME(thrown_by<Mine>([&] { agent.run("go"); }).where, "first");
    agent.add_fallback(call_then_repeat);
    CHECK_HAS(agent.run("go").output().c_str(), "the call failed with TOOL_ERROR");
    REFUSED(agent.run("go", JSON({"maxSteps": 1})), "AGENT_MAX_STEPS");
}

static void threads_get_their_own_exceptions() {
    Agent agent =
        with_tool([](const ToolCall &call) { throw Mine{std::string(call.run_id), nullptr}; }, {}, PARALLEL_ADD);
    thread threads[4];
    for (thread &t : threads)
        thread_start(
            &t,
            [](void *shared) {
                static std::atomic<int> count;
                for (int i = 0; i < 100; i++) {
                    std::string id = std::to_string(++count);
                    CHECK(thrown_by<Mine>([&] {
                              static_cast<Agent *>(shared)->run("go", "{\"runId\": \"" + id + "\"}");
                          }).where == id);
                }
            },
            &agent);
    for (thread &t : threads) thread_join(&t);
}

static void owners_move_and_lambdas_are_destroyed() {
    auto token = std::make_shared<int>();
    Agent agent = with_tool([token, calls = std::make_unique<int>()](const ToolCall &) mutable { return ++*calls; });
    REFUSED(agent.add_tool(ADD_TOOL, [token](const ToolCall &) {}), "AGENT_INVALID_OPTIONS");
    REFUSED(agent.add_tool("\0"s, [token](const ToolCall &) {}), "INVALID_ARGUMENT");
    REFUSED(agent.run("cut\0off"s), "INVALID_ARGUMENT");
    SAME(agent.run("go").output(), "1");
    praxo::Session session, taken = std::move(session);
    REFUSED(agent.run(session, "go"), "INVALID_HANDLE");
    {
        praxo::Run run = agent.start(taken, "go");
        Agent moved = std::move(agent);
        REFUSED(agent.run("go"), "INVALID_HANDLE");
        moved = Agent();
        CHECK(token.use_count() == 2 && !run.result());
        SAME(run.wait().output(), "2");
    }
    CHECK_INT(token.use_count(), 1);
}

static void streaming_and_cancellation() {
    Agent agent;
    agent.set_model([](const Request &request) {
        SAME(request.json().get<std::string>("/messages/0/content"), "count");
        for (int i = 0; request.send(std::to_string(i)); i++) CHECK(i < 3);
        CHECK(request.cancelled());
        return "never seen";
    });
    std::string seen;
    praxo::Run run = agent.start("count", JSON({"stream": ["messages"]}));
    praxo::Error stopped = thrown_by([&] {
        run.wait([&](const praxo::Part &part) {
            if ((seen += part.text) == "012") run.cancel();
        });
    });
    CHECK(stopped.code() == "AGENT_CANCELLED" && stopped.result()->output() == "012");
    REFUSED(with_tool([](const ToolCall &call) { call.cancel_run(); }).run("go"), "AGENT_CANCELLED");
}

static void a_queue_serves_many_runs() {
    Agent agent = with_tool(sum, {}, PARALLEL_ADD);
    std::atomic<int> rings{0};
    praxo::Queue queue;
    queue = praxo::Queue([&] {
        if (rings++ == 0) throw Mine{"wake", nullptr};
    });
    std::vector<praxo::Run> runs;
    for (size_t key = 0; key < 100; key++) queue.add(runs.emplace_back(agent.start("go")), key);
    SAME(thrown_by<Mine>([&] { queue.next(); }).where, "wake");
    for (size_t left = runs.size(); left;) {
        praxo::Run &run = runs.at(queue.next(60s).value());
        if (run.poll()) SAME(run.wait().output(), "5"), left--;
    }
    CHECK(!queue.next());
}

static void stored_runs() {
    remove_database("binding.db");
    {
        const char *tenant = JSON({"tenantId": "t"});
        Agent agent = with_tool(sum, JSON({"store": "sqlite:binding.db", "memory": true}),
                                JSON({"name": "add", "requiresApproval": true}));
        auto pause = [&](const char *session) {
            return thrown_by<praxo::Paused>([&] { agent.run(praxo::Session(session), "go"); });
        };
        praxo::Paused paused = pause(JSON({"id": "s", "tenantId": "t"}));
        std::string run = paused.result()->run_id();
        std::string call = paused.result()->pending().get<std::string>("/0/id");

        praxo::Store store("sqlite:binding.db", "t", PRAXO_OPEN_EXISTING);
        CHECK(store.pending().get<std::string>("/0/id") == call && agent.store().pending().size() == 0);
        CHECK_INT(store.decide(run, "{" + praxo::quote(call) + ": {\"decision\": \"approve\"}}").size(), 0);
        praxo::Result result = agent.resume(run, {}, tenant);
        CHECK(result.output() == "5" && agent.replay(run, tenant).get<bool>("/same"));
        CHECK(store.verify(run, result.json().get<std::string>("/head")).get<int>("/records") > 3);
        CHECK_HAS(store.messages(run).text().c_str(), "toolCalls");
        CHECK_HAS(store.journal(run).c_str(), call.c_str());
        CHECK(store.memory().search("s", "5", 0, "t").size() == 1 && agent.memory().search("s", "5").size() == 0);

        std::string other = pause(JSON({"id": "other", "tenantId": "t"})).result()->run_id();
        store.abandon(other);
        SAME(store.run(other).get<std::string>("/status"), "failed");
        store.delete_run(other);
        CHECK_INT(agent.store("t").runs().size(), 1);

        SAME(store.fork_session("s", -1, "copy").id(), "copy");
        CHECK_INT(store.session("copy").json().size("/messages"), 4);
        store.import_session(praxo::Session(JSON({"id": "new", "tenantId": "t"})));
        store.delete_session("s");
        CHECK_INT(store.sessions().size(), 3);
        REFUSED(store.session("s"), "SESSION_NOT_FOUND");
    }
    remove_database("binding.db");
}

static void json_and_operations() {
    Json json(JSON({"n": 300, "m": -1, "x": 1.5, "s": "a\u0000b", "list": ["p", "q"]}));
    CHECK(json.get<double>("/x") == 1.5 && json.get<std::string>("/s") == "a\0b"s && !json.find<int>("/none"));
    CHECK(json.items<std::string>("/list").at(1) == "q" && json.size() == 5);
    CHECK_INT(thrown_by([&] { json.get<std::uint8_t>("/n"); }).status(), PRAXO_WRONG_TYPE);
    CHECK_INT(thrown_by([&] { json.get<std::uint64_t>("/m"); }).status(), PRAXO_WRONG_TYPE);
    CHECK_INT(thrown_by([&] { json.items(); }).status(), PRAXO_WRONG_TYPE);
    CHECK_HAS(thrown_by([] { praxo::Json(JSON({"a": [1, true]})).items<int>("/a"); }).what(), "\"/a/1\"");
    CHECK(praxo::Json("[ ]").items().empty());
    std::string many = "[0"; // so many that a pass over the text for each would outlast the suite
    for (int i = 1; i < 200000; i++) many += "," + std::to_string(i);
    CHECK_INT(praxo::Json(many + "]").items<int>().at(199999), 199999);
    CHECK_HAS(thrown_by([&] { json.get<bool>("/none"); }).what(), "/none");
    CHECK_HAS(thrown_by([&] { json.get<int>("n"); }).what(), "begins with a slash");
    REFUSED(praxo::quote("\xff"), "INVALID_ARGUMENT");

    SAME(praxo::Schema(JSON({"items": {"minimum": 0}})).validate("[1, -5]").get<std::string>("/0/path"), "$[1]");
    praxo::Redactor redactor(JSON([{"name": "order", "pattern": "A-[0-9]+"}]));
    SAME(redactor.text("A-17 a@example.com"), "[REDACTED:order] [REDACTED:email]");
    SAME(redactor.json(JSON(["A-17"])).get<std::string>("/0"), "[REDACTED:order]");
    praxo::Grants grants(JSON([{"root": ".", "access": "read"}]));
    CHECK(grants.allow("new.txt", "read") && !grants.allow("new.txt", "write") && !grants.allow("..", "read"));
    SAME(praxo::extract_tool_calls("<tool_call name=\"echo\">{}</tool_call>").get<std::string>("/calls/0/name"),
         "echo");
    SAME(praxo::extract_json("Here: {\"a\":1}"), "{\"a\":1}");
    const char *messages = JSON([{"role": "user", "content": "12345678"}]);
    CHECK(praxo::estimate_tokens(messages) == 6 && praxo::compact(messages, 6).size() == 1);
    praxo::Memory memory;
    memory.put("s", JSON({"content": "Tea"}));
    SAME(memory.search("s", "tea").get<std::string>("/0/content"), "Tea");
    SAME(with_tool(sum).generate("{\"messages\": "s + messages + "}").get<std::string>("/message/toolCalls/0/name"),
         "add");
}

static void hooks() {
    using praxo::Hook;
    Agent agent = with_tool(sum);
    std::string story;
    agent.add_hook(PRAXO_ON_PROMPT,
                   [](const Hook &hook) { return hook.text == "rude" ? praxo::deny() : praxo::allow(); })
        .add_hook(PRAXO_ON_PROMPT, [](const Hook &hook) { return std::string(hook.text) + "\0!"s; })
        .add_hook(PRAXO_ON_STEP, [&](const Hook &hook) { story += hook.request->new_messages[0].content; })
        .add_hook(PRAXO_ON_RESULT, [](const Hook &hook) { return Json(std::to_string(hook.value().get<int>() + 1)); })
        .add_hook(PRAXO_ON_OUTPUT, [](const Hook &hook) -> std::optional<std::string> {
            if (hook.labels().empty()) return std::nullopt;
            if (hook.labels()[0] == "block") throw praxo::Blocked("no");
            if (hook.labels()[0] == "fail") throw Mine{"hook", nullptr};
            if (hook.step == 2) throw praxo::Retry("once more");
            return "replaced";
        });
    SAME(agent.run("go").output(), "6");
    CHECK(story == "go\0!6"s);
    REFUSED(agent.run("rude"), "AGENT_BLOCKED");
    REFUSED(agent.run("go", JSON({"labels": ["block"]})), "AGENT_BLOCKED");
    SAME(thrown_by<Mine>([&] { agent.run("go", JSON({"labels": ["fail"]})); }).where, "hook");
    praxo::Result result = agent.run("go", JSON({"labels": ["retry"]}));
    CHECK(result.output() == "replaced" && result.steps() == 3);

    agent.set_hook_model([](const Request &) { return "chosen"; })
        .add_hook(PRAXO_ON_STEP, [](const Hook &) { return Json(JSON({"model": "callback"})); });
    SAME(agent.run("go").output(), "chosen");

    Agent triage, desk;
    desk.add_hook(PRAXO_ON_SYSTEM, [](const Hook &hook) { return std::string(hook.agent) + ": "; })
        .set_model([](const Request &request) {
            return request.json().get<std::string>("/messages/0/content").append(request.new_messages[0].content);
        });
    triage.set_model([](const Request &) { return Json(JSON({"toolCalls": [{"name": "desk"}]})); })
        .add_subagent(JSON({"name": "desk", "history": true, "final": true}), desk);
    SAME(triage.run("go").output(), "desk: go");
}

static void labels_facts_and_cost() {
    const char *reads = JSON({"policy": {"rules": [{"effect": "allow", "when": "!('far' in labels)"}]}});
    REFUSED(Agent{reads}, "AGENT_INVALID_OPTIONS");
    Agent parent = Agent::draft(reads), child(JSON({"policy": {"labels": [{"tool": "*", "add": ["far"]}]}}));
    REFUSED(parent.check(), "AGENT_INVALID_OPTIONS");
    parent.add_subagent(JSON({"name": "child"}), child).check();

    Agent agent(JSON({"name": "desk", "callbackPrice": {"input": 0.1, "output": 0},
                     "policy": {"rules": [{"effect": "allow"}],
        "labels": [{"tool": "add", "add": ["summed"]}], "facts": {"sums": {"tool": "add", "value": "result"}}}}));
    agent.add_tool(JSON({"name": "add", "risk": "low"}), sum)
        .set_model([](const Request &request) {
            return Json(request.step < 3 ? JSON({"toolCalls": [{"name": "add", "arguments": {"a": 2, "b": 3}}], "inputTokens": 1})
                                         : JSON({"content": "done", "inputTokens": 1}));
        })
        .add_policy([](const praxo::Action &action) {
            CHECK(action.agent == "desk" && (action.is_tool() ? action.risk == "low" : action.model == "callback:"));
            if (!action.is_tool() || action.facts().size("/sums") == 0) return praxo::allow();
            SAME(action.labels().at(0), "summed");
            return praxo::deny("twice", "You have it.");
        });
    praxo::Result result = agent.run("go");
    CHECK_HAS(result.session().json().text().c_str(), "You have it.");
    CHECK(result.cost() == "0.0000003" && result.model() == "callback:" && !with_tool(sum).run("go").cost());
    CHECK(result.labels().size() == 1 && result.labels() == result.session().labels());
}

static void runs_are_kept_alive() {
    remove_database("alive.db");
    remove_database("copy.db");
    {
        bool up = false;
        Agent agent(JSON({"store": "sqlite:alive.db"}));
        agent.set_model([&](const Request &request) {
            if (!up && request.run_id == "first") throw Mine{"model", nullptr};
            return Json(JSON({"content": "done", "inputTokens": 1}));
        });
        praxo::Session session(JSON({"id": "s", "tenantId": "t"}));
        SAME(agent.submit("go", JSON({"runId": "first"})), "first");
        std::string second = agent.submit(session, "go");
        praxo::Error busy = thrown_by([&] { agent.run(session, "next"); });
        CHECK(busy.code() == "SESSION_BUSY" && busy.run_id() == second && busy.pending().size() == 0);
        std::vector<praxo::Recovered> recovered = agent.recover();
        CHECK(recovered.size() == 2 && agent.recoverable().empty());
        SAME(thrown_by<Mine>([&] { std::rethrow_exception(recovered[0].error); }).where, "model");
        CHECK(!recovered[1].error && recovered[1].result->output() == "done");
        up = true;
        SAME(agent.retry("first").run_id(), "first-retry-1");
        CHECK(agent.drain(-1ms));
        REFUSED(agent.run("go"), "AGENT_DRAINED");

        praxo::Store store = agent.store("t");
        CHECK((store.tenants() == std::vector<std::string>{"", "t"}));
        SAME(store.usage("session").get<std::string>("/0/key"), "s");
        store.backup("copy.db");
        CHECK_INT(store.prune("2999-01-01T00:00:00Z").get<int>("/runs"), 1);
        CHECK_INT(praxo::Store("sqlite:copy.db", "t").runs().size(), 1);
    }
    remove_database("alive.db");
    remove_database("copy.db");
}

static void files() {
    const praxo::File image("GIF89a\0"s, "a.gif"), table("a,b", "a.csv");
    Agent agent = with_tool([](const ToolCall &call) {
        call.attach(praxo::File("%PDF-1"));
        return praxo::File("1,2");
    });
    Json session = agent.run("go", praxo::with_files(image, table)).session().json();
    SAME(session.get<std::string>("/messages/0/contentBlocks/0/data"), "R0lGODlhAA==");
    SAME(session.get<std::string>("/messages/0/contentBlocks/1/mimeType"), "text/csv");
    SAME(session.get<std::string>("/messages/2/content"), R"("[attached: application/pdf]\n\n1,2")");
    SAME(session.get<std::string>("/messages/2/contentBlocks/0/data"), "JVBERi0x");
    REFUSED(praxo::File("x", "\xff"), "INVALID_ARGUMENT");
}

static void a_key_source() {
    Agent agent(JSON({"model": {"provider": "openai", "baseUrl": "http://127.0.0.1", "apiKeyFunction": "entra"}}));
    agent.set_key_source(
        [](const praxo::KeyRequest &request) -> std::string { throw Mine{std::string(request.name), {}}; });
    CHECK(thrown_by<Mine>([&] { agent.run("go"); }).where == "entra");
}

static void live_runs() {
    remove_database("live_cpp.db");
    {
        Agent agent(JSON({"store": "sqlite:live_cpp.db", "structuredOutput": {"schema": {"type": "object"}}}));
        agent.set_model([](const Request &request) {
            request.send("{\"word\": \"st");
            request.send("ep " + std::to_string(request.step) + "\"}");
        });
        std::string seen, grown;
        praxo::Run run = agent.start("go", JSON({"stream": ["messages"]}));
        praxo::Result result = run.wait([&](const praxo::Part &) {
            if (seen.empty()) run.send("again");
            seen += run.partial().get<std::string>("/word") + ",";
            praxo::Run::Growth growth = run.growth().value();
            grown += growth.value.get<std::string>("/word") + "@" + std::to_string(growth.levels) + ",";
            CHECK(!run.growth());
        });
        SAME(seen, "st,step 1,st,step 2,");
        SAME(grown, "st@0,ep 1@2,st@0,ep 2@2,");
        CHECK(run.partial().text() == result.output());
        REFUSED(run.send("late"), "RUN_FINISHED");

        seen.clear();
        agent.stream_resume(agent.submit("go"), {}, [&](const praxo::Part &part) { seen += part.text; });
        SAME(seen, "{\"word\": \"step 1\"}");
    }
    remove_database("live_cpp.db");
}

int main(int argc, char **argv) {
    CASE(lambdas_for_everything);
    CASE(what_a_tool_returns);
    CASE(an_exception_comes_back_to_the_caller);
    CASE(an_absorbed_exception_stays_absorbed);
    CASE(threads_get_their_own_exceptions);
    CASE(owners_move_and_lambdas_are_destroyed);
    CASE(streaming_and_cancellation);
    CASE(a_queue_serves_many_runs);
    CASE(stored_runs);
    CASE(json_and_operations);
    CASE(hooks);
    CASE(a_key_source);
    CASE(files);
    CASE(labels_facts_and_cost);
    CASE(runs_are_kept_alive);
    CASE(live_runs);
    return 0;
}
