"""Misuse of every export, written from the installed headers so that a new one cannot be missed.

Each argument in turn is NULL, freed, of another type, forged, bad UTF-8 or bad JSON, and each call is also made in a
forked child. The call must be refused, write no output and leak nothing. With sound arguments it must do its work, so a
new export may need a row in TEXTS or MAKERS. misuse.h is the C half.
"""

import re
import unittest

from test_programs import HERE, words

import support

# What the headers let be NULL, as "function.parameter".
OPTIONAL = re.compile(
    r""".*\.( length | next | options_json | tenant_id | result | tag | fn | wake | reason | selection_json | types_json
        | limits_json | dialect | trust | patterns_json | filter_json | page_json | head | new_id | models | tools
        | stored_json | report_json | manifest_json | clean | by | since )
    | (agent_(run | stream | submit) | run_start)\.session | agent_submit\.run_id
    | (agent | agent_stream | run)_resume\.decisions_json
    | file_new\.(name | media_type)
    | agent_(new | draft)\.config_json | session_new\.session_json | agent_add_fallback\.model_json
    | redact_\w+\.redactor | toolcall_extract\.tools_json | checkpoint_unmarshal\.type | store_decide\.pending_json""",
    re.VERBOSE,
)

# An answer is taken as it comes, and a bad one is its task's failure. answers_test.c tries those.
ANSWERS = re.compile(r"reply_(?!delta)\w+|run_reply")

MESSAGES = '[{"role": "user", "content": "hi"}]'

# Sound texts, by "function.parameter" or by parameter. Any other is {} if it is JSON, and else x.
TEXTS = {
    "a": "1",
    "b": "1",
    "before": "2000-01-01T00:00:00Z",
    "by": "day",
    "dialect": "standard",
    "envelope_json": '{"type": "x", "data": 1}',
    "event_json": '{"type": "run.started"}',
    "grants_json": "[]",
    "head": "",
    "plugin_validate.text": '{"schemaVersion": 1, "id": "org.acme.a", "version": "1.0.0", "kind": "tool.provider.v1",'
    ' "protocol": "jsonrpc-2", "entrypoint": {"type": "process", "command": "a"}, "isolation": "process",'
    ' "capabilities": [], "permissions": {}, "limits": {}, "health": {}}',
    "messages_json": MESSAGES,
    "model_json": '{"provider": "script", "responses": []}',
    "need": "read",
    "new_id": "fork",
    "patterns_json": "[]",
    "pointer": "",
    "record_json": '{"content": "x"}',
    "request_json": f'{{"messages": {MESSAGES}}}',
    "run_json": '{"runId": "x"}',
    "selection_json": '["x"]',
    "since": "2000-01-01T00:00:00Z",
    "spec_json": '{"name": "x"}',
    "store": "sqlite:misuse.db",
    "tenant_id": "",
    "text": "{}",
    "tools_json": "[]",
    "trust": "unsigned",
    "types_json": "[]",
    "json_bool.json": "true",
    "json_double.json": "1",
    "json_int.json": "1",
    "json_items.json": "[]",
    "json_string.json": '"x"',
    "store_backup.path": "copy.db",
}

# The handles that have to be in some state, by "function.parameter".
MAKERS = {
    r"(agent|run)_(resume|stream_resume|retry|replay|submit|recover|recoverable|store)\.agent": "make_stored_agent",
    r"run_(attach|defer_tool|begin_tool)\.run": "make_run_in_a_tool",
    r"run_(result|cause)\.run": "make_failed_run",
}

# What sound arguments give, where that is not PRAXO_OK.
STATUSES = dict.fromkeys(("agent_resume", "agent_stream_resume", "agent_retry"), "PRAXO_PAUSED")
STATUSES |= dict.fromkeys(("run_result", "run_wait"), "PRAXO_FAILED")

# What a getter gives for a bad handle, where that is not 0.
NOTHING = {
    "error_code": 'same(%s, "INVALID_HANDLE") || call.trial->flaw == FORKED',
    "error_message": "*%s != 0",
    "queue_fd": "%s == -1",
    "reply_cancelled": "%s == 1",
    "version": "same(%s, PRAXO_VERSION)",
}


def exports(include):
    """Give each function's name without its prefix, its type, and its parameters as pairs of type and name."""
    source = support.run(*support.compiler("any.c"), "-E", "-P", include / "praxo.h")
    for kind, name, listed in re.findall(r"^(?!typedef|static)(\w[\w *]*[ *])praxo_(\w+)\(([^)]*)\)", source, re.M):
        parameters = [re.fullmatch(r"(.*?)(\w+)", " ".join(one.split())) for one in listed.split(",")]
        yield name, kind.strip(), [(found[1].strip(), found[2]) for found in parameters if found and found[1]]


