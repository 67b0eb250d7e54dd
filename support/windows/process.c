/* The command runs in a job, which takes in its descendants, and which the system ends with its last handle.
 */
#include "support/process.h"

#include "handles.h"

#include <stdatomic.h>

enum {
    INPUT_PIPE,
    OUTPUT_PIPE,
    LOG_PIPE,
    PIPES
};

enum {
    PIPE_SIZE = 1 << 16,
    MAX_COMMAND_LINE = 32767,
    DYING_MS = 5000
};

/* Named, since an anonymous pipe cannot be waited for. Returns our end. */
static int open_pipe(bool is_input, HANDLE *theirs)
{
    static atomic_uint pipes_made;
    char name[64];
    snprintf(name, sizeof name, "\\\\.\\pipe\\ghost-%lu-%u", GetCurrentProcessId(), pipes_made++);
    DWORD direction = is_input ? PIPE_ACCESS_OUTBOUND : PIPE_ACCESS_INBOUND | FILE_FLAG_OVERLAPPED;
    HANDLE ours = CreateNamedPipeA(name, direction | FILE_FLAG_FIRST_PIPE_INSTANCE,
                                   PIPE_REJECT_REMOTE_CLIENTS | (is_input ? PIPE_NOWAIT : PIPE_WAIT), 1,
                                   PIPE_SIZE, PIPE_SIZE, 0, NULL);
    SECURITY_ATTRIBUTES inherited = {sizeof inherited, NULL, TRUE};
    DWORD access = is_input ? GENERIC_READ | FILE_WRITE_ATTRIBUTES : GENERIC_WRITE | FILE_READ_ATTRIBUTES;
    *theirs = ours == INVALID_HANDLE_VALUE ? ours
                                           : CreateFileA(name, access, 0, &inherited, OPEN_EXISTING, 0, NULL);
    return descriptor_of(is_input ? KIND_PIPE_OUT : KIND_PIPE_IN, ours);
}

/* So that the C library of the child splits out the same word: backslashes count double before a quote. */
static void write_word(FILE *line, const char *word, bool is_program)
{
    bool is_quoted = !*word || strpbrk(word, " \t\n\v\"&|<>^()");
    fputs(is_quoted ? "\"" : "", line);
    for (const char *at = word; *at; at++) {
        char after = at[strspn(at, "\\")];
        if (*at == '"' || (*at == '\\' && is_quoted && (after == '"' || !after)))
            fputc('\\', line);
        fputc(is_program && *at == '/' ? '\\' : *at, line);
    }
    fputs(is_quoted ? "\"" : "", line);
}

static char *join_words(char *const *words)
{
    char *text = NULL;
    size_t size = 0;
    FILE *line = open_memstream(&text, &size);
    for (size_t i = 0; line && words[i]; i++) {
        fputs(i ? " " : "", line);
        write_word(line, words[i], i == 0);
    }
    if (line && fclose(line) == 0 && size < MAX_COMMAND_LINE)
        return text;
    free(text);
    SetLastError(size ? ERROR_FILENAME_EXCED_RANGE : ERROR_NOT_ENOUGH_MEMORY);
    return NULL;
}

static int open_job(void)
{
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {.BasicLimitInformation.LimitFlags =
                                                       JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE |
                                                       JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION};
    HANDLE job = CreateJobObjectA(NULL, NULL);
    int descriptor = descriptor_of(KIND_JOB, job);
    if (job && !SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits))
        descriptor_close(&descriptor);
    return descriptor;
}

