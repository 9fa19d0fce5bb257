/* Calls every PXR name, and prints each check that fails. It counts references by hand. */
#import "PraxoCore.h"

#include <praxo.h>

static int failures;

static void Check(BOOL holds, int line, id got) {
    if (!holds) failures += printf("names.m:%d: got %s\n", line, [[got description] UTF8String]) > 0;
}

static id Get(id dictionary, NSString *key) { return [dictionary objectForKey:key]; }

static id Parsed(NSString *text) {
    id value = nil;
    Check(PXRParseJSONText(text, &value, NULL), __LINE__, text);
    return value;
}

static void Same(int line, id got, NSString *json) { Check([got isEqual:Parsed(json)], line, got); }

#define CHECK(...) Check(!!(__VA_ARGS__), __LINE__, @"NO")
#define SAME(got, ...) Same(__LINE__, got, @"" #__VA_ARGS__)
#define CODE(expected, ...) \
    do { \
        NSError *error = nil; \
        CHECK(!(__VA_ARGS__)); \
        Check([PXRCodeFromError(error) isEqual:@"" #expected], __LINE__, error); \
    } while (0)
#define RAISES(expected, ...) \
    do { \
        NSString *name = nil; \
        @try { \
            __VA_ARGS__; \
        } @catch (NSException * exception) { name = [exception name]; } \
        Check([name isEqual:expected], __LINE__, name); \
    } while (0)

static void Errors(void) {
    NSError *core = PXRCoreError(@"X", @"why"), *wire = PXRError(PXRWireErrorInvalidSchema, @"bad");
    CHECK([[core domain] isEqual:PXRCoreErrorDomain] && [[wire domain] isEqual:PXRWireErrorDomain]);
    SAME((@[ Get([core userInfo], PXRCodeKey), [core localizedDescription], @([wire code]) ]), [ "X", "why", 3 ]);
    SAME((@[ PXRCodeFromError(nil), PXRCodeFromError(wire), PXRSpecVersion, PXRSDKVersion ]),
         [ "", "", "0.2.0", "0.1.1" ]);
}

static void JSON(void) {
    NSString *text =
        @"{\"a\":[true,false,null,1,-9223372036854775808,18446744073709551615,0.1,1e+300],\"b\":\"\\n\\\"\"}";
    Check([PXRJSONText(Parsed(text), NULL) isEqual:text], __LINE__, PXRJSONText(Parsed(text), NULL));
    NSString *odd = Parsed(@"\"\\ufeffa\\u0000\\u00e9\\ud83d\\ude00\"");
    CHECK([odd length] == 6 && PXRCodePointCount(odd) == 5 && [Parsed(PXRJSONText(odd, NULL)) isEqual:odd]);
    CHECK([Parsed(PXRJSONText([odd substringToIndex:5], NULL)) characterAtIndex:4] == 0xFFFD);
    for (NSString *bad in @[ @"", @"01", @"{} x", @"[1,]", @"\"\\ud800\"" ]) {
        NSError *error = nil;
        CHECK(!PXRParseJSONText(bad, NULL, &error) && [error code] == PXRWireErrorInvalidJSON);
    }
    NSMutableArray *cycle = [NSMutableArray array];
    [cycle addObject:cycle];
    for (id bad in @[ [NSDate date], @{@1 : @2}, @(NAN), cycle ]) CHECK(!PXRJSONText(bad, NULL));
    RAISES(NSInvalidArgumentException, PXRRedactValue(cycle));
    [cycle removeAllObjects];
    CHECK(PXRJSONEqual(@[ @1 ], @[ @1.0 ]) && !PXRJSONEqual(@1, Parsed(@"true")) && !PXRJSONEqual(nil, [NSNull null]));
    CHECK(PXRIsBooleanValue(Parsed(@"false")) && !PXRIsBooleanValue(@0) && PXRIsNumberValue(@1));
    CHECK(!PXRIsNumberValue(Parsed(@"true")) && !PXRIsNumberValue(@"1"));
    CHECK(PXRStringHasPrefix(@"ab", @"a") && PXRStringHasPrefix(@"", @"") && !PXRStringHasPrefix(@"ab", @"b"));
    CHECK(PXRStringHasSuffix(@"ab", @"b") && PXRStringHasSuffix(@"", @"") && !PXRStringHasSuffix(@"ab", @"a"));
    CHECK(PXRMatchesPattern(@"b+", @"abc") && PXRMatchesPattern(@"", @"a") && !PXRMatchesPattern(@"(", @"("));
    CHECK(PXRMatchesFull(@"a|ab", @"ab") && !PXRMatchesFull(@"a", @"a\n"));
    SAME(PXRIndexPath(PXRChildPath(@"$", @"a"), 2), "$.a[2]");
}

static void Wire(void) {
    NSString *text = @"Wait. <tool_call name=\"echo\">{\"a\": 1}</tool_call>";
    NSError *error = nil;
    SAME(PXRParseToolCall(text, NULL), {"name" : "echo", "input" : {"a" : 1}});
    CHECK([PXRParseInputJSON(@" {\"path\": \"C:\\work\"} ") isEqual:@{@"path" : @"C:\\work"}]);
    CHECK([PXRParseInputJSON(@"{}") isEqual:@{}] && !PXRParseInputJSON(@"[]") && !PXRParseInputJSON(@"no"));
    CHECK(!PXRParseInputJSON(@"") && !PXRParseInputJSON(@"<a.b>{}</a.b>"));
    SAME(PXRStripToolCallMarkup(text), "Wait.");
    CHECK(!PXRParseToolCall(@"no", &error) && [error code] == PXRWireErrorInvalidToolCall);
    SAME(PXRValidateSchema(
             @{@"items" : @{@"type" : @"string"},
               @"type" : @"array"},
             @[ @"a", @1 ]),
         ["$[1]"]);
    SAME(PXRValidateSchema(@{}, [NSDate date]), ["$"]);
    CHECK(!PXRParseManifest(@"{}", &error) && (PXRWireErrorCode)[error code] == PXRWireErrorInvalidManifest);
    CHECK(!PXRParseManifest(@"{", &error) && [error code] == PXRWireErrorInvalidJSON);
}

static void Values(void) {
    id call = PXRToolCallCreate(@"c", @"t", nil), usage = PXRUsageCreate(1, 2);
    SAME(PXRMessageAssistant(@"", @[]), {"role" : "assistant", "content" : ""});
    SAME(PXRMessageWire(PXRMessageAssistant(@"", @[ call ])),
         {"role" : "assistant", "toolCalls" : [ {"id" : "c", "name" : "t", "arguments" : {}} ]});
    SAME(PXRMessageTool(@"1", @"c"), {"role" : "tool", "content" : "1", "toolId" : "c"});
    SAME(PXRUsageAdd(usage, PXRUsageCreate(3, NSIntegerMax)),
         {"inputTokens" : 4, "outputTokens" : 9223372036854775807});
    SAME(PXRRequestCreate(@[], @[ PXRToolSpecCreate(@"t", @"d") ]),
         {"messages" : [], "tools" : [ {"name" : "t", "description" : "d"} ]});
    SAME(PXRResponseCreate(@{}, nil), {"message" : {}, "usage" : {"inputTokens" : 0, "outputTokens" : 0}});
    SAME(PXRSessionCreate(@"s", nil), {"id" : "s", "messages" : []});
    SAME(PXRRunResultCreate(@"r", @"o", 1, @{}), {"runId" : "r", "output" : "o", "steps" : 1, "usage" : {}});
    SAME(PXRDecisionCreate(NO, @"r"), {"allowed" : false, "reason" : "r"});
    SAME(PXREventCreate(@"t", @"s", nil, @1), {"type" : "t", "sessionId" : "s", "data" : 1});
    SAME(PXRStreamKinds(), [ "values", "updates", "messages", "tasks", "debug", "checkpoint" ]);
}

static void Operations(void) {
    id store = PXRMemoryStoreCreate(), allowlist = PXRCheckpointAllowlistCreate();
    PXRMemoryPut(store, @"s", PXRMemoryRecordCreate(@"a", @"any", @"Tea", @"100"));
    PXRMemoryPut(
        store, @"s",
        @{@"id" : @"b",
          @"frame" : @"f",
          @"content" : @"tea",
          @"createdAt" : @"200",
          @"own" : @1});
    PXRMemoryPut(store, @"", PXRMemoryRecordCreate(@"", @"", @"", nil));
    SAME(PXRMemorySearch(store, @"s", @"TEA", 1),
         [ {"id" : "b", "frame" : "f", "content" : "tea", "createdAt" : "200", "own" : 1} ]);
    CHECK([Get([PXRMemorySearch(store, @"", @"", 0) lastObject], @"id") length]);
    RAISES(NSInvalidArgumentException, PXRMemoryPut([NSMutableDictionary dictionary], @"s", @{}));

    PXRCheckpointRegister(allowlist, @"t");
    SAME(PXRCheckpointUnmarshal(allowlist, PXRCheckpointMarshal(allowlist, @"t", @[ @1 ], NULL), NULL), [1]);
    CODE(CHECKPOINT_TYPE_NOT_ALLOWED, PXRCheckpointMarshal(allowlist, @"u", @1, &error));

    id checker = PXRPathCheckerCreate(@[ PXRPathGrantCreate(@"/a/./b/", nil) ], NULL);
    SAME(checker, [ {"root" : "/a/b", "access" : "read"} ]);
    SAME(PXRPathCheck(checker, @"/a/b/c", @"write", NULL), {"allowed" : false, "reason" : "insufficient grant"});
    CHECK(PXRPathAllowed(checker, @"/a/b/c", @"read") && !PXRPathAllowed(checker, @"/a/b/../c", @"read"));
    CHECK(!PXRPathAllowed(checker, Parsed(@"\"/a/b/c\\u0000/../../x\""), @"read"));
    CODE(POLICY_ERROR, PXRPathCheckerCreate(@[ PXRPathGrantCreate(@"/a", @"all") ], &error));

    id last = @{@"role" : @"user", @"content" : @"last", @"own" : [NSDate date]};
    id messages =
        @[ PXRMessageCreate(@"user", [@"" stringByPaddingToLength:400 withString:@"x" startingAtIndex:0]), last ];
    BOOL ok = NO;
    CHECK(PXREstimateTokens(messages) == 109 && PXREstimateTokens(@[ PXRMessageCreate(@"developer", @"1234") ]) == 5);
    NSArray *compacted = PXRCompactContext(PXRContextBudgetCreate(30, 1), messages, &ok);
    CHECK(ok && [compacted count] == 2 && [compacted lastObject] == last);
    CHECK(![PXRCompactContext(PXRContextBudgetCreate(1, 1), messages, &ok) count] && !ok);
}

static void Middleware(void) {
    NSDate *date = [NSDate date];
    SAME(PXRPIIRedact(@"to a@example.com"), "to [REDACTED:email]");
    CHECK([PXRRedactValue(@{@"a" : @[ @"a@example.com", date ]}) isEqual:@{@"a" : @[ @"[REDACTED:email]", date ]}]);

    id schema = @{@"type" : @"array"};
    id repaired =
        PXRStructuredOutputCreate(schema, 1, ^(NSString *text) { return [text stringByAppendingString:@"]"]; });
    SAME(PXRStructuredApply(repaired, @"[1", NULL), "[1]");
    CODE(AGENT_STRUCTURED_OUTPUT, PXRStructuredApply(PXRStructuredOutputCreate(schema, 1, nil), @"[1", &error));
    PXRRepairer raising = ^NSString *(NSString *text) {
        @throw [NSException exceptionWithName:text reason:@"" userInfo:nil];
    };
    RAISES(@"x", PXRStructuredApply(PXRStructuredOutputCreate(schema, 1, raising), @"x", NULL));

    id limit = PXRCallLimitCreate(1, 0), selection = PXRToolSelectionCreate(@[ @"a" ]);
    CHECK(PXRCallLimitModel(limit, NULL) && PXRCallLimitTool(limit, NULL) && PXRCallLimitTool(limit, NULL));
    CODE(AGENT_MODEL_CALL_LIMIT, PXRCallLimitModel(limit, &error));
    SAME((@[ Get(limit, @"models"), Get(limit, @"tools") ]), [ 1, 2 ]);
    id tool = PXRToolCreate(@"a", @"", ^id(NSDictionary *arguments, NSError **error) { return arguments; });
    CHECK([PXRSelectTools(selection, @[ PXRToolSpecCreate(@"b", @""), tool ]) isEqual:@[ tool ]]);
    CHECK(PXRCheckToolSelected(selection, @"a", NULL));
    CODE(AGENT_TOOL_NOT_SELECTED, PXRCheckToolSelected(nil, @"a", &error));
}

/* A run in which the model calls the tool once, and then answers "done". */
static NSMutableDictionary *Calling(PXRToolInvoke invoke) {
    id call = PXRMessageAssistant(@"", @[ PXRToolCallCreate(@"c", @"t", @{@"n" : @1}) ]);
    NSMutableDictionary *options = PXRAgentOptionsCreate(PXRModelCreateScripted(@[
        PXRResponseCreate(call, PXRUsageCreate(1, 2)), PXRResponseCreate(@{@"content" : @"done"}, PXRUsageCreate(3, 4))
    ]));
    [options setObject:@[ PXRToolCreate(@"t", @"d", invoke), PXRToolCreate(@"t", @"second", nil) ] forKey:@"tools"];
    return options;
}

static void Loop(void) {
    NSMutableArray *seen = [NSMutableArray array], *requests = [NSMutableArray array];
    NSMutableDictionary *options;
    @autoreleasepool { /* What the options hold must outlive this pool. */
        options = [Calling(^id(NSDictionary *arguments, NSError **error) {
            return Get(PXRAgentRun(PXRAgentOptionsCreate(PXRModelCreateStatic(@"inner")), @{}, @"", error), @"output");
        }) retain];
        PXRModelGenerate script = Get(options, @"model");
        PXRModelGenerate noting = ^BOOL(NSDictionary *request, NSDictionary **response, NSError **error) {
            [requests addObject:request];
            return script(request, response, error);
        };
        PXREventSink note = ^(NSDictionary *event) { [seen addObject:Get(event, @"type")]; };
        [options setObject:PXRModelCreateFallback(PXRModelCreateFailing(), noting) forKey:@"model"];
        [options setObject:PXRMultiSink(@[ PXRFilterSink(note, @[]), PXRFilterSink(note, @[ @"tool.call" ]) ])
                    forKey:@"events"];
        [options setObject:@"Be brief." forKey:@"systemPrompt"];
    }
    NSDictionary *result =
        PXRAgentRun([options autorelease], PXRSessionCreate(@"s", @[ PXRMessageCreate(@"user", @"old") ]), @"go", NULL);
    SAME(Get(result, @"output"), "done");
    SAME(Get(result, @"usage"), {"inputTokens" : 4, "outputTokens" : 6});
    SAME(seen, [ "run.started", "tool.call", "tool.call", "run.completed" ]);
    CHECK([Get([requests firstObject], @"messages") count] == 3);
    SAME([requests lastObject], {
        "tools" : [ {"name" : "t", "description" : "d"} ], "messages" : [
            {"role" : "system", "content" : "Be brief."}, {"role" : "user", "content" : "old"},
            {"role" : "user", "content" : "go"}, {
                "role" : "assistant",
                "content" : "",
                "toolCalls" : [ {"id" : "c", "name" : "t", "arguments" : {"n" : 1}} ]
            },
            {"role" : "tool", "content" : "\"inner\"", "toolId" : "c"}
        ]
    });
    CODE(MODEL_ERROR, PXRAgentRun(options, @{}, @"the script is spent", &error));
    PXREmit(nil, @{});
}

static void Failures(void) {
    CODE(MODEL_ERROR, PXRAgentRun(PXRAgentOptionsCreate(nil), @{}, @"go", &error));
    CODE(MINE, PXRAgentRun(Calling(^id(NSDictionary *arguments, NSError **failure) {
                               *failure = PXRCoreError(@"MINE", @"no");
                               return nil;
                           }),
                           @{}, @"go", &error));
    CODE(TOOL_ERROR, PXRAgentRun(Calling(^id(NSDictionary *arguments, NSError **failure) { return [NSDate date]; }),
                                 @{}, @"go", &error));
    RAISES(@"Mine", PXRAgentRun(Calling(^id(NSDictionary *arguments, NSError **failure) {
                                    @throw [NSException exceptionWithName:@"Mine" reason:@"" userInfo:nil];
                                }),
                                @{}, @"go", NULL));
    CHECK(PXRAgentRun(PXRAgentOptionsCreate(PXRModelCreateStatic(@"")), @{}, Parsed(@"\"a\\u0000b\""), NULL));
    CHECK(PXRAgentRun(Calling(^id(NSDictionary *arguments, NSError **failure) { return nil; }), @{}, @"go", NULL));
}

int main(void) {
    void (*const parts[])(void) = {Errors, JSON, Wire, Values, Operations, Middleware, Loop, Failures};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        @autoreleasepool {
            parts[i]();
        }
        @autoreleasepool {
            Check(!praxo_handle_count(), __LINE__, @[ @(i), @(praxo_handle_count()) ]);
        }
    }
    return failures != 0;
}
