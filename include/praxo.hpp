// libpraxo for C++17: owners, lambdas and exceptions over praxo.h.          SPDX-License-Identifier: MIT
//
// It only translates, so praxo.h is the reference for what each call does, and docs/cpp.md the guide.
//
// Owners      are move-only, and may be destroyed in any order. get() lends the C handle.
// Errors      are thrown as praxo::Error. An exception from a lambda fails that callback, and if the run ends of
//             that, it is thrown to whoever asks for the run's result.
// Text in     is UTF-8. An empty optional argument means "none". A NUL can go in only as JSON, or in an answer.
// Text out    is a std::string or a Json, except the string_views that a lambda is shown, which last until it returns.
//
// It has no static data, and uses nothing of the standard library that has, such as std::to_string, std::map or
// std::make_shared. GCC makes such data a unique symbol, and a plugin that has one is never unloaded.
#ifndef PRAXO_HPP
#define PRAXO_HPP

#include <charconv>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "praxo.h"

namespace praxo {

// ---- Errors ----------------------------------------------------------------------------------------------

class Json;
class Result;

class Error : public std::runtime_error {
public:
    Error(praxo_status status, std::string code, const std::string &message, std::shared_ptr<const Result> result = {},
          std::string run_id = {}, std::string pending = "[]")
        : std::runtime_error(code + ": " + message), status_(status), code_(std::move(code)),
          result_(std::move(result)), run_id_(std::move(run_id)), pending_(std::move(pending)) {}

    praxo_status status() const noexcept { return status_; }
    // A stable code, such as "AGENT_POLICY_DENIED".
    const std::string &code() const noexcept { return code_; }
    // How far the run came, or null if none had started.
    const Result *result() const noexcept { return result_.get(); }
    // The run to deal with: the one that failed or paused, or that keeps the session busy. It may be empty.
    const std::string &run_id() const noexcept { return run_id_; }
    // The calls of that run that wait for a decision.
    inline Json pending() const;

private:
    praxo_status status_;
    std::string code_;
    std::shared_ptr<const Result> result_;
    std::string run_id_, pending_;
};

// The run waits in the store for decisions on result()->pending().
class Paused : public Error {
public:
    using Error::Error;
};

// Thrown by a tool, its message goes to the model, which may try again.
class ToolError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

// Thrown by a hook, it ends the run with AGENT_BLOCKED.
class Blocked : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

// Thrown by a hook on a result or an answer, its message goes to the model, which may try again.
class Retry : public ToolError {
public:
    using ToolError::ToolError;
};

namespace detail {

template <class T, void (*free)(T *)>
class Owner {
public:
    // Takes over a C handle.
    explicit Owner(T *handle = nullptr) noexcept : handle_(handle) {}
    T *get() const noexcept { return handle_.get(); }

private:
    struct Free {
        void operator()(T *handle) const noexcept { free(handle); }
    };
    std::unique_ptr<T, Free> handle_;
};

using OwnedError = Owner<praxo_error, praxo_error_free>;

[[noreturn]] inline void raise(praxo_status status, const OwnedError &error, std::shared_ptr<const Result> result = {});

// Calls a C function whose last parameter is the error.
template <class Function, class... Arguments>
void call(Function function, Arguments &&...arguments) {
    praxo_error *error = nullptr;
    if (praxo_status status = function(std::forward<Arguments>(arguments)..., &error)) raise(status, OwnedError(error));
}

// The same, for one whose output comes before the error.
template <class Output, class Function, class... Arguments>
Output output(Function function, Arguments &&...arguments) {
    Output value{};
    call(function, std::forward<Arguments>(arguments)..., &value);
    return value;
}

// Copies a text that belongs to a handle.
template <class Getter, class... Arguments>
std::string copy(Getter getter, Arguments... arguments) {
    size_t length = 0;
    const char *data = getter(arguments..., &length);
    return data ? std::string(data, length) : std::string();
}

inline std::string copy(const char *text) { return text ? text : ""; }

inline std::string take(praxo_text *text) {
    return copy(praxo_text_data, Owner<praxo_text, praxo_text_free>(text).get());
}

template <class Function, class... Arguments>
std::string text(Function function, Arguments &&...arguments) {
    return take(output<praxo_text *>(function, std::forward<Arguments>(arguments)...));
}

// An argument for a `const char *`. C would stop reading at a NUL, and act on less than was meant.
class CString {
public:
    explicit CString(std::string_view text, bool empty_is_null = false)
        : text_(text), null_(empty_is_null && text.empty()) {
        if (text.find('\0') != text.npos) throw Error(PRAXO_INVALID_ARGUMENT, "INVALID_ARGUMENT", "a text holds a NUL");
    }
    operator const char *() const noexcept { return null_ ? nullptr : text_.c_str(); }

private:
    std::string text_;
    bool null_;
};

inline CString or_null(std::string_view text) { return CString(text, true); }

inline std::string decimal(std::int64_t number) {
    char digits[24];
    std::snprintf(digits, sizeof digits, "%lld", static_cast<long long>(number));
    return digits;
}

// For a parameter where C would take NULL for a default.
template <class T>
T *present(T *handle) {
    if (!handle) throw Error(PRAXO_INVALID_HANDLE, "INVALID_HANDLE", "the object was moved from");
    return handle;
}

}  // namespace detail

// ---- JSON ------------------------------------------------------------------------------------------------

// A text as a JSON string, with its quotes.
inline std::string quote(std::string_view text) {
    praxo_text *quoted = nullptr;
    if (praxo_status status = praxo_json_quote(text.data(), text.size(), &quoted))
        throw Error(status, "INVALID_ARGUMENT", "a text that is not UTF-8 cannot be quoted");
    return detail::take(quoted);
}

// JSON text, read by JSON Pointer: "/a", "/items/0/name", or "" for the whole. Each read scans the text.
class Json {
public:
    explicit Json(std::string text) noexcept : text_(std::move(text)) {}

    const std::string &text() const noexcept { return text_; }
    operator std::string_view() const noexcept { return text_; }

    // T is bool, an integer type that holds the value exactly, double, std::string or Json.
    template <class T>
    T get(std::string_view pointer = {}) const {
        if (auto found = find<T>(pointer)) return std::move(*found);
        throw refusal(PRAXO_NOT_FOUND, pointer);
    }

