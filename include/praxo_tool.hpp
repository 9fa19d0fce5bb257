// Tools that are lambdas with typed, named parameters. praxo.hpp includes it.    SPDX-License-Identifier: MIT
#include "praxo.hpp"

#ifndef PRAXO_TOOL_HPP
#define PRAXO_TOOL_HPP

#include <cmath>
#include <limits>

namespace praxo::detail {

// What a model is told of a C++ type, and how an argument becomes a value of it. `name` is for the message.
template <class T>
struct Argument {
    static_assert(std::is_arithmetic_v<T> || std::is_same_v<T, std::string> || std::is_same_v<T, Json>,
                  "a tool's parameter is a bool, a number, a string, a Json, or a std::vector or std::optional of one");
    using Limits = std::numeric_limits<T>;

    // The members of its schema.
    static std::string schema() {
        if (std::is_same_v<T, bool>) return R"("type":"boolean")";
        if (std::is_unsigned_v<T>) return R"("type":"integer","minimum":0)";
        if (std::is_integral_v<T>) return R"("type":"integer")";
        if (std::is_floating_point_v<T>) return R"("type":"number")";
        return std::is_same_v<T, Json> ? "" : R"("type":"string")";
    }

    // The schema has passed the value, so only a number's range can be wrong.
    static T read(const Json &value, const std::string &name) try {
        if constexpr (std::is_floating_point_v<T>) {
            double number = value.get<double>();
            if (std::fabs(number) > Limits::max()) throw ToolError(name + " is too large");
            return static_cast<T>(number);
        } else {
            return value.get<T>();
        }
    } catch (const Error &) {
        if constexpr (std::is_integral_v<T>) {
            std::int64_t most = Limits::digits < 64 ? static_cast<std::int64_t>(Limits::max()) : INT64_MAX;
            throw ToolError(name + " must be an integer from " + decimal(+Limits::min()) + " to " + decimal(most));
        }
        throw ToolError(name + " is too large");
    }
};

template <>
struct Argument<std::string_view> : Argument<std::string> {};

template <class T>
struct Argument<std::vector<T>> {
    static_assert(!std::is_same_v<T, std::string_view>, "a std::vector holds std::string, not std::string_view");

    static std::string schema() { return R"("type":"array","items":{)" + Argument<T>::schema() + "}"; }

    static std::vector<T> read(const Json &value, const std::string &name) {
        std::vector<T> items;
        for (const Json &item : value.items())
            items.push_back(Argument<T>::read(item, name + "[" + decimal(items.size()) + "]"));
        return items;
    }
};

template <class T>
struct Argument<std::optional<T>> {
    static std::string schema() { return Argument<T>::schema(); }

    static auto read(const Json &value, const std::string &name) {
        std::optional<decltype(Argument<T>::read(value, name))> given;
        if (value.text() != "null") given.emplace(Argument<T>::read(value, name));
        return given;
    }
};

template <class T>
struct IsOptional : std::false_type {};
template <class T>
struct IsOptional<std::optional<T>> : std::true_type {};

inline void add_item(std::string &list, const std::string &item) {
    if (!item.empty()) list += (list.empty() ? "" : ",") + item;
}

// A lambda whose first parameters are named, and whose last may be the ToolCall.
template <class Lambda, size_t... I>
class TypedTool<Lambda, std::index_sequence<I...>> {
    using Types = typename Signature<Lambda>::Types;
    template <size_t i>
    using Type = std::tuple_element_t<i, Types>;

public:
    TypedTool(Lambda lambda, std::vector<Parameter> parameters)
        : lambda_(std::move(lambda)), parameters_(std::move(parameters)) {}

    std::string schema() const {
        std::string properties, required;
        (describe<Type<I>>(I, properties, required), ...);
        return R"({"type":"object","properties":{)" + properties + R"(},"required":[)" + required +
               R"(],"additionalProperties":false})";
    }

    auto operator()(const ToolCall &call) {
        // In braces they are read in order, and all of them before the lambda runs.
        [[maybe_unused]] std::tuple<decltype(read<Type<I>>(call, I))...> values{read<Type<I>>(call, I)...};
        if constexpr (sizeof...(I) < std::tuple_size_v<Types>)
            return lambda_(std::move(std::get<I>(values))..., call);
        else
            return lambda_(std::move(std::get<I>(values))...);
    }

private:
    template <class T>
    void describe(size_t i, std::string &properties, std::string &required) const {
        const Parameter &parameter = parameters_[i];
        for (size_t earlier = 0; earlier < i; earlier++)
            if (parameters_[earlier].name == parameter.name)
                throw Error(PRAXO_INVALID_ARGUMENT, "INVALID_ARGUMENT", "two parameters are named " + parameter.name);
        std::string schema = Argument<T>::schema();
        if (!parameter.description.empty()) add_item(schema, R"("description":)" + quote(parameter.description));
        add_item(properties, quote(parameter.name) + ":{" + schema + "}");
        if (!IsOptional<T>::value) add_item(required, quote(parameter.name));
    }

    template <class T>
    auto read(const ToolCall &call, size_t i) const {
        std::string pointer = "/";
        for (char c : parameters_[i].name) pointer += c == '~' ? "~0" : c == '/' ? "~1" : std::string(1, c);
        return Argument<T>::read(call.arguments.find<Json>(pointer).value_or(Json("null")), parameters_[i].name);
    }

    Lambda lambda_;
    std::vector<Parameter> parameters_;
};

}  // namespace praxo::detail

#endif  // PRAXO_TOOL_HPP
