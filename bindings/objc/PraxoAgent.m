/* Sinks and models as blocks, and a run of the library's loop with blocks for its callbacks. */
#import "PraxoBridge.h"

#include <string.h>

void PXREmit(PXREventSink sink, NSDictionary *event) {
    if (sink) sink(event);
}

PXREventSink PXRMultiSink(NSArray *sinks) {
    NSArray *targets = PRXMap(sinks, ^id(id sink) { return PRXCopy(sink); });
    return PRXCopy(^(NSDictionary *event) {
        for (PXREventSink target in targets) target(event);
    });
}

PXREventSink PXRFilterSink(PXREventSink target, NSArray *predicateTypes) {
    NSSet *wanted = [NSSet setWithArray:PRXArray(predicateTypes)];
    return PRXCopy(^(NSDictionary *event) {
        if (![wanted count] || [wanted containsObject:PRXString(PRXGet(event, @"type"))]) PXREmit(target, event);
    });
}

/* ---- Models --------------------------------------------------------------------------------------- */

/* A model that answers whatever it is asked with `next`, and fails with `why` when that gives nil. */
static PXRModelGenerate Canned(NSDictionary * (^next)(void), NSString *why) {
    return PRXCopy(^BOOL(NSDictionary *request, NSDictionary **response, NSError **error) {
        (void)request;
        NSDictionary *answer = next();
        if (answer && response) *response = answer;
        return answer || PRXFail(error, PXRCoreError(@"MODEL_ERROR", why));
    });
}

static PXRModelGenerate Failing(NSString *why) {
    return Canned(
        ^NSDictionary *(void) { return nil; }, why);
}

PXRModelGenerate PXRModelCreateFailing(void) { return Failing(@"the model always fails"); }

PXRModelGenerate PXRModelCreateScripted(NSArray *steps) {
    NSEnumerator *rest = [[NSArray arrayWithArray:PRXArray(steps)] objectEnumerator];
    return Canned(
        ^NSDictionary *(void) { return [rest nextObject]; }, @"the script has no more responses");
}

PXRModelGenerate PXRModelCreateStatic(NSString *content) {
    NSString *text = PRXCopy(content);
    return Canned(
        ^{ return PXRResponseCreate(PXRMessageCreate(@"assistant", text), PXRUsageCreate(0, 0)); }, nil);
}

/* Keeps a block's own error, so that the caller gets its code and not only its text. */
static praxo_status Refuse(NSMutableDictionary *kept, praxo_reply *reply, NSError *error) {
    if (error) [kept setObject:error forKey:@"error"];
    return praxo_reply_fail(reply, error ? PRXUTF8([error localizedDescription]).data : "the block gave no error");
}

static praxo_status Attempt(void *user, size_t index, praxo_reply *reply) {
    NSMutableDictionary *kept = PRXObject(user);
    if (PRXGet(kept, @"exception")) return PRAXO_FAILED;
    return PRXGuard(kept, reply, ^{
        PXRModelGenerate model = [PRXGet(kept, @"models") objectAtIndex:index];
        NSDictionary *response = nil;
        NSError *error = nil;
        if (!model(PRXGet(kept, @"request"), &response, &error)) return Refuse(kept, reply, error);
        if (response) [kept setObject:response forKey:@"response"];
        return praxo_reply_json(reply, "true");
    });
}

PXRModelGenerate PXRModelCreateFallback(PXRModelGenerate primary, PXRModelGenerate fallback) {
    NSMutableArray *models = [NSMutableArray array];
    if (primary) [models addObject:PRXCopy(primary)];
    if (fallback) [models addObject:PRXCopy(fallback)];
    return PRXCopy(^BOOL(NSDictionary *request, NSDictionary **response, NSError **error) {
        PRX_SCOPED(error, failure);
        PRX_SCOPED(text, answer);
        NSMutableDictionary *kept = PRXMutable(@{@"models" : models, @"request" : PRXDictionary(request)});
        praxo_status status = praxo_fallback([models count], Attempt, PRXPointer(kept), &answer, &failure);
        PRXRethrow(kept);
        if (status) return PRXFail(error, PRXGet(kept, @"error") ?: PRXError(failure));
        if (response) *response = PRXGet(kept, @"response");
        return YES;
    });
}

/* ---- A run ---------------------------------------------------------------------------------------- */
/* Each callback's user data is one dictionary: the blocks, the messages so far, and what a block failed with. */

static praxo_status Answer(NSMutableDictionary *kept, praxo_reply *reply, id value) {
    NSError *error = nil;
    NSString *json = PXRJSONText(value, &error);
    return json ? praxo_reply_json(reply, PRXCString(json)) : Refuse(kept, reply, error);
}

static praxo_status Generate(void *user, const praxo_request *request, praxo_reply *reply) {
    NSMutableDictionary *kept = PRXObject(user);
    return PRXGuard(kept, reply, ^{
        /* Only the new messages are read, so that no step parses the whole conversation again. */
        NSMutableArray *messages = PRXGet(kept, @"messages");
        NSDictionary *wire = PRXFromJSON(praxo_request_json(request, request->kept_count, NULL));
        [messages removeObjectsInRange:NSMakeRange(request->kept_count, [messages count] - request->kept_count)];
        for (id message in PRXArray(PRXGet(wire, @"messages"))) [messages addObject:PRXFromWire(message)];
        NSArray *tools = PRXMap(PRXGet(wire, @"tools"), ^id(id tool) {
            return PXRToolSpecCreate(PRXGet(tool, @"name"), PRXGet(tool, @"description"));
        });

        PXRModelGenerate model = PRXGet(kept, @"model");
        NSDictionary *response = nil;
        NSError *error = nil;
        if (!model(PXRRequestCreate([NSArray arrayWithArray:messages], tools), &response, &error))
            return Refuse(kept, reply, error);
        NSMutableDictionary *message = PRXMutable(PXRMessageWire(PRXGet(response, @"message")));
        [message setObject:@"assistant" forKey:@"role"];
        return Answer(kept, reply, PXRResponseCreate(message, PXRUsageAdd(PRXGet(response, @"usage"), @{})));
    });
}