    // The same, but empty if nothing is there.
    template <class T>
    std::optional<T> find(std::string_view pointer) const {
        if constexpr (std::is_same_v<T, bool>) {
            int value = 0;
            if (read(praxo_json_bool, pointer, value)) return value != 0;
        } else if constexpr (std::is_integral_v<T>) {
            std::int64_t value = 0;
            if (!read(praxo_json_int, pointer, value)) return std::nullopt;
            if (static_cast<std::int64_t>(static_cast<T>(value)) != value || (value < 0 && std::is_unsigned_v<T>))
                throw refusal(PRAXO_WRONG_TYPE, pointer);
            return static_cast<T>(value);
        } else if constexpr (std::is_same_v<T, double>) {
            double value = 0;
            if (read(praxo_json_double, pointer, value)) return value;
        } else {
            static_assert(std::is_same_v<T, std::string> || std::is_same_v<T, Json>,
                          "JSON cannot be read as this type");
            praxo_text *value = nullptr;
            if (read(std::is_same_v<T, Json> ? praxo_json_raw : praxo_json_string, pointer, value))
                return T(detail::take(value));
        }
        return std::nullopt;
    }

    // How many items or members there are.
    size_t size(std::string_view pointer = {}) const {
        size_t count = 0;
        if (!read(praxo_json_length, pointer, count)) throw refusal(PRAXO_NOT_FOUND, pointer);
        return count;
    }

    // The items of an array.
    template <class T = Json>
    std::vector<T> items(std::string_view pointer = {}) const {
        praxo_text *listed = nullptr;
        if (!read(praxo_json_items, pointer, listed)) throw refusal(PRAXO_NOT_FOUND, pointer);
        std::string all = detail::take(listed);
        std::vector<T> found;
        for (size_t start = 0, end = 0; start < all.size(); start = end + 1) {
            end = all.find('\0', start);
            Json item(all.substr(start, end - start));
            try {
                if constexpr (std::is_same_v<T, Json>)
                    found.push_back(std::move(item));
                else
                    found.push_back(item.get<T>());
            } catch (const Error &failure) {
                throw refusal(failure.status(), std::string(pointer) + "/" + detail::decimal(found.size()));
            }
        }
        return found;
    }

private:
    template <class Getter, class Value>
    bool read(Getter getter, std::string_view pointer, Value &value) const {
        praxo_status status = getter(detail::CString(text_), detail::CString(pointer), &value);
        if (status != PRAXO_OK && status != PRAXO_NOT_FOUND) throw refusal(status, pointer);
        return status == PRAXO_OK;
    }

    static Error refusal(praxo_status status, std::string_view pointer) {
        if (!pointer.empty() && pointer[0] != '/')
            return Error(status, "INVALID_ARGUMENT", "a JSON Pointer begins with a slash: \"/" + std::string(pointer) + "\"");
        const char *why = status == PRAXO_NOT_FOUND    ? "there is no value at \""
                          : status == PRAXO_WRONG_TYPE ? "a value of another type or range is at \""
                                                       : "bad JSON, or a bad pointer: \"";
        return Error(status, "INVALID_ARGUMENT", why + std::string(pointer) + "\"");
    }

    std::string text_;
};

namespace detail {

template <class Function, class... Arguments>
Json json(Function function, Arguments &&...arguments) {
    return Json(text(function, std::forward<Arguments>(arguments)...));
}

inline std::vector<std::string> labels(const char *json) {
    if (!json || std::string_view(json) == "[]") return {};
    return Json(json).items<std::string>();
}

}  // namespace detail

// ---- Files -----------------------------------------------------------------------------------------------

// An image, a PDF, a text file or audio: for a run's options, or for a tool to return or attach.
class File : public detail::Owner<praxo_file, praxo_file_free> {
public:
    explicit File(std::string_view bytes, std::string_view name = {}, std::string_view media_type = {})
        : Owner(detail::output<praxo_file *>(praxo_file_new, bytes.data(), bytes.size(), detail::or_null(name),
                                             detail::or_null(media_type))) {}

    // Its id for the option "files", valid while this File lives.
    std::string id() const { return detail::copy(praxo_file_id(get())); }
};

// The options of a run whose prompt has these files. They must live until the run has started.
template <class... Files>
std::string with_files(const Files &...files) {
    std::string ids;
    ((ids += (ids.empty() ? "" : ",") + quote(files.id())), ...);
    return "{\"files\":[" + ids + "]}";
}

// ---- Sessions and results --------------------------------------------------------------------------------

// An immutable conversation.
class Session : public detail::Owner<praxo_session, praxo_session_free> {
public:
    explicit Session(praxo_session *handle) noexcept : Owner(handle) {}
    // From {"id", "tenantId", "workspaceId", "messages"}, each optional.
    explicit Session(std::string_view json = {})
        : Owner(detail::output<praxo_session *>(praxo_session_new, detail::or_null(json))) {}

    std::string id() const { return detail::copy(praxo_session_id(get())); }
    Json json() const { return Json(detail::copy(praxo_session_json, get())); }
    std::vector<std::string> labels() const { return detail::labels(praxo_session_labels(get(), nullptr)); }
};

class Result : public detail::Owner<praxo_result, praxo_result_free> {
public:
    explicit Result(praxo_result *handle) noexcept : Owner(handle) {}

    std::string output() const { return detail::copy(praxo_result_output, get()); }
    // The output, where it is JSON: with "structuredOutput", and from generate and replay.
    Json value() const { return Json(output()); }
    std::string run_id() const { return detail::copy(praxo_result_run_id(get())); }
    std::int64_t steps() const noexcept { return praxo_result_steps(get()); }
    std::int64_t input_tokens() const noexcept { return praxo_result_input_tokens(get()); }
    std::int64_t output_tokens() const noexcept { return praxo_result_output_tokens(get()); }
    // Exact, as decimal text. It is empty if a model that answered has no price.
    std::optional<std::string> cost() const {
        const char *exact = praxo_result_cost(get());
        return exact ? std::optional<std::string>(exact) : std::nullopt;
    }
    std::string model() const { return detail::copy(praxo_result_model(get())); }
    std::vector<std::string> labels() const { return detail::labels(praxo_result_labels(get(), nullptr)); }
    Json pending() const { return Json(detail::copy(praxo_result_pending, get())); }
    Json json() const { return Json(detail::copy(praxo_result_json, get())); }
    Session session() const { return Session(detail::output<praxo_session *>(praxo_result_session, get())); }
};

inline Json Error::pending() const { return Json(pending_); }

inline void detail::raise(praxo_status status, const OwnedError &error, std::shared_ptr<const Result> result) {
    const char *code = praxo_error_code(error.get()), *message = praxo_error_message(error.get());
    std::string run_id = result ? result->run_id() : copy(praxo_error_run_id(error.get()));
    std::string pending = result ? result->pending().text() : copy(praxo_error_pending, error.get());
    if (status == PRAXO_PAUSED) throw Paused(status, code, message, std::move(result), run_id, pending);
    throw Error(status, code, message, std::move(result), run_id, pending.empty() ? "[]" : pending);
}

// ---- What lambdas are shown, and what they answer --------------------------------------------------------

// The answer of a policy, an approver or a hook.
struct Verdict {
    praxo_answer effect = PRAXO_ANSWER_DENY;
    std::string reason;
    std::string hint{};  // a policy's: the model is told it with a refusal, and the run goes on
};

inline Verdict allow() { return {PRAXO_ANSWER_ALLOW, {}}; }
inline Verdict deny(std::string reason = {}, std::string hint = {}) {
    return {PRAXO_ANSWER_DENY, std::move(reason), std::move(hint)};
}
inline Verdict ask(std::string reason = {}, std::string hint = {}) {
    return {PRAXO_ANSWER_ASK, std::move(reason), std::move(hint)};
}

// What every lambda can do about its run.
class Callback {
public:
    Callback(praxo_run *run, praxo_reply *reply) noexcept : run_(run), reply_(reply) {}
    Callback(const Callback &) = delete;
    Callback &operator=(const Callback &) = delete;

