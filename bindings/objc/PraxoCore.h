/* The interface of the PRAXO-CORE Objective-C Core 0.1.1, on libpraxo.              SPDX-License-Identifier: MIT
 *
 * Building    Compile the .m files of this folder with your program, with or without ARC, and link with -lpraxo.
 * Ownership   The caller owns no result, not even of a function named Create: without ARC, retain what you keep.
 * Blocks      run on the calling thread. An exception in one ends the work, and is raised again to the caller.
 */
#import <Foundation/Foundation.h>

#import "PraxoJSON.h"
#import "PraxoWire.h"

NS_ASSUME_NONNULL_BEGIN

typedef void (^PXREventSink)(NSDictionary<NSString *, id> *event);
/* Sets `response` and gives YES, or sets `error` and gives NO. */
typedef BOOL (^PXRModelGenerate)(NSDictionary<NSString *, id> *request,
                                 NSDictionary<NSString *, id> *_Nullable *_Nullable response, NSError **error);
/* Gives a JSON value, or sets `error`, which ends the run. */
typedef id _Nullable (^PXRToolInvoke)(NSDictionary<NSString *, id> *arguments, NSError **error);
/* Gives a new text in place of one that broke the schema, or nil to give up. */
typedef NSString *_Nullable (^PXRRepairer)(NSString *text);

/* ---- Errors --------------------------------------------------------------------------------------- */

extern NSString *const PXRCoreErrorDomain;
extern NSString *const PXRCodeKey; /* in userInfo, for a code such as "AGENT_MAX_STEPS" */

NSError *PXRCoreError(NSString *code, NSString *message);
/* "" for an error without a code. */
NSString *PXRCodeFromError(NSError *_Nullable error);

/* ---- Values: dictionaries with the keys of the wire format ---------------------------------------- */

NSDictionary<NSString *, id> *PXRMessageCreate(NSString *role, NSString *content);
NSDictionary<NSString *, id> *PXRMessageAssistant(NSString *content,
                                                  NSArray<NSDictionary<NSString *, id> *> *toolCalls);
NSDictionary<NSString *, id> *PXRMessageTool(NSString *content, NSString *toolId);
/* Only the contract's keys, and no empty content beside blocks, calls or a toolId. */
NSDictionary<NSString *, id> *PXRMessageWire(NSDictionary<NSString *, id> *message);
NSDictionary<NSString *, id> *PXRToolCallCreate(NSString *identifier, NSString *name,
                                                NSDictionary<NSString *, id> *arguments);
NSDictionary<NSString *, id> *PXRToolSpecCreate(NSString *name, NSString *description);
NSDictionary<NSString *, id> *PXRUsageCreate(NSInteger inputTokens, NSInteger outputTokens);
NSDictionary<NSString *, id> *PXRUsageAdd(NSDictionary<NSString *, id> *left, NSDictionary<NSString *, id> *right);
NSDictionary<NSString *, id> *PXRRequestCreate(NSArray<NSDictionary<NSString *, id> *> *messages,
                                               NSArray<NSDictionary<NSString *, id> *> *tools);
NSDictionary<NSString *, id> *PXRResponseCreate(NSDictionary<NSString *, id> *message,
                                                NSDictionary<NSString *, id> *usage);
NSDictionary<NSString *, id> *PXRSessionCreate(NSString *identifier, NSArray<NSDictionary<NSString *, id> *> *messages);
NSDictionary<NSString *, id> *PXRRunResultCreate(NSString *runId, NSString *output, NSInteger steps,
                                                 NSDictionary<NSString *, id> *usage);
NSDictionary<NSString *, id> *PXRMemoryRecordCreate(NSString *identifier, NSString *frame, NSString *content,
                                                    NSString *_Nullable createdAt);
NSDictionary<NSString *, id> *PXRPathGrantCreate(NSString *root, NSString *access);
NSDictionary<NSString *, id> *PXRDecisionCreate(BOOL allowed, NSString *reason);
NSDictionary<NSString *, id> *PXREventCreate(NSString *type, NSString *sessionId, NSString *_Nullable runId,
                                             id _Nullable data);
NSDictionary<NSString *, id> *PXRContextBudgetCreate(NSInteger maxTokens, NSInteger keepRecent);
NSArray<NSString *> *PXRStreamKinds(void);

/* ---- Sinks ---------------------------------------------------------------------------------------- */

PXREventSink PXRMultiSink(NSArray<PXREventSink> *sinks);
/* An empty list forwards every event. */
PXREventSink PXRFilterSink(PXREventSink target, NSArray<NSString *> *predicateTypes);
void PXREmit(PXREventSink _Nullable sink, NSDictionary<NSString *, id> *event);

/* ---- Memory --------------------------------------------------------------------------------------- */

NSMutableDictionary<NSString *, id> *PXRMemoryStoreCreate(void);
/* An empty id or time is generated. A record that cannot be stored raises NSInvalidArgumentException. */
void PXRMemoryPut(NSMutableDictionary<NSString *, id> *store, NSString *sessionId,
                  NSDictionary<NSString *, id> *record);
