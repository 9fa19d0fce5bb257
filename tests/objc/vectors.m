/* Performs one operation through the PXR functions, and reports as spec/runner/driver.c does. */
#import "PraxoCore.h"

static NSDictionary *given;
static NSMutableDictionary *seen;

static id Get(id dictionary, NSString *key) { return [dictionary objectForKey:key]; }
static id In(NSString *key) { return Get(given, key); }
static NSInteger Number(NSString *key) { return [In(key) integerValue]; }

static void See(NSString *key, id value) {
    if (value) [seen setObject:value forKey:key];
}

static NSArray *Map(NSArray *items, id (^change)(id item)) {
    NSMutableArray *changed = [NSMutableArray array];
    for (id item in items) [changed addObject:change(item)];
    return changed;
}

static PXREventSink Recording(NSMutableArray *events) {
    return [[^(NSDictionary *event) { [events addObject:event]; } copy] autorelease];
}

static void EmitAll(PXREventSink sink) {
    for (NSString *type in In(@"events")) PXREmit(sink, PXREventCreate(type, @"s", nil, nil));
}

static void Run(NSError **error) {
    NSMutableArray *trace = [NSMutableArray array];
    void (^note)(NSString *, id) =
        ^(NSString *kind, id value) { [trace addObject:@{@"kind" : kind, @"value" : value}]; };
    PXRModelGenerate script = PXRModelCreateScripted(Map([In(@"scripts") firstObject], ^id(id turn) {
        return PXRResponseCreate(
            PXRMessageAssistant(Get(turn, @"content"), Get(turn, @"toolCalls")),
            PXRUsageCreate([Get(turn, @"inputTokens") integerValue], [Get(turn, @"outputTokens") integerValue]));
    }));
    NSMutableDictionary *options =
        PXRAgentOptionsCreate(^BOOL(NSDictionary *request, NSDictionary **response, NSError **failure) {
            note(@"model",
                 PXRRequestCreate(Map(Get(request, @"messages"), ^id(id message) { return PXRMessageWire(message); }),
                                  Get(request, @"tools")));
            return script(request, response, failure);
        });
    [options addEntriesFromDictionary:In(@"config")];
    [options setObject:[[^(NSDictionary *event) { note(@"event", event); } copy] autorelease] forKey:@"events"];
    [options setObject:Map(In(@"tools"),
                           ^id(id tool) {
                               NSString *name = Get(Get(tool, @"spec"), @"name");
                               return PXRToolCreate(name, Get(Get(tool, @"spec"), @"description"),
                                                    ^id(NSDictionary *arguments, NSError **failure) {
                                                        note(@"tool", @{@"name" : name, @"arguments" : arguments});
                                                        if (Get(tool, @"fail"))
                                                            *failure = PXRError(1, @"the vector asks for a failure");
                                                        return Get(tool, @"result") ?: arguments;
                                                    });
                           })
                forKey:@"tools"];
    See(@"result", PXRAgentRun(options, In(@"session"), In(@"prompt"), error));
    See(@"trace", trace);
}