    // Whether to stop early: the run was cancelled, or the tool's time is up. Ask on the lambda's own thread.
    bool cancelled() const noexcept { return praxo_reply_cancelled(reply_) != 0; }
    void cancel_run() const noexcept { praxo_run_cancel(run_); }

protected:
    praxo_run *run_;
    praxo_reply *reply_;
};

struct Message {
    struct Call {
        std::string_view id, name, arguments;
    };

    std::string_view role, content, tool_id;
    bool is_error;
    std::vector<Call> calls = {};  // of a model's turn
};

namespace detail {
inline Message message(const praxo_message &c) {
    Message made{c.role, {c.content, c.content_length}, c.tool_id, c.is_error != 0};
    for (size_t i = 0; i < c.call_count; i++) {
        const praxo_message_call &call = *c.calls[i];
        made.calls.push_back({call.id, call.name, {call.arguments, call.arguments_length}});
    }
    return made;
}
}  // namespace detail

// For a model, which returns text, a Json response, or nothing if it has streamed its text.
class Request : public Callback {
public:
    std::string_view run_id;
    std::int64_t step;
    size_t message_count, tool_count, kept_count;
    std::vector<Message> new_messages;  // the prompt, or the results of the model's last turn

    Request(const praxo_request &c, praxo_reply *reply)
        : Callback(c.run, reply), run_id(c.run_id), step(c.step), message_count(c.message_count),
          tool_count(c.tool_count), kept_count(c.kept_count), c_(c) {
        for (size_t i = 0; i < c.new_count; i++) new_messages.push_back(detail::message(*c.new_messages[i]));
    }

    // The messages but the first `skip`, as views that live as long as the request.
    std::vector<Message> messages(size_t skip = 0) const {
        std::vector<Message> list;
        const praxo_message *const *all = praxo_request_messages(&c_);
        if (all && skip < message_count) list.reserve(message_count - skip);
        for (size_t i = skip; all && i < message_count; i++) list.push_back(detail::message(*all[i]));
        return list;
    }
    // The wire request, without its first `skip` messages.
    Json json(size_t skip = 0) const { return Json(detail::copy(praxo_request_json, &c_, skip)); }
    // Streams whole characters. On false the turn is over, cancelled or failed, and the model should return.
    bool send(std::string_view text, praxo_delta kind = PRAXO_DELTA_TEXT) const noexcept {
        return praxo_reply_delta(reply_, kind, text.data(), text.size()) == PRAXO_OK;
    }

private:
    const praxo_request &c_;
};

// Whose run it is.
struct Origin {
    std::string_view run_id, session_id, tenant_id, workspace_id;

    template <class C>
    explicit Origin(const C &c)
        : run_id(c.run_id), session_id(c.session_id), tenant_id(c.tenant_id), workspace_id(c.workspace_id) {}
};

// For a tool, which returns text, a number, a bool, a Json, a File or nothing, or throws ToolError.
struct ToolCall : Callback, Origin {
    std::string_view id, name, idempotency_key, traceparent;
    Json arguments;

    ToolCall(const praxo_tool_call &c, praxo_reply *reply)
        : Callback(c.run, reply), Origin(c), id(c.id), name(c.name), idempotency_key(c.idempotency_key),
          traceparent(c.traceparent), arguments(c.arguments) {}

    // Adds a file to the result, on the lambda's own thread. If it is refused, the call fails.
    void attach(const File &file) const noexcept { praxo_reply_file(reply_, file.get()); }
};

// For a policy, which returns a Verdict or a bool.
struct Action : Callback, Origin {
    std::string_view type, name, agent, risk, model;
    Json arguments, attributes;

    Action(const praxo_action &c, praxo_reply *reply)
        : Callback(c.run, reply), Origin(c), type(c.type), name(c.name), agent(c.agent), risk(c.risk), model(c.model),
          arguments(c.arguments), attributes(c.attributes), c_(c) {}

    bool is_tool() const noexcept { return type == "tool.invoke"; }
    std::vector<std::string> labels() const { return detail::labels(c_.labels); }
    // An array of values for each name.
    Json facts() const { return Json(detail::copy(praxo_action_facts, &c_)); }

private:
    const praxo_action &c_;
};

// For a hook. Nothing, allow() or an empty std::optional passes the value, and text or a Json replaces it.
// It blocks by deny() or by throwing Blocked, and throws Retry to tell the model.
struct Hook : Callback, Origin {
    praxo_point point;
    std::int64_t step;
    std::string_view text;    // the prompt, the answer, or a result as JSON
    std::string_view schema;  // of a structured answer
    std::string_view agent, call_id, name;
    Json arguments, attributes;
    bool is_error;
    std::optional<Request> request;  // on a step

    Hook(const praxo_hook_call &c, praxo_reply *reply)
        : Callback(c.run, reply), Origin(c), point(c.point), step(c.step), text(c.text, c.text_length),
          schema(c.schema), agent(c.agent), call_id(c.call_id), name(c.name), arguments(c.arguments),
          attributes(c.attributes), is_error(c.is_error != 0), labels_(c.labels) {
        if (c.request) request.emplace(*c.request, reply);
    }

    // The text, where it is JSON: a result, or a structured answer.
    Json value() const { return Json(std::string(text)); }
    std::vector<std::string> labels() const { return detail::labels(labels_); }

private:
    const char *labels_;
};

// For an approver, which returns allow(), deny(), a bool, or a Json decision.
struct Approval : Callback, Origin {
    std::string_view id, kind, name, rule, reason;
    Json arguments;

