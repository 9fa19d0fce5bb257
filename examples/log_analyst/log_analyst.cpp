// A model answers a question about the logs in one folder, and can read no file outside it. Its work streams into
// the program's own event loop, where Enter is the Stop key, and its answer comes back as a struct.
//
//     PRAXO_BASE_URL=http://127.0.0.1:8080/v1 PRAXO_MODEL=qwen3 ./log_analyst /var/log/shop "Why did checkout fail?"
#include <poll.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <praxo.hpp>

namespace fs = std::filesystem;

struct Diagnosis {
    std::string severity, cause;
    std::vector<std::string> evidence;

    explicit Diagnosis(const praxo::Json &json)
        : severity(json.get<std::string>("/severity")), cause(json.get<std::string>("/cause")),
          evidence(json.items<std::string>("/evidence")) {}
};

static const std::string diagnosis_schema = R"({
    "type": "object", "required": ["severity", "cause", "evidence"], "additionalProperties": false,
    "properties": {
        "severity": {"enum": ["none", "minor", "major"]},
        "cause": {"type": "string"},
        "evidence": {"type": "array", "items": {"type": "string"}, "description": "Lines from the logs."}}})";

// Logs and models write what they like. This keeps ASCII, so that no text is bad UTF-8 or steers the terminal.
static std::string printable(std::string_view raw) {
    std::string text(raw);
    for (char &c : text)
        if ((c < ' ' || c > '~') && c != '\n') c = '?';
    return text;
}

static std::string list_logs(const fs::path &folder) {
    std::string paths;
    for (const auto &entry : fs::directory_iterator(folder))
        if (entry.is_regular_file()) paths += entry.path().string() + "\n";
    return paths;
}

static std::string search_log(const praxo::ToolCall &call) {
    const auto path = call.arguments.get<std::string>("/path"), wanted = call.arguments.get<std::string>("/text");
    std::ifstream file;
    if (fs::is_regular_file(path)) file.open(path);
    if (!file.is_open()) throw praxo::ToolError("that is no readable file");
    std::string found, line;
    for (long number = 1; std::getline(file, line) && !call.cancelled(); number++) {
        if (found.size() > 16000) return found + "(and perhaps more: search for something rarer)";
        if (line.find(wanted) != line.npos)
            found += std::to_string(number) + ": " + printable(line.substr(0, 400)) + "\n";
    }
    return found;
}

static praxo::Agent analyst(const fs::path &folder, const char *url, const char *model) {
    praxo::Agent agent(R"({
        "model": {"provider": "openai", "name": )" + praxo::quote(model) + R"(,
                  "baseUrl": )" + praxo::quote(url) + R"(},
        "systemPrompt": "You find the cause of a problem in log files. Quote your evidence.",
        "structuredOutput": {"name": "diagnosis", "schema": )" + diagnosis_schema + R"(},
        "pii": true, "maxSteps": 20, "onToolError": "report",
        "policy": {
            "grants": [{"root": )" + praxo::quote(folder.string()) + R"json(, "access": "read"}],
            "rules": [{"effect": "allow", "tool": "list_logs"},
                      {"effect": "allow", "tool": "search_log", "when": "granted(args.path, 'read')"}]}})json");
    // Parallel tools run on the library's threads, so a long search does not freeze the loop.
    agent.add_tool(R"({"name": "list_logs", "description": "List the paths of the logs.", "parallel": true})",
                   [folder](const praxo::ToolCall &) { return list_logs(folder); });
    agent.add_tool(R"({"name": "search_log", "description": "Give the lines of a log that hold a text.",
                       "parallel": true,
                       "parameters": {"type": "object", "required": ["path", "text"],
                                      "properties": {"path": {"type": "string"}, "text": {"type": "string"}}}})",
                   search_log);
    return agent;
}

static void show(const praxo::Part &part) {
    if (part.type == "tool.started")
        std::cerr << "\n> " << part.data.get<std::string>("/name") << " "
                  << printable(part.data.get<praxo::Json>("/arguments")) << "\n";
    else
        std::cerr << printable(part.text);
}

// What a UI does: sleep until a key is pressed or the run has news, and never wait inside the library.
static void event_loop(const praxo::Run &run) {
    praxo::Queue queue;
    queue.add(run, 0);
    pollfd watched[] = {{queue.fd(), POLLIN, 0}, {STDIN_FILENO, POLLIN, 0}};
    for (;;) {
        if (poll(watched, 2, -1) < 0) continue;
        if (char key; watched[1].revents) {
            if (read(STDIN_FILENO, &key, 1) == 1) run.cancel();
            watched[1].fd = -1;
        }
        while (queue.next())
            if (run.poll(show)) return;
    }
}

int main(int argc, char **argv) {
    const char *url = std::getenv("PRAXO_BASE_URL"), *model = std::getenv("PRAXO_MODEL");
    if (argc != 3 || !url) {
        std::cerr << "usage: PRAXO_BASE_URL=URL [PRAXO_MODEL=NAME] log_analyst FOLDER QUESTION\n";
        return 2;
    }
    try {
        praxo::Agent agent = analyst(fs::canonical(argv[1]), url, model ? model : "default");
        praxo::Run run = agent.start(argv[2], R"({"stream": ["messages", "tasks"]})");
        std::cerr << "Press Enter to stop.\n";
        event_loop(run);
        std::cerr << "\n";
        const Diagnosis diagnosis(run.wait().value());
        std::cout << diagnosis.severity << ": " << printable(diagnosis.cause) << "\n";
        for (const std::string &line : diagnosis.evidence) std::cout << "  " << printable(line) << "\n";
    } catch (const std::exception &failure) {
        std::cerr << printable(failure.what()) << "\n";
        return 1;
    }
}
