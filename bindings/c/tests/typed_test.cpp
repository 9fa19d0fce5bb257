// praxo.hpp: tools with typed parameters, and approvals that are answered later.
#include "check.h"

#include <praxo.hpp>
#include <thread>

using praxo::Agent, praxo::Json;

// Has the model call the tool "t" once, and gives what it is told. `schema` gets the tool's.
static std::string told(Agent &agent, const std::string &arguments, std::string *schema = nullptr) {
    agent.set_model([=](const praxo::Request &request) {
        if (schema) *schema = request.json().get<Json>("/tools/0/parameters").text();
        if (request.step == 1) return Json(R"({"toolCalls": [{"name": "t", "arguments": )" + arguments + "}]}");
        return Json("{\"content\": " + praxo::quote(request.new_messages.back().content) + "}");
    });
    return agent.run("go").output();
}

#define TOLD(agent, arguments, part) CHECK(told(agent, arguments).find(part) != std::string::npos)

static void the_schema_comes_from_the_parameters() {
    Agent agent;
    agent.add_tool("t", "A \"tool\".", {"on", {"a/b~", "Odd."}, "rows", "any", "note"},
                   [](bool on, unsigned n, std::vector<std::vector<float>> rows, const Json &any,
                      std::optional<std::string_view> note, const praxo::ToolCall &call) {
                       CHECK(on && n == 7 && rows.at(1).at(0) == 0.5f && any.get<int>("/x") == 1 && call.name == "t");
                       return std::string(note.value_or("none"));
                   });
    std::string schema, given = R"({"on": true, "a/b~": 7.0, "rows": [[], [0.5]], "any": {"x": 1})";
    CHECK_TEXT(told(agent, given + "}", &schema).c_str(), "\"none\"");
    CHECK_TEXT(schema.c_str(),
               R"({"type":"object","properties":{"on":{"type":"boolean"},"a/b~":{"type":"integer","minimum":0,"description":"Odd."},)"
               R"("rows":{"type":"array","items":{"type":"array","items":{"type":"number"}}},"any":{},"note":{"type":"string"}},)"
               R"("required":["on","a/b~","rows","any"],"additionalProperties":false})");
    TOLD(agent, given + R"(, "note": null})", "none");
    TOLD(agent, given + R"(, "note": "a text that is longer than a small string"})", "longer than a small string");
}

static int negate(std::int8_t n) noexcept { return -n; }

static void what_does_not_fit_is_told_to_the_model() {
    Agent small, wide, none;
    small.add_tool("t", "", {"n"}, negate);
    TOLD(small, R"({"n": -128})", "128");
    TOLD(small, R"({"n": 128})", "n must be an integer from -128 to 127");
    TOLD(small, R"({"n": 1e30})", "n must be an integer from -128 to 127");
    TOLD(small, R"({"n": "many"})", "invalid arguments");
    TOLD(small, R"({})", "invalid arguments");
    wide.add_tool(R"( {"name": "t", "parallel": true} )", {{"xs", "Some."}},
                  [calls = std::make_unique<int>()](std::vector<float>) mutable { return ++*calls; });
    TOLD(wide, R"({"xs": [1, 1e39]})", "xs[1] is too large");
    TOLD(wide, R"({"xs": [1e999]})", "error");
    CHECK_TEXT(told(wide, R"({"xs": []})").c_str(), "1");
    none.add_tool("t", "", {}, [] { return UINT64_MAX; });
    TOLD(none, "{}", "18446744073709551615");
}

static void mistakes_in_a_typed_tool_are_refused() {
    int refused = 0;
    for (const char *spec : {R"({"name": "t", "parameters": {}})", "t", "[]", "{}", R"({"name": "twice"})"}) try {
        Agent().add_tool(spec, {"a", strstr(spec, "twice") ? "a" : "b"}, [](int, int) {});
    } catch (const praxo::Error &) {
        refused++;
    }
    CHECK_INT(refused, 5);
}

static Agent asking() {
    Agent agent(R"({"onToolError": "report"})");
    agent.add_tool(R"({"name": "t", "requiresApproval": true})", {"n"}, negate);
    return agent;
}

static void an_approval_is_answered_in_a_later_frame() {
    Agent agent = asking();
    std::vector<praxo::Decide> open;
    agent.set_approver([](const praxo::Approval &, praxo::Decide decide) { CHECK(decide(praxo::deny("not now"))); });
    TOLD(agent, R"({"n": 1})", "not now");

    agent.set_approver([&](const praxo::Approval &, praxo::Decide decide) { open.push_back(decide); });
    praxo::Run edited = agent.start("go"), cancelled = agent.start("go");
    for (int frame = 0; frame < 3; frame++) CHECK(!edited.poll() && !cancelled.poll());
    CHECK_INT(open.size(), 2);
    CHECK(open[0](Json(R"({"decision": "edit", "arguments": {"n": 5}})")) && !open[0](praxo::allow()));
    CHECK(edited.poll() && edited.wait().value().get<int>("/result") == -5);
    cancelled.cancel();
    CHECK(cancelled.poll() && !open[1](praxo::allow()));
    CHECK(!agent.start("go").poll());
    CHECK(!open.at(2)(praxo::allow()));
}

static void an_approval_is_answered_from_another_thread() {
    Agent agent = asking();
    std::thread person;
    agent.set_approver([&](const praxo::Approval &, praxo::Decide decide) {
        person = std::thread([=] { CHECK(decide(praxo::allow())); });
    });
    for (int i = 0; i < 200; i++) {  // before the approver returns, or after
        CHECK_TEXT(told(agent, R"({"n": 2})").c_str(), "-2");
        person.join();
    }
}

static void an_approver_that_throws_has_approved_nothing() {
    Agent agent = asking();
    agent.set_approver([](const praxo::Approval &, praxo::Decide decide) {
        decide(praxo::allow());
        throw 7;
    });
    try {
        told(agent, R"({"n": 2})");
        CHECK(!"it throws");
    } catch (int thrown) {
        CHECK_INT(thrown, 7);
    }
}

int main(int argc, char **argv) {
    CASE(the_schema_comes_from_the_parameters);
    CASE(what_does_not_fit_is_told_to_the_model);
    CASE(mistakes_in_a_typed_tool_are_refused);
    CASE(an_approval_is_answered_in_a_later_frame);
    CASE(an_approval_is_answered_from_another_thread);
    CASE(an_approver_that_throws_has_approved_nothing);
    return 0;
}