    Approval(const praxo_approval &c, praxo_reply *reply)
        : Callback(c.run, reply), Origin(c), id(c.id), kind(c.kind), name(c.name), rule(c.rule), reason(c.reason),
          arguments(c.arguments) {}
};

// For an approver that answers later. It may be copied, kept, and called from any thread.
class Decide {
public:
    Decide(praxo_run *run, std::uint64_t task) noexcept : run_(run), task_(task) {}

    // Each gives false if the call has its answer, or the run is over.
    bool operator()(const Verdict &verdict) const { return answer(verdict.effect, verdict.reason); }
    bool operator()(const Json &decision) const { return answer(PRAXO_ANSWER_JSON, decision); }

private:
    bool answer(praxo_answer kind, std::string_view text) const {
        return praxo_run_reply(run_, task_, kind, text.data(), text.size(), nullptr, nullptr) == PRAXO_OK;
    }

    praxo_run *run_;
    std::uint64_t task_;
};

// A parameter of a typed tool.
struct Parameter {
    std::string name, description;

    Parameter(const char *its_name, std::string meaning = {}) : name(its_name), description(std::move(meaning)) {}
};

using Time = std::chrono::time_point<std::chrono::system_clock, std::chrono::nanoseconds>;

// For a sink, which returns nothing.
class Event : public Callback {
public:
    std::string_view type, run_id, session_id;
    Json data;
    Time at;

    Event(const praxo_event &c, praxo_reply *reply)
        : Callback(c.run, reply), type(c.type), run_id(c.run_id), session_id(c.session_id), data(c.data),
          at(Time::duration(c.at_unix_ns)), c_(c) {}

    Json json() const { return Json(detail::copy(praxo_event_json, &c_)); }

private:
    const praxo_event &c_;
};

// For a repairer, which returns the repaired output as text or Json.
struct Repair : Callback {
    std::string_view output;
    Json errors;
    std::int64_t attempt;

    Repair(const praxo_repair &c, praxo_reply *reply)
        : Callback(c.run, reply), output(c.output, c.output_length), errors(c.errors), attempt(c.attempt) {}
};

// For a key source, which returns the key as text.
struct KeyRequest : Callback {
    std::string_view name;

    KeyRequest(const praxo_key_request &c, praxo_reply *reply) : Callback(c.run, reply), name(c.name) {}
};

// For the reader of a stream.
struct Part {
    std::string_view kind, type, run_id, session_id, text;
    std::int64_t step, depth;
    Json data;
    Time at;

    explicit Part(const praxo_part &c)
        : kind(c.kind), type(c.type), run_id(c.run_id), session_id(c.session_id), text(c.text, c.text_length),
          step(c.step), depth(c.depth), data(c.data), at(Time::duration(c.at_unix_ns)) {}
};

using Reader = std::function<void(const Part &)>;

namespace detail {

template <class T>
void destroy(void *user) noexcept {
    delete static_cast<T *>(user);
}

inline praxo_status reply_verdict(praxo_reply *reply, const Verdict &verdict) {
    if (verdict.effect == PRAXO_ANSWER_ALLOW) return praxo_reply_allow(reply);
    return (verdict.effect == PRAXO_ANSWER_ASK ? praxo_reply_ask : praxo_reply_deny)(reply, verdict.reason.c_str());
}

inline praxo_status reply_hinted(praxo_reply *reply, const Verdict &verdict) {
    std::string effect = verdict.effect == PRAXO_ANSWER_ASK ? "ask" : "deny";
    return praxo_reply_json(reply, CString("{\"effect\":" + quote(effect) + ",\"reason\":" + quote(verdict.reason) +
                                           ",\"hint\":" + quote(verdict.hint) + "}"));
}

template <class Value>
praxo_status reply_hook(praxo_reply *reply, const Value &value) {
    if constexpr (std::is_same_v<Value, Verdict>) {
        return reply_verdict(reply, value);
    } else if constexpr (std::is_same_v<Value, Json>) {
        return praxo_reply_json(reply, CString(value));
    } else {
        static_assert(std::is_convertible_v<Value, std::string_view>,
                      "a hook returns nothing, a Verdict, text, a Json, or a std::optional of one");
        std::string text(value);
        return text.find('\0') == text.npos ? praxo_reply_text(reply, text.c_str())
                                            : praxo_reply_json(reply, quote(text).c_str());
    }
}

template <class Value>
praxo_status reply_hook(praxo_reply *reply, const std::optional<Value> &value) {
    return value ? reply_hook(reply, *value) : praxo_reply_allow(reply);
}

// What a kind of lambda may return. Agent names one for each kind.
enum class Returns { nothing, verdict, verdict_or_json, response, text, tool_result, hook, later };

// Gives what a lambda returned as its answer. A type that makes no sense there does not compile.
template <Returns returns, class Value>
praxo_status reply_with(praxo_reply *reply, const Value &value) {
    static_assert(returns != Returns::nothing, "a sink returns nothing");
    if constexpr (returns == Returns::hook) {
        return reply_hook(reply, value);
    } else if constexpr (std::is_same_v<Value, Json> && returns != Returns::verdict) {
        return praxo_reply_json(reply, CString(value));
    } else if constexpr (returns == Returns::verdict || returns == Returns::verdict_or_json) {
        static_assert(std::is_same_v<Value, Verdict> || std::is_same_v<Value, bool>, "return a Verdict or a bool");
        if constexpr (std::is_same_v<Value, bool>)
            return reply_verdict(reply, value ? allow() : deny());
        else if (returns == Returns::verdict && value.effect != PRAXO_ANSWER_ALLOW && !value.hint.empty())
            return reply_hinted(reply, value);
        else
            return reply_verdict(reply, value);
    } else if constexpr (returns == Returns::response) {
        return praxo_reply_json(reply, ("{\"content\":" + quote(value) + "}").c_str());
    } else if constexpr (returns == Returns::text) {
        return praxo_reply_text(reply, CString(value));
    } else if constexpr (std::is_same_v<Value, File>) {
        return praxo_reply_file(reply, value.get());
    } else if constexpr (std::is_same_v<Value, bool>) {
        return praxo_reply_json(reply, value ? "true" : "false");
    } else if constexpr (std::is_integral_v<Value> && std::is_signed_v<Value>) {
        return praxo_reply_format(reply, "%lld", static_cast<long long>(value));
    } else if constexpr (std::is_integral_v<Value>) {
        return praxo_reply_format(reply, "%llu", static_cast<unsigned long long>(value));
    } else if constexpr (std::is_floating_point_v<Value>) {
        char digits[64] = {};
        std::to_chars(digits, digits + sizeof digits - 1, value);  // exact, and blind to the locale
        return praxo_reply_json(reply, digits);
    } else {
        return praxo_reply_json(reply, quote(value).c_str());
    }
}

// Fails a callback with the exception that is being handled.
inline praxo_status reply_thrown(praxo_reply *reply) noexcept {
    try {
        // A fallback or "onToolError" may absorb it, so only the run can say which exception ended it.
        praxo_reply_cause(reply, new std::exception_ptr(std::current_exception()), destroy<std::exception_ptr>);
        throw;
    } catch (const std::exception &thrown) {
        return praxo_reply_fail(reply, thrown.what());
    } catch (...) {
        return praxo_reply_fail(reply, "it threw something that is no std::exception");
    }
}

template <class View, class C, Returns returns, class Lambda>
praxo_status trampoline(void *user, const C *c, praxo_reply *reply) noexcept {
    try {
        const View view(*c, reply);
        Lambda &lambda = *static_cast<Lambda *>(user);
        if constexpr (returns == Returns::later) {
            if (praxo_reply_later(reply) == PRAXO_OK) lambda(view, Decide(c->run, praxo_reply_task_id(reply)));
        } else if constexpr (std::is_void_v<decltype(lambda(view))>) {
            static_assert(returns != Returns::verdict && returns != Returns::verdict_or_json,
                          "return a Verdict or a bool");
            lambda(view);
            if (returns == Returns::hook) praxo_reply_allow(reply);
        } else {
            reply_with<returns>(reply, lambda(view));  // if it is refused, the reply holds the reason
        }
        return PRAXO_OK;
    } catch (const Blocked &meant) {
        return returns == Returns::hook ? praxo_reply_deny(reply, meant.what()) : reply_thrown(reply);
    } catch (const Retry &meant) {
        bool told = returns == Returns::hook || returns == Returns::tool_result;
        return told ? praxo_reply_error(reply, meant.what()) : reply_thrown(reply);
    } catch (const ToolError &meant) {
        return returns == Returns::tool_result ? praxo_reply_error(reply, meant.what()) : reply_thrown(reply);
    } catch (...) {
        return reply_thrown(reply);
    }
}

// The parameters of a lambda or a function, as values.
template <class Lambda>
struct Signature : Signature<decltype(&Lambda::operator())> {};
template <class R, class... A, bool quiet>
struct Signature<R (*)(A...) noexcept(quiet)> {
    using Types = std::tuple<std::decay_t<A>...>;
    // How many have names: all but a ToolCall.
    static constexpr size_t named = (size_t{0} + ... + !std::is_same_v<std::decay_t<A>, ToolCall>);
};
template <class C, class R, class... A, bool quiet>
struct Signature<R (C::*)(A...) noexcept(quiet)> : Signature<R (*)(A...)> {};
template <class C, class R, class... A, bool quiet>
struct Signature<R (C::*)(A...) const noexcept(quiet)> : Signature<R (*)(A...)> {};

template <class Lambda>
using Places = std::make_index_sequence<Signature<Lambda>::named>;

// As many names as there are places, so that a wrong count does not compile.
template <class Places>
struct Parameters;
template <size_t... I>
struct Parameters<std::index_sequence<I...>> {
    std::vector<Parameter> all;