static void Perform(NSString *operation, NSError **error) {
#define ON(name) if ([operation isEqual:@name])
    NSMutableSet *allowlist = PXRCheckpointAllowlistCreate();
    for (NSString *type in In(@"registered")) PXRCheckpointRegister(allowlist, type);
    ON("run") Run(error);
    ON("marshal") {
        id envelope = PXRCheckpointMarshal(allowlist, In(@"type"), In(@"value"), error);
        if (envelope && PXRParseJSONText(envelope, &envelope, error)) See(@"envelope", envelope);
    }
    ON("unmarshal") See(@"value", PXRCheckpointUnmarshal(allowlist, In(@"envelope"), error));
    ON("roundtrip") {
        NSString *envelope = PXRCheckpointMarshal(allowlist, In(@"type"), In(@"value"), error);
        if (envelope) See(@"value", PXRCheckpointUnmarshal(allowlist, envelope, error));
    }
    ON("estimate") See(@"tokens", @(PXREstimateTokens(In(@"messages"))));
    ON("compact") {
        BOOL ok = NO;
        id kept = PXRCompactContext(PXRContextBudgetCreate(Number(@"maxTokens"), Number(@"keepRecent")),
                                    In(@"messages"), &ok);
        if (!ok) See(@"errorCode", @"AGENT_CONTEXT_BUDGET");
        See(@"messages", Map(kept, ^id(id message) { return PXRMessageWire(message); }));
        See(@"tokens", @(PXREstimateTokens(kept)));
    }
    ON("filter") {
        See(@"events", [NSMutableArray array]);
        EmitAll(PXRFilterSink(Recording(Get(seen, @"events")), In(@"predicateTypes")));
    }
    ON("multi") {
        NSMutableArray *sinks = [NSMutableArray array];
        for (NSInteger i = 0; i < Number(@"sinkCount"); i++) [sinks addObject:[NSMutableArray array]];
        EmitAll(PXRMultiSink(Map(sinks, ^id(id events) { return Recording(events); })));
        See(@"sinks", sinks);
    }
    ON("validate")
    See(@"errors", Map(PXRValidateSchema(In(@"schema"), In(@"data")), ^id(id path) { return @{@"path" : path}; }));
    ON("search") {
        NSMutableDictionary *store = PXRMemoryStoreCreate();
        for (id put in In(@"puts")) PXRMemoryPut(store, Get(put, @"session"), Get(put, @"record"));
        See(@"records", PXRMemorySearch(store, In(@"session"), In(@"query"), Number(@"limit")));
    }
    ON("redact-text") See(@"text", PXRPIIRedact(In(@"text")));
    ON("redact-value") See(@"value", PXRRedactValue(In(@"value")));
    ON("structured") {
        id config = PXRStructuredOutputCreate(In(@"schema"), Number(@"maxRepairs"),
                                              ^NSString *(NSString *text) { return In(@"repairOutput"); });
        See(@"output", PXRStructuredApply(config, In(@"output"), error));
    }
    ON("call-limit") {
        NSMutableDictionary *limit = PXRCallLimitCreate(Number(@"modelLimit"), Number(@"toolLimit"));
        See(@"outcomes", Map(In(@"calls"), ^id(id kind) {
                NSError *refusal = nil;
                BOOL ok =
                    [kind isEqual:@"model"] ? PXRCallLimitModel(limit, &refusal) : PXRCallLimitTool(limit, &refusal);
                return ok ? @"ok" : PXRCodeFromError(refusal);
            }));
    }
    ON("select") {
        NSMutableSet *selection = PXRToolSelectionCreate(In(@"selected"));
        NSArray *tools = Map(In(@"tools"), ^id(id name) { return PXRToolSpecCreate(name, @""); });
        NSError *refusal = nil;
        PXRCheckToolSelected(selection, In(@"requested"), &refusal);
        See(@"advertised", Map(PXRSelectTools(selection, tools), ^(id tool) { return Get(tool, @"name"); }));
        See(@"reject", PXRCodeFromError(refusal));
    }
    ON("fallback") {
        NSArray *models = Map(In(@"answers"), ^id(id text) {
            return text == [NSNull null] ? PXRModelCreateFailing() : PXRModelCreateStatic(text);
        });
        NSDictionary *response = nil;
        PXRModelCreateFallback([models firstObject], [models lastObject])(PXRRequestCreate(@[], @[]), &response, error);
        See(@"output", Get(Get(response, @"message"), @"content"));
    }
    ON("manifest") {
        NSError *fault = nil;
        See(@"manifest", PXRParseManifest(In(@"text"), &fault));
        if (fault) See(@"errorCode", @"PLUGIN_INVALID_MANIFEST");
    }
    ON("grants") {
        NSArray *checker = PXRPathCheckerCreate(In(@"grants"), error);
        if (checker) [seen addEntriesFromDictionary:PXRPathCheck(checker, In(@"target"), In(@"need"), error) ?: @{}];
    }
    ON("kinds") See(@"kinds", PXRStreamKinds());
    ON("parse") See(@"call", PXRParseToolCall(In(@"content"), NULL) ?: (id)[NSNull null]);
    ON("strip") See(@"text", PXRStripToolCallMarkup(In(@"content")));
}

int main(int count, char **arguments) {
    @autoreleasepool {
        NSData *input = [[NSFileHandle fileHandleWithStandardInput] readDataToEndOfFile];
        NSString *text = [[[NSString alloc] initWithData:input encoding:NSUTF8StringEncoding] autorelease];
        if (count != 2 || !PXRParseJSONText(text, &given, NULL)) return 2;
        NSError *error = nil;
        seen = [NSMutableDictionary dictionary];
        Perform(@(arguments[1]), &error);
        if (error) See(@"errorCode", PXRCodeFromError(error));
        puts([PXRJSONText(seen, NULL) UTF8String]);
    }
    return 0;
}