def argument(function, kind, name, previous, handles):
    """Give the C expression for an argument, and the flaws to try in it."""
    subject = re.sub(r"const |praxo_| |\*", "", kind)
    if kind == "praxo_error **":
        return "error_output()", []
    if kind == "const char *":
        is_json = name.endswith("json")
        sound = TEXTS.get(f"{function}.{name}", TEXTS.get(name, "{}" if is_json else "x")).replace('"', '\\"')
        flaws = [] if ANSWERS.fullmatch(function) else ["BAD_UTF8", *["BAD_JSON"] * is_json]
        return f'text("{name}", "{sound}")', ["IS_NULL", *flaws]
    if kind == "const void *":
        return f'text("{name}", "x")', ["IS_NULL"]
    if kind == "void *":
        return ('handle("sink", make_sink, release_sink)', ["FREED"]) if name == "sink" else ("NULL", [])
    if kind.endswith("*const *"):
        one = f'handle("{name}", make_{subject}, release_{subject})'
        return f'pointer("{name}", (praxo_{subject} *[]){{{one}}})', ["IS_NULL", "FREED", "WRONG_TYPE"]
    if kind.endswith("**") or kind in ("int *", "int64_t *", "size_t *", "double *"):
        return f'output("{name}", {f"release_{subject}" if subject in handles else "NULL"})', ["IS_NULL"]
    if subject in handles:
        make = next((m for where, m in MAKERS.items() if re.fullmatch(where, f"{function}.{name}")), f"make_{subject}")
        return f'handle("{name}", {make}, release_{subject})', ["IS_NULL", "FREED", "WRONG_TYPE", "FORGED"]
    if (function, name) == ("sink_receive", "reply"):  # it is needed only for a failure
        return "reply_in_hand", []
    if subject in ("reply", "request", "event", "action"):
        return f'pointer("{name}", {subject}_in_hand)', ["IS_NULL", *["FORGED"] * (subject == "reply")]
    if kind == "praxo_free_fn":
        return "destructor()", []
    if subject in ("emit_fn", "attempt_fn"):
        return f"some_{subject}", []
    if "*" in kind:
        raise AssertionError(f"praxo_{function}: this test has to be taught the type {kind}")
    if name.endswith("length"):
        return f"length_of({previous})", []
    return {"task_id": "open_task", "count": "1"}.get(name, "0"), []


def verdict(function, kind, name, flaw, handles):
    is_handle = kind.count("*") == 1 and re.sub(r"const |praxo_| \*", "", kind) in handles
    if flaw == "IS_NULL" and OPTIONAL.fullmatch(f"{function}.{name}") and not (is_handle and name == "result"):
        return "SURVIVES"
    return "BAD_HANDLE" if is_handle else "REFUSED"


def attempt(function, returns, parameters, handles):
    """Write the function that calls an export, and the table of its trials."""
    lines, trials = [], ['{"", SOUND, SURVIVES}']
    if not any("praxo_reply" in kind for kind, _ in parameters):  # a reply is C's alone, and works in a child
        trials.append('{"", FORKED, REFUSED}')
    for index, (kind, name) in enumerate(parameters):
        value, flaws = argument(function, kind, name, f"p{index - 1}", handles)
        lines.append(f"{kind} p{index} = {value};")
        trials += [f'{{"{name}", {flaw}, {verdict(function, kind, name, flaw, handles)}}}' for flaw in flaws]
    call = f"praxo_{function}({', '.join(f'p{index}' for index in range(len(parameters)))})"
    if returns == "void":
        lines += ["size_t handles = praxo_handle_count();", f"if (ready()) {call}, judge_free(handles);"]
    elif returns == "praxo_status":
        has_error = int(("praxo_error **", "error") in parameters)
        lines.append(f"if (ready()) judge_status({call}, {STATUSES.get(function, 'PRAXO_OK')}, {has_error});")
    else:
        is_constant = "ON_WINDOWS" if function == "queue_fd" else int(function in ("version", "error_message"))
        lines.append(f"if (ready()) judge_value({NOTHING.get(function, '!%s') % call}, {is_constant});")
    body = "".join(f"    {line}\n" for line in lines)
    return (
        f"static void try_{function}(void) {{\n{body}}}\nstatic const trial for_{function}[] = {{{', '.join(trials)}}};"
    )


def program(functions):
    handles = {name.removesuffix("_free") for name, _, _ in functions if name.endswith("_free")}
    return "\n".join(
        [
            '#include "misuse.h"',
            *(f"static void release_{kind}(void *handle) {{ praxo_{kind}_free(handle); }}" for kind in sorted(handles)),
            *(attempt(*function, handles) for function in functions),
            "static void try_every_export(void) {",
            *(
                f'    try_export("praxo_{name}", try_{name}, for_{name}, COUNT(for_{name}));'
                for name, _, _ in functions
            ),
            "}\n",
        ]
    )


class MisuseOfTheSharedLibraryTest(unittest.TestCase):
    """Its name puts it in the sanitizer, race and cross builds too."""

    def test_every_export(self):
        include, folder = support.prefix() / "include", support.folder(self)
        functions = list(exports(include))
        declared = "".join(header.read_text() for header in include.glob("praxo*.h"))
        named = set(re.findall(r"^(?!typedef|#)\w[^(]*\bpraxo_(\w+)\((?!\*)", declared, re.M))
        self.assertEqual({name for name, _, _ in functions}, named)
        source = folder / "misuse.c"
        source.write_text(program(functions))
        built = support.build(source, folder, f"-I{HERE}", "-Wno-format-security", *words("PRAXO_TEST_FLAGS"))
        support.run(*words("PRAXO_TEST_EMULATOR"), built, cwd=folder)