    Parameters(std::conditional_t<true, Parameter, char[I + 1]>... given) : all{std::move(given)...} {}
};

template <class Lambda, class = Places<Lambda>>
class TypedTool;

}  // namespace detail

// ---- Runs and queues -------------------------------------------------------------------------------------

// A run in flight. Destroying an unfinished one stops it. Its lambdas run inside wait and poll.
class Run : public detail::Owner<praxo_run, praxo_run_free> {
public:
    struct Growth {
        Json value;
        int levels;
    };

    explicit Run(praxo_run *handle) noexcept : Owner(handle) {}

    // From any thread. The run then ends with AGENT_CANCELLED.
    void cancel() const noexcept { praxo_run_cancel(get()); }
    // From any thread. Adds a user's message before the next model call, or throws RUN_FINISHED if it is too late.
    // In a stored run it waits until the store has the message.
    void send(std::string_view text) const { detail::call(praxo_run_send, get(), text.data(), text.size()); }
    // The structured answer as far as the reader has had it, not yet validated, or null.
    Json partial() const { return Json(detail::text(praxo_run_partial, get())); }
    // Only what that answer has gained since the last such call, if anything. praxo_run_growth explains the levels.
    std::optional<Growth> growth() const {
        int levels = 0;
        std::string json = detail::text(praxo_run_growth, get(), &levels);
        if (json.empty()) return std::nullopt;
        return Growth{Json(std::move(json)), levels};
    }

    // Takes the run to its end, and gives its result or throws its failure. A reader that throws cancels the run.
    Result wait(const Reader &reader = {}) const {
        Reading reading{reader, nullptr};
        praxo_result *made = nullptr;
        praxo_error *refusal = nullptr;
        praxo_status status = praxo_run_wait(get(), Reading::read, &reading, &made, &refusal);
        Result result(made);
        detail::OwnedError error(refusal);
        if (reading.thrown) std::rethrow_exception(reading.thrown);
        if (status == PRAXO_OK) return result;
        if (!made) detail::raise(status, error);
        if (void *thrown = praxo_run_cause(get())) std::rethrow_exception(*static_cast<std::exception_ptr *>(thrown));
        detail::raise(status, error, std::shared_ptr<const Result>(new Result(std::move(result))));
    }

    // For an event loop: does what is ready, after waiting up to `timeout` for something to be.
    // Once it gives true, the run is over, and wait returns at once.
    bool poll(const Reader &reader = {}, std::chrono::milliseconds timeout = {}) const {
        Reading reading{reader, nullptr};
        const praxo_task *task = next(timeout.count());
        while (task && task->kind != PRAXO_TASK_DONE) {
            if (task->kind == PRAXO_TASK_PART && Reading::read(&reading, task->as.part)) cancel();
            detail::call(praxo_run_perform, get(), task->id, &task);
        }
        if (reading.thrown) std::rethrow_exception(reading.thrown);
        return task != nullptr;
    }

    // How far a run that is over came, however it ended. It is empty if the run never started, or is not over.
    std::optional<Result> result() const {
        praxo_result *made = nullptr;
        praxo_run_result(get(), &made, nullptr);
        return made ? std::optional<Result>(made) : std::nullopt;
    }

private:
    struct Reading {
        const Reader &reader;
        std::exception_ptr thrown;