/* It inherits its own pipes and no other child's. In a group of its own it does not get our Ctrl-C. */
static bool create_suspended(char *line, HANDLE *theirs, bool log_everything, PROCESS_INFORMATION *created)
{
    SIZE_T size = 0;
    InitializeProcThreadAttributeList(NULL, 1, 0, &size);
    STARTUPINFOEXA startup = {.StartupInfo = {.cb = sizeof startup,
                                              .dwFlags = STARTF_USESTDHANDLES,
                                              .hStdInput = theirs[INPUT_PIPE],
                                              .hStdOutput = theirs[log_everything ? LOG_PIPE : OUTPUT_PIPE],
                                              .hStdError = theirs[LOG_PIPE]},
                              .lpAttributeList = malloc(size)};
    bool has_list =
        startup.lpAttributeList && InitializeProcThreadAttributeList(startup.lpAttributeList, 1, 0, &size);
    bool is_created =
        has_list &&
        UpdateProcThreadAttribute(startup.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, theirs,
                                  PIPES * sizeof *theirs, NULL, NULL) &&
        CreateProcessA(NULL, line, NULL, NULL, TRUE,
                       CREATE_SUSPENDED | CREATE_NEW_PROCESS_GROUP | EXTENDED_STARTUPINFO_PRESENT, NULL, NULL,
                       &startup.StartupInfo, created);
    DWORD cause = GetLastError();
    if (has_list)
        DeleteProcThreadAttributeList(startup.lpAttributeList);
    free(startup.lpAttributeList);
    SetLastError(cause);
    return is_created;
}

bool process_start(process *child, char *const *command, bool log_everything, error_line *error)
{
    HANDLE theirs[PIPES];
    int *ours[PIPES] = {&child->input, &child->output, &child->log};
    int job = open_job();
    *child = (process){.supervisor = job < 0 ? 0 : job, .control = -1};
    bool is_ready = job >= 0;
    for (int i = 0; i < PIPES; i++) {
        *ours[i] = open_pipe(i == INPUT_PIPE, &theirs[i]);
        is_ready = is_ready && theirs[i] != INVALID_HANDLE_VALUE;
    }
    char *line = is_ready ? join_words(command) : NULL;
    PROCESS_INFORMATION created = {0};
    bool is_started = line && create_suspended(line, theirs, log_everything, &created) &&
                      AssignProcessToJobObject(handle_of(job), created.hProcess) &&
                      ResumeThread(created.hThread) != (DWORD)-1;
    if (!is_started) {
        fail_with_last_error();
        error_set_errno(error, "cannot start '%s'", command[0]);
    }
    free(line);
    for (int i = 0; i < PIPES; i++)
        if (theirs[i] != INVALID_HANDLE_VALUE)
            CloseHandle(theirs[i]);
    if (created.hThread)
        CloseHandle(created.hThread);
    child->control = descriptor_of(KIND_PROCESS, created.hProcess);
    if (!is_started)
        process_stop(child);
    return is_started;
}

bool process_has_ended(const process *child, error_line *how)
{
    const DWORD exception = 0xc0000000;
    DWORD status = 0;
    if (child->control < 0 || WaitForSingleObject(handle_of(child->control), 0) != WAIT_OBJECT_0)
        return false;
    GetExitCodeProcess(handle_of(child->control), &status);
    if ((status & 0xf0000000) == exception)
        error_set(how, "was ended by exception 0x%08lX", status);
    else
        error_set(how, "exited with status %ld", (long)status);
    return true;
}

static bool has_processes(HANDLE job)
{
    JOBOBJECT_BASIC_ACCOUNTING_INFORMATION counts;
    return QueryInformationJobObject(job, JobObjectBasicAccountingInformation, &counts, sizeof counts,
                                     NULL) &&
           counts.ActiveProcesses;
}

void process_stop(process *child)
{
    descriptor_close(&child->input);
    if (child->control >= 0)
        TerminateProcess(handle_of(child->control), EXIT_FAILURE);
    if (child->supervisor) {
        HANDLE job = handle_of(child->supervisor);
        TerminateJobObject(job, EXIT_FAILURE);
        for (ULONGLONG end = GetTickCount64() + DYING_MS; has_processes(job) && GetTickCount64() < end;)
            Sleep(1);
        CloseHandle(job);
    }
    child->supervisor = 0;
    descriptor_close(&child->control);
    descriptor_close(&child->output);
    descriptor_close(&child->log);
}