/* The session's records that hold `query` in any case, newest first; at most `limit` if that is positive. */
NSArray<NSDictionary<NSString *, id> *> *PXRMemorySearch(NSMutableDictionary<NSString *, id> *store,
                                                         NSString *sessionId, NSString *query, NSInteger limit);

/* ---- Checkpoints ---------------------------------------------------------------------------------- */

NSMutableSet<NSString *> *PXRCheckpointAllowlistCreate(void);
void PXRCheckpointRegister(NSMutableSet<NSString *> *allowlist, NSString *type);
/* Wrap a value in {"type", "data"}, and unwrap it. The codes are CHECKPOINT_TYPE_NOT_ALLOWED and CHECKPOINT_ERROR. */
NSString *_Nullable PXRCheckpointMarshal(NSMutableSet<NSString *> *allowlist, NSString *type, id value,
                                         NSError **error);
id _Nullable PXRCheckpointUnmarshal(NSMutableSet<NSString *> *allowlist, NSString *data, NSError **error);

/* ---- Path grants ---------------------------------------------------------------------------------- */
/* These compare text only, so a symbolic link escapes them. The path functions of praxo_ops.h follow links. */

NSArray<NSDictionary<NSString *, id> *> *_Nullable PXRPathCheckerCreate(NSArray<NSDictionary<NSString *, id> *> *grants,
                                                                        NSError **error);
/* {allowed, reason}. `need` is "read", "write" or "readwrite". */
NSDictionary<NSString *, id> *_Nullable PXRPathCheck(NSArray<NSDictionary<NSString *, id> *> *checker, NSString *target,
                                                     NSString *need, NSError **error);
BOOL PXRPathAllowed(NSArray<NSDictionary<NSString *, id> *> *checker, NSString *target, NSString *need);

/* ---- Context -------------------------------------------------------------------------------------- */

/* Messages that are not JSON raise NSInvalidArgumentException. */
NSInteger PXREstimateTokens(NSArray<NSDictionary<NSString *, id> *> *messages);
/* If the messages cannot be made to fit, `ok` is NO and the result is empty. */
NSArray<NSDictionary<NSString *, id> *> *PXRCompactContext(NSDictionary<NSString *, id> *budget,
                                                           NSArray<NSDictionary<NSString *, id> *> *messages, BOOL *ok);

/* ---- Middleware ----------------------------------------------------------------------------------- */

/* Replace email addresses and social security, card and phone numbers with [REDACTED:rule]. */
NSString *PXRPIIRedact(NSString *text);
/* The same at any depth of a copy, in keys and card numbers held as numbers too. */
id PXRRedactValue(id value);

NSDictionary<NSString *, id> *PXRStructuredOutputCreate(NSDictionary<NSString *, id> *schema, NSInteger maxRepairs,
                                                        PXRRepairer _Nullable repairer);
/* The text, as given or as repaired, whose JSON satisfies the schema; else AGENT_STRUCTURED_OUTPUT. */
NSString *_Nullable PXRStructuredApply(NSDictionary<NSString *, id> *config, NSString *text, NSError **error);

/* A limit that is not positive is none. The keys "models" and "tools" show the calls that were let through. */
NSMutableDictionary<NSString *, id> *PXRCallLimitCreate(NSInteger modelLimit, NSInteger toolLimit);
BOOL PXRCallLimitModel(NSMutableDictionary<NSString *, id> *limit, NSError **error);
BOOL PXRCallLimitTool(NSMutableDictionary<NSString *, id> *limit, NSError **error);

/* An empty selection permits no tool. */
NSMutableSet<NSString *> *PXRToolSelectionCreate(NSArray<NSString *> *selected);
NSArray<NSDictionary<NSString *, id> *> *PXRSelectTools(NSMutableSet<NSString *> *selection,
                                                        NSArray<NSDictionary<NSString *, id> *> *tools);
BOOL PXRCheckToolSelected(NSMutableSet<NSString *> *selection, NSString *name, NSError **error);

/* ---- The loop ------------------------------------------------------------------------------------- */

/* Gives each response once, in order, and then MODEL_ERROR. */
PXRModelGenerate PXRModelCreateScripted(NSArray<NSDictionary<NSString *, id> *> *steps);
PXRModelGenerate PXRModelCreateStatic(NSString *content);
PXRModelGenerate PXRModelCreateFailing(void);
/* If both fail, the error is the fallback's. */
PXRModelGenerate PXRModelCreateFallback(PXRModelGenerate primary, PXRModelGenerate fallback);
/* With a nil `invoke`, a call's result is its arguments. */
NSDictionary<NSString *, id> *PXRToolCreate(NSString *name, NSString *description, PXRToolInvoke invoke);
/* The keys are model, tools, systemPrompt, maxSteps, maxTokens, sessionId and events, which is a PXREventSink. */
NSMutableDictionary<NSString *, id> *PXRAgentOptionsCreate(PXRModelGenerate model);
/* Run to the end, and give {runId, output, steps, usage}. The session's messages come before the prompt. */
NSDictionary<NSString *, id> *_Nullable PXRAgentRun(NSMutableDictionary<NSString *, id> *options,
                                                    NSDictionary<NSString *, id> *session, NSString *prompt,
                                                    NSError **error);

NS_ASSUME_NONNULL_END
