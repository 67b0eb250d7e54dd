/* The file calls of support/posix.h. As on POSIX, a file that we hold open can be read, renamed and removed.
 */
#include "handles.h"

#include <sddl.h>
#include <sodium.h>
#include <stdarg.h>

enum {
    SHARE_ALL = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
    GROUP_AND_OTHERS = 077,
    RANDOM_LETTERS = 6,
    MOST_NAMES_TRIED = 100
};

/* -1 for any other path. */
static int standard_descriptor(const char *path)
{
    static const char *const names[] = {"/dev/stdin", "/dev/stdout", "/dev/stderr"};
    for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++)
        if (strcmp(path, names[descriptor]) == 0)
            return descriptor;
    return -1;
}

static const char *native_path(const char *path)
{
    return strcmp(path, "/dev/null") == 0 ? "NUL" : path;
}

static int describe(HANDLE file, struct stat *status)
{
    DWORD type = GetFileType(file);
    *status = (struct stat){.st_mode = type == FILE_TYPE_PIPE ? S_IFIFO : S_IFCHR, .st_ino = (uintptr_t)file};
    if (type == FILE_TYPE_PIPE || type == FILE_TYPE_CHAR)
        return 0;
    BY_HANDLE_FILE_INFORMATION about;
    if (!GetFileInformationByHandle(file, &about))
        return fail_with_last_error();
    *status = (struct stat){.st_dev = about.dwVolumeSerialNumber,
                            .st_ino = (uint64_t)about.nFileIndexHigh << 32 | about.nFileIndexLow,
                            .st_mode = about.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? S_IFDIR : S_IFREG,
                            .st_size = (int64_t)about.nFileSizeHigh << 32 | about.nFileSizeLow};
    return 0;
}

int windows_fstat(int descriptor, struct stat *status)
{
    return describe(handle_of(descriptor), status);
}

int windows_stat(const char *path, struct stat *status)
{
    static const char pipes[] = "\\\\.\\pipe\\";
    if (standard_descriptor(path) >= 0)
        return fstat(standard_descriptor(path), status);
    /* To open a named pipe would be to use it up. */
    if (_strnicmp(path, pipes, sizeof pipes - 1) == 0) {
        *status = (struct stat){.st_mode = S_IFIFO};
        return 0;
    }
    HANDLE file =
        CreateFileA(native_path(path), 0, SHARE_ALL, NULL, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, NULL);
    if (file == INVALID_HANDLE_VALUE)
        return fail_with_last_error();
    int result = describe(file, status);
    CloseHandle(file);
    return result;
}

int windows_lstat(const char *path, struct stat *status)
{
    WIN32_FIND_DATAA found;
    HANDLE search = FindFirstFileA(path, &found);
    if (search == INVALID_HANDLE_VALUE)
        return stat(path, status);
    FindClose(search);
    *status = (struct stat){.st_mode = S_IFLNK};
    bool is_link =
        found.dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT && found.dwReserved0 == IO_REPARSE_TAG_SYMLINK;
    return is_link ? 0 : stat(path, status);
}

static DWORD disposition_for(int flags)
{
    if (!(flags & O_CREAT))
        return flags & O_TRUNC ? TRUNCATE_EXISTING : OPEN_EXISTING;
    if (flags & O_EXCL)
        return CREATE_NEW;
    return flags & O_TRUNC ? CREATE_ALWAYS : OPEN_ALWAYS;
}

static int open_file(const char *path, int flags, SECURITY_ATTRIBUTES *rights)
{
    DWORD access = (flags & O_WRONLY ? FILE_READ_ATTRIBUTES : GENERIC_READ) |
                   (flags & (O_WRONLY | O_RDWR) ? GENERIC_WRITE : 0);
    DWORD attributes =
        flags & O_TEMPORARY ? FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE : FILE_ATTRIBUTE_NORMAL;
    HANDLE file =
        CreateFileA(native_path(path), access, SHARE_ALL, rights, disposition_for(flags), attributes, NULL);
    if (file == INVALID_HANDLE_VALUE) {
        struct stat status;
        fail_with_last_error();
        if (errno == EACCES)
            errno = stat(path, &status) == 0 && S_ISDIR(status.st_mode) ? EISDIR : EACCES;
        return -1;
    }
    int descriptor = _open_osfhandle((intptr_t)file, O_NOINHERIT | (flags & (O_APPEND | O_WRONLY | O_RDWR)));
    if (descriptor < 0)
        CloseHandle(file);
    return descriptor;
}