        static praxo_status read(void *user, const praxo_part *part) noexcept {
            Reading &self = *static_cast<Reading *>(user);
            try {
                if (self.reader && !self.thrown) self.reader(Part(*part));
            } catch (...) {
                self.thrown = std::current_exception();
            }
            return self.thrown ? PRAXO_FAILED : PRAXO_OK;
        }
    };

    const praxo_task *next(std::int64_t timeout_ms) const {
        return detail::output<const praxo_task *>(praxo_run_next, get(), timeout_ms);
    }
};

// Tells one event loop which of any number of runs to poll.
class Queue : public detail::Owner<praxo_queue, praxo_queue_free> {
public:
    // `wake` runs on any thread when the queue stops being empty. It must be quick, and must not call the library.
    // What it throws comes out of next.
    explicit Queue(std::function<void()> wake = {}) : Queue(new Waker(std::move(wake))) {}

    // Readable until next finds the queue empty. It is -1 on Windows.
    int fd() const noexcept { return praxo_queue_fd(get()); }
    // From now on, next gives `key` whenever this run should be polled.
    void add(const Run &run, size_t key) const {
        detail::call(praxo_queue_add, get(), run.get(), reinterpret_cast<void *>(key));
    }

    // A negative timeout has no end.
    std::optional<size_t> next(std::chrono::milliseconds timeout = {}) const {
        if (get()) waker_->rethrow();
        praxo_run *run = nullptr;
        void *key = detail::output<void *>(praxo_queue_next, get(), timeout.count(), &run);
        return run ? std::optional<size_t>(reinterpret_cast<size_t>(key)) : std::nullopt;
    }

private:
    struct Waker {
        std::function<void()> wake;
        std::mutex mutex;
        std::exception_ptr thrown;

        explicit Waker(std::function<void()> given) : wake(std::move(given)) {}

        static void ring(void *user) noexcept {
            Waker &self = *static_cast<Waker *>(user);
            try {
                self.wake();
            } catch (...) {
                std::lock_guard<std::mutex> lock(self.mutex);
                self.thrown = std::current_exception();
            }
        }

        void rethrow() {
            std::lock_guard<std::mutex> lock(mutex);
            if (thrown) std::rethrow_exception(std::exchange(thrown, nullptr));
        }
    };

    explicit Queue(Waker *waker)
        : Owner(detail::output<praxo_queue *>(praxo_queue_new, waker->wake ? Waker::ring : nullptr, waker,
                                              detail::destroy<Waker>)),
          waker_(waker) {}

    Waker *waker_;  // the C queue owns it
};

// ---- Memory and stores -----------------------------------------------------------------------------------

class Memory : public detail::Owner<praxo_memory, praxo_memory_free> {
public:
    explicit Memory(praxo_memory *handle) noexcept : Owner(handle) {}
    // An empty memory in this process.
    Memory() : Owner(detail::output<praxo_memory *>(praxo_memory_new, 0)) {}

    Json put(std::string_view session_id, std::string_view record_json, std::string_view tenant_id = {}) const {
        using detail::CString;
        return detail::json(praxo_memory_put, get(), CString(tenant_id), CString(session_id), CString(record_json));
    }
    Json search(std::string_view session_id, std::string_view query, std::int64_t limit = 0,
                std::string_view tenant_id = {}) const {
        using detail::CString;
        return detail::json(praxo_memory_search, get(), CString(tenant_id), CString(session_id), query.data(),
                            query.size(), limit);
    }
};

// One tenant's stored runs and sessions. praxo_store.h describes the JSON.
class Store : public detail::Owner<praxo_store, praxo_store_free> {
    using CString = detail::CString;

public:
    Store(praxo_store *handle, std::string_view tenant_id) : Owner(handle), tenant_(tenant_id) {}
    // `url` is "sqlite:PATH", "postgres://...", or the JSON of a configuration's "store".
    explicit Store(std::string_view url, std::string_view tenant_id = {}, praxo_open_mode mode = PRAXO_OPEN_OR_CREATE)
        : Store(detail::output<praxo_store *>(praxo_store_open, CString(url), mode), tenant_id) {}

    Json runs(std::string_view filter_json = {}) const { return json(praxo_store_runs, detail::or_null(filter_json)); }
    Json run(std::string_view run_id) const { return json(praxo_store_run, CString(run_id)); }
    Json pending() const { return json(praxo_store_pending); }
    // Gives the run's calls that are still undecided.
    Json decide(std::string_view run_id, std::string_view decisions_json) const {
        return json(praxo_store_decide, CString(run_id), CString(decisions_json));
    }
    void abandon(std::string_view run_id, std::string_view reason = {}) const {
        detail::call(praxo_store_abandon, get(), tenant_, CString(run_id), detail::or_null(reason));
    }
    Json messages(std::string_view run_id) const { return json(praxo_store_messages, CString(run_id)); }
    // JSON Lines.
    std::string journal(std::string_view run_id) const {
        return detail::text(praxo_store_journal, get(), tenant_, CString(run_id));
    }
    Json verify(std::string_view run_id, std::string_view head = {}) const {
        return json(praxo_store_verify, CString(run_id), detail::or_null(head));
    }
    void delete_run(std::string_view run_id) const {
        detail::call(praxo_store_delete_run, get(), tenant_, CString(run_id));
    }

    Json sessions(std::string_view page_json = {}) const {
        return json(praxo_store_sessions, detail::or_null(page_json));
    }
    Session session(std::string_view id) const {
        return Session(detail::output<praxo_session *>(praxo_store_session, get(), tenant_, CString(id)));
    }
    // Under the session's own id and tenant.
    void import_session(const Session &session) const {
        detail::call(praxo_store_import_session, get(), session.get());
    }
    Session fork_session(std::string_view id, std::int64_t turns = -1, std::string_view new_id = {}) const {
        return Session(detail::output<praxo_session *>(praxo_store_fork_session, get(), tenant_, CString(id), turns,
                                                       detail::or_null(new_id)));
    }
    void delete_session(std::string_view id) const {
        detail::call(praxo_store_delete_session, get(), tenant_, CString(id));
    }

    // Times are RFC 3339.
    Json usage(std::string_view by = {}, std::string_view since = {}) const {
        return json(praxo_store_usage, detail::or_null(by), detail::or_null(since));
    }
    Json prune(std::string_view before) const { return json(praxo_store_prune, CString(before)); }

