package agent

import "github.com/libpraxo/libpraxo/core"

// taskKinds has a row for each kind of task that a host answers. Its twin in C is PRX_CALLBACK_TASKS.
var taskKinds = [...]struct {
	describe  func(*block, *core.Task) // as the C struct that the host reads
	translate func(*core.Answer, hostAnswer)
	register  adder // nil if the kind has no callback, or an export of its own adds it
}{
	core.TaskModel:    {describeRequest, modelAnswer, withoutText((*core.Agent).SetModel)},
	core.TaskTool:     {describeCall, toolAnswer, addTool},
	core.TaskPolicy:   {describeAction, policyAnswer, withoutText((*core.Agent).AddPolicy)},
	core.TaskApproval: {describeApproval, approvalAnswer, withoutText((*core.Agent).SetApprover)},
	core.TaskEvent:    {describeEvent, eventAnswer, addSink},
	core.TaskRepair:   {describeRepair, repairAnswer, withoutText((*core.Agent).SetRepairer)},
	core.TaskHook:     {describeHook, hookAnswer, nil},
	core.TaskKey:      {describeKeyRequest, keyAnswer, withoutText((*core.Agent).SetKeySource)},
	core.TaskPart:     {describePart, ignoreAnswer, nil},
	core.TaskCancel:   {describeCancellation, ignoreAnswer, nil},
}
