// A plugin with a run of its own. It is built twice, as each VERSION.
#include <praxo.hpp>
#include <thread>

namespace {

struct Game {
    praxo::Agent agent{R"({"onToolError": "report", "store": "sqlite:plugin.db"})"};
    std::optional<praxo::Run> run;
    std::optional<praxo::Decide> dialog;
    std::string shown;

    Game() {
        agent.set_model([](const praxo::Request &request) {
            request.send("version " VERSION);
            return praxo::Json(request.step == 1 ? R"({"toolCalls": [{"name": "trip", "arguments": {"at": [1]}}]})"
                                                 : R"({"toolCalls": [{"name": "dig", "arguments": {}}]})");
        });
        agent.add_tool("trip", "", {"at", "how"}, [](std::vector<int> at, std::optional<double> how) {
            return at.at(1) * how.value_or(1);  // the run keeps the exception
        });
        agent.add_tool(R"({"name": "dig", "parallel": true, "requiresApproval": true})", [](const praxo::ToolCall &call) {
            while (!call.cancelled()) std::this_thread::yield();
            return 1;
        });
        agent.set_approver([this](const praxo::Approval &, praxo::Decide decide) { dialog = decide; });
        run = agent.start("go", R"({"stream": ["messages", "tasks"]})");
    }
};

}  // namespace

// Plays until a tool runs on a library thread, gives the streamed text to `show`, and stops there.
extern "C" void play(void (*show)(const char *)) {
    Game game;
    for (bool digging = false; !digging;) {
        auto read = [&](const praxo::Part &part) {
            if (!part.text.empty()) game.shown = part.text;
            digging |= part.type == "tool.started" && part.data.get<std::string>("/name") == "dig";
        };
        if (game.run->poll(read)) game.run->wait();
        if (game.dialog) (*game.dialog)(praxo::allow());
    }
    game.run->poll({}, std::chrono::milliseconds(10));
    show(game.shown.c_str());
}
