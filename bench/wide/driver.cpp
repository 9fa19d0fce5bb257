// The operations through praxo.hpp.
#include <optional>
#include <praxo.hpp>
#include <string>
#include <type_traits>

#include "driver.h"

namespace {

// Times a lambda, and prints what it last gave.
template <class Round>
void timed(Round round) {
    std::optional<decltype(round())> last;
    while (again()) last = round();
    if constexpr (std::is_same_v<decltype(round()), praxo::Result>)
        puts(last->session().json().text().c_str());
    else
        puts(std::string(*last).c_str());
}

void redact() {
    praxo::Redactor redactor(input("patterns"));
    timed([&, text = input("text")] { return redactor.text(text); });
}

void calls() {
    timed([text = input("text"), tools = input("tools")] { return praxo::extract_tool_calls(text, tools); });
}

void structured() {
    praxo::Schema schema(input("schema"), "contract");
    timed([&, text = input("text")] {
        praxo::Json found = praxo::extract_json(text);
        if (schema.validate(found).size()) fail("the answer breaks its schema");
        return found;
    });
}

void validate() {
    timed([source = input("schema"), data = input("data")] { return praxo::Schema(source).validate(data); });
}

void compact() {
    timed([messages = input("messages")] { return praxo::compact(messages, CONTEXT_TOKENS); });
}

praxo::Memory filled(char *records) {
    praxo::Memory memory;
    each_line(records, [](void *target, const char *record) { static_cast<praxo::Memory *>(target)->put("wide", record); }, &memory);
    return memory;
}

void put() {
    timed([records = input("records"), query = input("query")] { return filled(records).search("wide", query); });
}

void search() {
    timed([memory = filled(input("records")), query = input("query")] { return memory.search("wide", query); });
}

void add_echo(void *agent, const char *spec) {
    static_cast<praxo::Agent *>(agent)->add_tool(spec, [](const praxo::ToolCall &call) { return call.arguments; });
}

praxo::Agent new_agent() {
    praxo::Agent agent(input("config"));
    each_line(input("tools"), add_echo, &agent);
    return agent;
}

void start() {
    timed([] { return new_agent().run(PROMPT); });
}

void run() {
    timed([agent = new_agent(), session = input("session")] { return agent.run(praxo::Session(session), PROMPT); });
}

void resume() {
    timed([agent = new_agent()] { return agent.resume("wide"); });
}

void verify() {
    timed([store = praxo::Store("sqlite:runs.db")] { return store.verify("wide"); });
}

}  // namespace

int main(int argc, char **argv) {
    static const operation operations[] = {
        {"idle", idle},         {"redact", redact},   {"calls", calls},   {"structured", structured},
        {"validate", validate}, {"compact", compact}, {"put", put},       {"search", search},
        {"start", start},       {"run", run},         {"resume", resume}, {"verify", verify},
        {nullptr, nullptr},
    };
    return drive(argc, argv, operations);
}