    // These three are about every tenant.
    std::vector<std::string> tenants() const { return detail::json(praxo_store_tenants, get()).items<std::string>(); }
    void backup(std::string_view path) const { detail::call(praxo_store_backup, get(), CString(path)); }
    Memory memory() const { return Memory(detail::output<praxo_memory *>(praxo_store_memory, get())); }

private:
    template <class Function, class... Arguments>
    Json json(Function function, const Arguments &...arguments) const {
        return detail::json(function, get(), tenant_, arguments...);
    }

    CString tenant_;
};

// ---- Agents ----------------------------------------------------------------------------------------------

// A run that Agent::recover tried to resume. If it has no result, the resume was refused and the run is unchanged.
struct Recovered {
    Json run;  // as Store::run describes it
    std::optional<Result> result;
    std::exception_ptr error;  // what Agent::resume would have thrown
};

// An agent may be shared between threads, whose runs then call its lambdas at the same time. It keeps its lambdas
// until its last run has ended. The JSON arguments are those of praxo.h.
class Agent : public detail::Owner<praxo_agent, praxo_agent_free> {
    using CString = detail::CString;
    using Returns = detail::Returns;

public:
    explicit Agent(std::string_view config_json = {})
        : Owner(detail::output<praxo_agent *>(praxo_agent_new, detail::or_null(config_json))) {}
    // For an agent whose policy reads labels or facts of subagents that you have yet to add. Add them, then call check.
    static Agent draft(std::string_view config_json) {
        return Agent(detail::output<praxo_agent *>(praxo_agent_draft, detail::or_null(config_json)), nullptr);
    }
    void check() const { detail::call(praxo_agent_check, get()); }

    template <class Lambda>
    Agent &add_tool(std::string_view spec_json, Lambda lambda) {
        return bind<ToolCall, praxo_tool_call, Returns::tool_result>(lambda, praxo_agent_add_tool, CString(spec_json));
    }
    // A tool whose schema comes from the lambda's parameters, which `names` has in order.
    template <class Lambda>
    Agent &add_tool(std::string_view spec_json, detail::Parameters<detail::Places<Lambda>> names, Lambda lambda) {
        detail::TypedTool<Lambda> tool(std::move(lambda), std::move(names.all));
        if (Json(std::string(spec_json)).find<Json>("/parameters"))
            throw Error(PRAXO_INVALID_ARGUMENT, "INVALID_ARGUMENT", "a typed tool's spec cannot have parameters");
        std::string spec(spec_json.substr(0, spec_json.rfind('}')));
        spec += ",\"parameters\":" + tool.schema() + "}";
        return add_tool(spec, std::move(tool));
    }
    template <class Lambda>
    Agent &add_tool(std::string_view name, std::string_view description,
                    detail::Parameters<detail::Places<Lambda>> names, Lambda lambda) {
        return add_tool("{\"name\":" + quote(name) + ",\"description\":" + quote(description) + "}", std::move(names),
                        std::move(lambda));
    }
    Agent &add_subagent(std::string_view spec_json, const Agent &child) {
        detail::call(praxo_agent_add_subagent, get(), CString(spec_json), child.get());
        return *this;
    }
    template <class Lambda>
    Agent &set_model(Lambda lambda) {
        return bind<Request, praxo_request, Returns::response>(lambda, praxo_agent_set_model);
    }
    // A fallback that is not a lambda goes in the configuration.
    template <class Lambda>
    Agent &add_fallback(Lambda lambda) {
        return bind<Request, praxo_request, Returns::response>(lambda, praxo_agent_add_fallback, nullptr);
    }
    template <class Lambda>
    Agent &add_policy(Lambda lambda) {
        return bind<Action, praxo_action, Returns::verdict>(lambda, praxo_agent_add_policy);
    }
    template <class Lambda>
    Agent &set_approver(Lambda lambda) {
        constexpr bool later = std::is_invocable_v<Lambda &, const Approval &, Decide>;
        constexpr Returns returns = later ? Returns::later : Returns::verdict_or_json;
        return bind<Approval, praxo_approval, returns>(lambda, praxo_agent_set_approver);
    }
    template <class Lambda>
    Agent &add_sink(Lambda lambda, std::string_view types_json = {}) {
        return bind<Event, praxo_event, Returns::nothing>(lambda, praxo_agent_add_sink, detail::or_null(types_json));
    }
    template <class Lambda>
    Agent &set_repairer(Lambda lambda) {
        return bind<Repair, praxo_repair, Returns::text>(lambda, praxo_agent_set_repairer);
    }
    template <class Lambda>
    Agent &set_key_source(Lambda lambda) {
        return bind<KeyRequest, praxo_key_request, Returns::text>(lambda, praxo_agent_set_key_source);
    }
    template <class Lambda>
    Agent &add_hook(praxo_point point, Lambda lambda) {
        return bind<Hook, praxo_hook_call, Returns::hook>(lambda, praxo_agent_add_hook, point);
    }
    template <class Lambda>
    Agent &set_hook_model(Lambda lambda) {
        return bind<Request, praxo_request, Returns::response>(lambda, praxo_agent_set_hook_model);
    }

    // These give a Run to wait for, poll or cancel. It has parts to read if the options hold "stream".
    Run start(std::string_view prompt, std::string_view options_json = {}) const {
        return begin(options_json, praxo_run_start, nullptr, CString(prompt));
    }
    Run start(const Session &session, std::string_view prompt, std::string_view options_json = {}) const {
        return begin(options_json, praxo_run_start, detail::present(session.get()), CString(prompt));
    }
    Run start_resume(std::string_view run_id, std::string_view decisions_json = {},
                     std::string_view options_json = {}) const {
        return begin(options_json, praxo_run_resume, CString(run_id), detail::or_null(decisions_json));
    }
    Run start_retry(std::string_view run_id, std::string_view options_json = {}) const {
        return begin(options_json, praxo_run_retry, CString(run_id));
    }
    // `run_json` is an item of recoverable.
    Run start_recover(std::string_view run_json, std::string_view options_json = {}) const {
        return begin(options_json, praxo_run_recover, CString(run_json));
    }
    Run start_generate(std::string_view request_json, std::string_view options_json = {}) const {
        return begin(options_json, praxo_run_generate, CString(request_json));
    }

