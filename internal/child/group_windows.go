package child

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Group is a job object, whose processes end when its handle is closed.
type Group windows.Handle

// Start starts a program in a group of its own.
func Start(command *exec.Cmd) (Group, error) {
	extension := strings.ToLower(filepath.Ext(command.Path))
	if (extension == ".cmd" || extension == ".bat") && strings.ContainsAny(strings.Join(command.Args[1:], ""), "\"%&<>^|\r\n") {
		return 0, errors.New(`the command is a batch file, so cmd.exe would interpret "%&<>^| in its args`)
	}
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	// It starts suspended, so that it can start nothing before it is in the job.
	command.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NO_WINDOW}
	if err = command.Start(); err == nil {
		if err = enrol(job, command.Process.Pid); err == nil {
			return Group(job), nil
		}
		err = errors.Join(err, command.Process.Kill(), command.Process.Release())
	}
	Group(job).Kill()
	return 0, err
}

// enrol puts a suspended process in the job, and lets it run.
func enrol(job windows.Handle, pid int) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if _, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		return err
	}
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE|windows.PROCESS_SUSPEND_RESUME, false, uint32(pid))
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseHandle(process) }()
	if err := windows.AssignProcessToJobObject(job, process); err != nil {
		return err
	}
	// os/exec closes the handle of the first thread, which ResumeThread would need.
	if status, _, _ := windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess").Call(uintptr(process)); status != 0 {
		return fmt.Errorf("resuming the process: %w", windows.NTStatus(status))
	}
	return nil
}

// Terminate has no gentle form here: a process without a console takes no signal.
func (g Group) Terminate() { _ = windows.TerminateJobObject(windows.Handle(g), 1) }

// Kill ends the processes. It is the last use of a group.
func (g Group) Kill() { _ = windows.CloseHandle(windows.Handle(g)) }
