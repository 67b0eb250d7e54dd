#include "support/system.h"

#include "handles.h"

#include <ctype.h>

bool system_program_path(char path[PATH_MAX])
{
    char native[PATH_MAX];
    DWORD size = GetModuleFileNameA(NULL, native, sizeof native);
    if (size && size < sizeof native)
        return realpath(native, path);
    fail_with_last_error();
    return false;
}

size_t system_processor_count(void)
{
    DWORD count = GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
    return count ? count : 1;
}

const char *system_temporary_folder(void)
{
    static _Thread_local char folder[PATH_MAX];
    DWORD size = GetTempPathA(sizeof folder, folder);
    if (!size || size >= sizeof folder)
        return ".";
    folder[size - 1] = '\0'; /* a backslash */
    return folder;
}

bool temporary_file_open(temporary_file *file)
{
    snprintf(file->path, sizeof file->path, "%s/ghost-XXXXXX", system_temporary_folder());
    int descriptor = windows_open_unique(file->path, 0, O_TEMPORARY);
    file->stream = descriptor < 0 ? NULL : fdopen(descriptor, "w+b");
    if (!file->stream)
        descriptor_close(&descriptor);
    return file->stream;
}

void temporary_file_close(temporary_file *file)
{
    if (file->stream)
        fclose(file->stream);
}

static bool has_drive(const char *path)
{
    return isalpha((unsigned char)path[0]) && path[1] == ':';
}

const char *path_file_name(const char *path)
{
    const char *name = has_drive(path) ? path + 2 : path;
    for (const char *slash; (slash = strpbrk(name, "/\\"));)
        name = slash + 1;
    return name;
}

bool path_is_absolute(const char *path)
{
    return *path == '/' || *path == '\\' || has_drive(path);
}

int windows_setenv(const char *name, const char *value, int overwrites)
{
    return (!overwrites && getenv(name)) || _putenv_s(name, value) == 0 ? 0 : -1;
}

/* The C library's says yes to NUL too. */
int windows_isatty(int descriptor)
{
    DWORD mode;
    return GetConsoleMode(handle_of(descriptor), &mode) != 0;
}