int windows_open(const char *path, int flags, ...)
{
    if (standard_descriptor(path) >= 0)
        return _dup(standard_descriptor(path));
    va_list arguments;
    va_start(arguments, flags);
    bool is_private = flags & O_CREAT && !(va_arg(arguments, int) & GROUP_AND_OTHERS);
    va_end(arguments);
    /* Full access for the owner, and nothing from the folder. */
    SECURITY_ATTRIBUTES rights = {.nLength = sizeof rights};
    if (is_private && !ConvertStringSecurityDescriptorToSecurityDescriptorA(
                          "D:P(A;;FA;;;OW)", SDDL_REVISION_1, &rights.lpSecurityDescriptor, NULL))
        return fail_with_last_error();
    int descriptor = open_file(path, flags, &rights);
    LocalFree(rights.lpSecurityDescriptor);
    return descriptor;
}

FILE *windows_fopen(const char *path, const char *mode)
{
    bool is_both = strchr(mode, '+');
    int flags =
        *mode == 'r' ? 0 : O_CREAT | (*mode == 'a' ? O_APPEND : O_TRUNC) | (strchr(mode, 'x') ? O_EXCL : 0);
    flags |= is_both ? O_RDWR : *mode == 'r' ? O_RDONLY : O_WRONLY;
    int descriptor = open(path, flags, 0666);
    FILE *stream =
        descriptor < 0 ? NULL : fdopen(descriptor, (char[]){*mode, 'b', is_both ? '+' : '\0', '\0'});
    if (!stream)
        descriptor_close(&descriptor);
    return stream;
}

int windows_rename(const char *path, const char *new_path)
{
    return MoveFileExA(path, new_path, MOVEFILE_REPLACE_EXISTING) ? 0 : fail_with_last_error();
}

int windows_ftruncate(int descriptor, int64_t size)
{
    FILE_END_OF_FILE_INFO end = {.EndOfFile.QuadPart = size};
    return SetFileInformationByHandle(handle_of(descriptor), FileEndOfFileInfo, &end, sizeof end)
               ? 0
               : fail_with_last_error();
}

int windows_truncate(const char *path, int64_t size)
{
    int descriptor = open(path, O_WRONLY);
    int result = descriptor < 0 ? -1 : ftruncate(descriptor, size);
    descriptor_close(&descriptor);
    return result;
}

int windows_mkdir(const char *path, int mode)
{
    (void)mode;
    if (CreateDirectoryA(path, NULL))
        return 0;
    fail_with_last_error();
    /* A drive that exists is refused for another reason. */
    if (GetFileAttributesA(path) != INVALID_FILE_ATTRIBUTES)
        errno = EEXIST;
    return -1;
}

static void choose_name(char *path, int suffix_size)
{
    char *letters = path + strlen(path) - suffix_size - RANDOM_LETTERS;
    for (int i = 0; i < RANDOM_LETTERS; i++)
        letters[i] = (char)('a' + randombytes_uniform(26));
}

char *windows_mkdtemp(char *path)
{
    for (int tried = 0; tried == 0 || (errno == EEXIST && tried < MOST_NAMES_TRIED); tried++) {
        choose_name(path, 0);
        if (mkdir(path, 0700) == 0)
            return path;
    }
    return NULL;
}

int windows_open_unique(char *path, int suffix_size, int flags)
{
    int descriptor = -1;
    for (int tried = 0; tried == 0 || (descriptor < 0 && errno == EEXIST && tried < MOST_NAMES_TRIED);
         tried++) {
        choose_name(path, suffix_size);
        descriptor = open(path, flags | O_RDWR | O_CREAT | O_EXCL, 0600);
    }
    return descriptor;
}

char *windows_realpath(const char *path, char resolved[PATH_MAX])
{
    DWORD size = GetFullPathNameA(path, PATH_MAX, resolved, NULL);
    if (size >= PATH_MAX)
        SetLastError(ERROR_FILENAME_EXCED_RANGE);
    if (!size || size >= PATH_MAX || GetFileAttributesA(resolved) == INVALID_FILE_ATTRIBUTES) {
        fail_with_last_error();
        return NULL;
    }
    for (char *slash = resolved; (slash = strchr(slash, '\\'));)
        *slash = '/';
    return resolved;
}
