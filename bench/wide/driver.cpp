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
    if (wants("hooks")) {
        for (auto point : {PRAXO_ON_PROMPT, PRAXO_ON_STEP, PRAXO_ON_OUTPUT}) agent.add_hook(point, [](const praxo::Hook &) {});
        agent.add_hook(PRAXO_ON_RESULT, [](const praxo::Hook &) { return "hooked"; });
    }
    if (wants("system")) agent.add_hook(PRAXO_ON_SYSTEM, [](const praxo::Hook &) { return SYSTEM_PROMPT; });
    if (wants("key")) agent.set_key_source([](const praxo::KeyRequest &) { return next_key(); });
    if (wants("model"))
        agent.set_model([answer = std::string_view(input("answer"))](const praxo::Request &request) {
            for (size_t at = 0; at < answer.size(); at += DELTA_BYTES) request.send(answer.substr(at, DELTA_BYTES));
        });
    if (wants("typed"))
        agent.add_tool(R"({"name": "tally"})", {"words", "prices"}, [](std::vector<std::string> words, std::vector<double> prices) {
            return "tallied " + std::to_string(words.size() + prices.size());
        });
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

void repeat() {
    timed([agent = new_agent(), count = atol(input("count"))] {
        for (long i = 1; i < count; i++) agent.run(PROMPT);
        return agent.run(PROMPT);
    });
}

void attach() {
    timed([agent = new_agent(), content = input("file.pdf")] {
        return agent.run(PROMPT, praxo::with_files(praxo::File(content, "file.pdf")));
    });
}

void send_messages() {
    timed([agent = new_agent(), text = input("text"), count = atol(input("count"))] {
        praxo::Run live = agent.start(PROMPT);
        for (long i = 0; i < count; i++) live.send(text);
        return live.wait();
    });
}

void partial() {
    timed([agent = new_agent()] {
        praxo::Run live = agent.start(PROMPT, R"({"stream": ["messages"]})");
        live.wait([&](const praxo::Part &) { live.growth(); });
        return live.partial();
    });
}

void stream_resume() {
    timed([agent = new_agent()] { return agent.stream_resume("wide", {}, [](const praxo::Part &) {}); });
}

void retry() {
    timed([agent = new_agent()] { return agent.retry("wide"); });
}

void submit() {
    praxo::Agent agent = new_agent();
    for (long count = atol(input("count")); again();)
        for (long i = 0; i < count; i++) agent.submit(PROMPT);
    for (const praxo::Json &listed : agent.recoverable()) puts(listed.text().c_str());
}

void recover() {
    timed([agent = new_agent()] {
        std::string outcomes;
        for (const praxo::Recovered &recovered : agent.recover()) outcomes += recovered.error ? "failed " : "completed ";
        return outcomes;
    });
}

template <class Call>
void on_store(Call call) {
    timed([&, store = praxo::Store("sqlite:runs.db")] { return call(store); });
}

void verify() { on_store([](auto &store) { return store.verify("wide"); }); }
void messages() { on_store([](auto &store) { return store.messages("wide"); }); }
void usage() { on_store([](auto &store) { return store.usage("session"); }); }
void prune() { on_store([](auto &store) { return store.prune(PRUNE_BEFORE); }); }
void backup() { on_store([](auto &store) { return store.backup("copy.db"), ""; }); }

void tenants() {
    on_store([](auto &store) {
        std::string names;
        for (const std::string &name : store.tenants()) names += name;
        return names;
    });
}

}  // namespace

int main(int argc, char **argv) {
    static const operation operations[] = {
        {"idle", idle},         {"redact", redact},   {"calls", calls},   {"structured", structured},
        {"validate", validate}, {"compact", compact}, {"put", put},       {"search", search},
        {"start", start},       {"run", run},         {"resume", resume}, {"verify", verify},
        {"repeat", repeat},     {"attach", attach},   {"partial", partial}, {"send", send_messages},
        {"retry", retry},       {"submit", submit},   {"recover", recover}, {"stream_resume", stream_resume},
        {"tenants", tenants},   {"usage", usage},     {"prune", prune},     {"messages", messages},
        {"backup", backup},     {nullptr, nullptr},
    };
    return drive(argc, argv, operations);
}