static praxo_status Invoke(void *user, const praxo_tool_call *call, praxo_reply *reply) {
    NSMutableDictionary *kept = PRXObject(user);
    return PRXGuard(kept, reply, ^{
        id tool = PRXGet(PRXGet(kept, @"tools"), PRXFromUTF8(call->name, strlen(call->name)));
        PXRToolInvoke invoke = PRXGet(tool, @"invoke");
        if (!invoke) return praxo_reply_json(reply, call->arguments);
        NSError *error = nil;
        id result = invoke(PRXFromJSON(call->arguments), &error);
        return error ? Refuse(kept, reply, error) : Answer(kept, reply, result);
    });
}

static praxo_status Notify(void *user, const praxo_event *event, praxo_reply *reply) {
    NSMutableDictionary *kept = PRXObject(user);
    return PRXGuard(kept, reply, ^{
        PXREmit(PRXGet(kept, @"events"), PRXFromJSON(praxo_event_json(event, NULL)));
        return (praxo_status)PRAXO_OK;
    });
}

static praxo_status NewAgent(NSDictionary *options, NSMutableDictionary *kept, praxo_agent **agent,
                             praxo_error **failure) {
    void *user = PRXPointer(kept);
    NSDictionary *config = @{
        @"systemPrompt" : PRXString(PRXGet(options, @"systemPrompt")),
        @"maxSteps" : @(PRXInteger(PRXGet(options, @"maxSteps"))),
        @"maxTokens" : @(PRXInteger(PRXGet(options, @"maxTokens")))
    };
    praxo_status status = praxo_agent_new(PRXJSON(config), agent, failure);
    if (!status) status = praxo_agent_set_model(*agent, Generate, user, NULL, failure);
    if (!status && PRXGet(kept, @"events")) status = praxo_agent_add_sink(*agent, NULL, Notify, user, NULL, failure);
    NSMutableDictionary *tools = PRXGet(kept, @"tools");
    for (id tool in PRXArray(PRXGet(options, @"tools"))) {
        NSString *name = PRXString(PRXGet(tool, @"name"));
        if (status || PRXGet(tools, name)) continue; /* of two with one name, the first counts */
        [tools setObject:tool forKey:name];
        const char *spec = PRXJSON(PXRToolSpecCreate(name, PRXGet(tool, @"description")));
        status = praxo_agent_add_tool(*agent, spec, Invoke, user, NULL, failure);
    }
    return status;
}

/* The library's error, but with the code and the text of the block's error that caused it. */
static NSError *RunError(NSError *reported, NSError *cause) {
    if (!cause) return reported;
    if ([PXRCodeFromError(cause) length]) return cause;
    NSMutableDictionary *details = PRXMutable([reported userInfo]);
    [details addEntriesFromDictionary:@{
        NSLocalizedDescriptionKey : [cause localizedDescription],
        NSUnderlyingErrorKey : cause
    }];
    return [NSError errorWithDomain:[reported domain] code:[reported code] userInfo:details];
}

NSDictionary *PXRAgentRun(NSMutableDictionary *options, NSDictionary *session, NSString *prompt, NSError **error) {
    PRX_POOLED NSMutableDictionary *kept = PRXMutable(@{
        @"model" : PRXGet(options, @"model") ?: (id)Failing(@"the options hold no model"),
        @"tools" : [NSMutableDictionary dictionary],
        @"messages" : [NSMutableArray array]
    });
    if (PRXGet(options, @"events")) [kept setObject:PRXGet(options, @"events") forKey:@"events"];
    NSDictionary *outcome = nil;
    NSError *reported = nil;
    { /* The handles are freed before an exception is raised again. */
        PRX_SCOPED(error, failure);
        PRX_SCOPED(agent, agent);
        PRX_SCOPED(session, history);
        PRX_SCOPED(result, result);
        NSArray *messages = PRXMap(PRXGet(session, @"messages"), ^id(id message) { return PXRMessageWire(message); });
        NSDictionary *wire = PXRSessionCreate(PRXGet(options, @"sessionId"), messages);
        const char *text = PRXCString(prompt); /* only JSON can carry a NUL */
        if (NewAgent(options, kept, &agent, &failure) || praxo_session_new(PRXJSON(wire), &history, &failure) ||
            praxo_agent_run(agent, history, text, text ? NULL : PRXJSON(@{@"prompt" : prompt}), &result, &failure))
            reported = PRXError(failure);
        else
            outcome = PRXFromJSON(praxo_result_json(result, NULL));
    }
    PRXRethrow(kept);
    if (reported) {
        PRXFail(error, RunError(reported, PRXGet(kept, @"error")));
        return nil;
    }
    return PXRRunResultCreate(PRXGet(outcome, @"runId"), PRXGet(outcome, @"output"),
                              PRXInteger(PRXGet(outcome, @"steps")), PXRUsageAdd(PRXGet(outcome, @"usage"), @{}));
}