    // These wait for the end.
    Result run(std::string_view prompt, std::string_view options_json = {}) const {
        return start(prompt, options_json).wait();
    }
    Result run(const Session &session, std::string_view prompt, std::string_view options_json = {}) const {
        return start(session, prompt, options_json).wait();
    }
    // With other options, or a session: start(..., R"({"stream": true})").wait(reader).
    Result stream(std::string_view prompt, const Reader &reader) const {
        return start(prompt, R"({"stream": true})").wait(reader);
    }
    Result resume(std::string_view run_id, std::string_view decisions_json = {},
                  std::string_view options_json = {}) const {
        return start_resume(run_id, decisions_json, options_json).wait();
    }
    // With other options, such as a "tenantId": start_resume(..., R"({"stream": true})").wait(reader).
    Result stream_resume(std::string_view run_id, std::string_view decisions_json, const Reader &reader) const {
        return start_resume(run_id, decisions_json, R"({"stream": true})").wait(reader);
    }
    Result retry(std::string_view run_id, std::string_view options_json = {}) const {
        return start_retry(run_id, options_json).wait();
    }
    // Gives the wire response.
    Json generate(std::string_view request_json, std::string_view options_json = {}) const {
        return start_generate(request_json, options_json).wait().value();
    }
    // Gives {"same", "difference"?, "stopped"}.
    Json replay(std::string_view run_id, std::string_view options_json = {}) const {
        return begin(options_json, praxo_run_replay, CString(run_id)).wait().value();
    }

    // Each gives the id of the run, which is stored and not started.
    std::string submit(std::string_view prompt, std::string_view options_json = {}) const {
        return detail::text(praxo_agent_submit, get(), nullptr, CString(prompt), detail::or_null(options_json));
    }
    std::string submit(const Session &session, std::string_view prompt, std::string_view options_json = {}) const {
        return detail::text(praxo_agent_submit, get(), detail::present(session.get()), CString(prompt),
                            detail::or_null(options_json));
    }
    std::vector<Json> recoverable() const { return detail::json(praxo_agent_recoverable, get()).items(); }
    // Resumes those runs one after another, and leaves out any that another process takes first.
    std::vector<Recovered> recover() const {
        check();
        std::vector<Recovered> recovered;
        for (Json &listed : recoverable()) {
            std::optional<Run> run;
            std::exception_ptr thrown;
            try {
                run.emplace(start_recover(listed)).wait();
            } catch (const Error &error) {
                bool anothers = error.code() == "RUN_BUSY" || error.code() == "AGENT_DRAINED";
                if (anothers && !(run && run->result())) continue;
                thrown = std::current_exception();
            } catch (...) {
                thrown = std::current_exception();
            }
            recovered.push_back({std::move(listed), run ? run->result() : std::nullopt, thrown});
        }
        return recovered;
    }
    // Says whether every run stopped in time. A negative timeout has no end.
    bool drain(std::chrono::milliseconds timeout) const {
        return detail::output<int>(praxo_agent_drain, get(), timeout.count()) != 0;
    }

    Store store(std::string_view tenant_id = {}) const {
        return {detail::output<praxo_store *>(praxo_agent_store, get()), tenant_id};
    }
    Memory memory() const { return Memory(detail::output<praxo_memory *>(praxo_agent_memory, get())); }

private:
    // With one parameter, Agent({}) would be ambiguous.
    Agent(praxo_agent *handle, std::nullptr_t) noexcept : Owner(handle) {}

    template <class View, class C, Returns returns, class Lambda, class Function, class... Arguments>
    Agent &bind(Lambda &lambda, Function function, const Arguments &...arguments) {
        detail::call(function, get(), arguments..., detail::trampoline<View, C, returns, Lambda>,
                     new Lambda(std::move(lambda)), detail::destroy<Lambda>);
        return *this;
    }

    template <class Function, class... Arguments>
    Run begin(std::string_view options_json, Function function, const Arguments &...arguments) const {
        praxo_run *made = nullptr;
        detail::call(function, get(), arguments..., detail::or_null(options_json), &made, nullptr);
        return Run(made);
    }
};

// ---- Operations that need no agent (praxo_ops.h) ---------------------------------------------------------

class Schema : public detail::Owner<praxo_schema, praxo_schema_free> {
public:
    explicit Schema(std::string_view schema_json, std::string_view dialect = {}, std::string_view limits_json = {})
        : Owner(detail::output<praxo_schema *>(praxo_schema_new, detail::CString(schema_json), detail::or_null(dialect),
                                               detail::or_null(limits_json))) {}

    // An array of {"path", "message"}, which is empty for a valid value.
    Json validate(std::string_view json) const {
        return detail::json(praxo_schema_validate, get(), json.data(), json.size());
    }
};

class Redactor : public detail::Owner<praxo_redactor, praxo_redactor_free> {
public:
    // `patterns_json` is an array of {"name", "pattern"}.
    explicit Redactor(std::string_view patterns_json = {}, bool built_in = true)
        : Owner(detail::output<praxo_redactor *>(praxo_redactor_new, built_in, detail::or_null(patterns_json))) {}

    std::string text(std::string_view plain) const { return redact(praxo_redact_text, plain); }
    Json json(std::string_view plain) const { return Json(redact(praxo_redact_json, plain)); }

private:
    std::string redact(decltype(praxo_redact_text) *function, std::string_view plain) const {
        return detail::text(function, detail::present(get()), plain.data(), plain.size());
    }
};

class Grants : public detail::Owner<praxo_grants, praxo_grants_free> {
public:
    // `grants_json` is an array of {"root", "access"}.
    explicit Grants(std::string_view grants_json, praxo_path_mode mode = PRAXO_PATHS_RESOLVED)
        : Owner(detail::output<praxo_grants *>(praxo_grants_new, detail::CString(grants_json), mode)) {}

    // `need` is "read", "write" or "readwrite".
    bool allow(std::string_view path, std::string_view need) const {
        int allowed = 0;
        detail::call(praxo_grants_check, get(), detail::CString(path), detail::CString(need), &allowed, nullptr);
        return allowed != 0;
    }
};

// The calls that a model wrote into its text: {"calls", "text"}.
inline Json extract_tool_calls(std::string_view content, std::string_view tools_json = {}) {
    return detail::json(praxo_toolcall_extract, content.data(), content.size(), detail::or_null(tools_json));
}

// The JSON in a model's answer, among code fences or prose.
inline Json extract_json(std::string_view text) {
    return detail::json(praxo_structured_extract, text.data(), text.size());
}

inline std::int64_t estimate_tokens(std::string_view messages_json) {
    return detail::output<std::int64_t>(praxo_context_estimate, detail::CString(messages_json));
}

inline Json compact(std::string_view messages_json, std::int64_t max_tokens, std::int64_t keep_recent = 0) {
    return detail::json(praxo_context_compact, detail::CString(messages_json), max_tokens, keep_recent);
}

}  // namespace praxo

#include "praxo_tool.hpp"

#endif  // PRAXO_HPP
