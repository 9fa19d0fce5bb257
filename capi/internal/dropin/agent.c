/* px_agent_run: a loop over the tasks of a real run. It is in C so that no Go frame lies below a callback. */
#include "_cgo_export.h"

static PxValue *perform(PxArena *arena, const PxAgentOptions *options, const prx_px_task *task) {
    switch (task->kind) {
    case PRAXO_TASK_MODEL: return options->generate(arena, task->value, NULL, options->ctx);
    case PRAXO_TASK_TOOL:
        return options->invoke ? options->invoke(arena, task->text, task->value, options->ctx) : task->value;
    default:
        if (options->emit) options->emit(task->text, options->ctx);
        return NULL;
    }
}

const char *px_agent_run(PxArena *arena, const PxAgentOptions *options, PxValue *session_messages, const char *prompt,
                         PxAgentResult *result) {
    PxAgentResult outcome = {"", 0, 0, 0};
    prx_px_task task = {PRAXO_TASK_DONE, NULL, NULL};
    prx_handle run = 0;
    const char *code = "AGENT_INVALID_OPTIONS";
    if (arena && options && options->generate)
        code = PRX_CODE(prx_px_run_start(arena, options->max_steps, options->max_tokens, session_messages, prompt,
                                         &task, &outcome, &run));
    while (!code && task.kind != PRAXO_TASK_DONE) {
        PxValue *answer = perform(arena, options, &task);
        code = PRX_CODE(prx_px_run_reply(run, answer));
    }
    if (run) PRX_VOID(prx_px_run_free(run));
    if (result) *result = outcome;
    return code;
}
