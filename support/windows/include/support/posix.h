/* The file and string calls of POSIX that Windows lacks, or has with another meaning. The compiler reads this
 * before each source that uses support/, so those sources make the plain calls. */
#ifndef SUPPORT_POSIX_H
#define SUPPORT_POSIX_H

#define _USE_MATH_DEFINES
/* Plain words that <io.h> would take for itself. */
#define eof windows_eof
#define tell windows_tell
#include <io.h>
#undef eof
#undef tell

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* 260 characters may be three times as many bytes, and the manifest allows more. */
#undef PATH_MAX
#define PATH_MAX 4096

#define O_CLOEXEC O_NOINHERIT
#define S_IFLNK 0xa000
#define S_ISLNK(mode) (((mode)&S_IFMT) == S_IFLNK)
#define S_ISSOCK(mode) 0

/* The C library's has 0 for every st_ino, and 16 bits for it. */
struct windows_stat {
    uint64_t st_dev, st_ino;
    unsigned st_mode;
    int64_t st_size;
};

#undef stat
#undef fstat
#undef ftruncate
#define dev_t uint64_t
#define ino_t uint64_t
#define stat windows_stat
#define fstat windows_fstat
#define lstat windows_lstat
#define open windows_open
#define fopen windows_fopen
#define fclose windows_fclose
#define rename windows_rename
#define truncate windows_truncate
#define ftruncate windows_ftruncate
#define mkdir windows_mkdir
#define mkdtemp windows_mkdtemp
#define mkstemps(path, suffix_size) windows_open_unique(path, suffix_size, 0)
#define readlink(path, target, size) (errno = EINVAL, -1) /* no link is seen through before it is opened */
#define realpath windows_realpath
#define open_memstream windows_open_memstream
#define setenv windows_setenv
#define isatty windows_isatty
#define strerror windows_strerror

/* These know "/dev/stdin", "/dev/stdout" and "/dev/null". */
int windows_stat(const char *path, struct windows_stat *status);
int windows_lstat(const char *path, struct windows_stat *status);
int windows_fstat(int descriptor, struct windows_stat *status);
/* A file that is made with no rights for group and others is its owner's alone. */
int windows_open(const char *path, int flags, ...);
FILE *windows_fopen(const char *path, const char *mode);
int windows_rename(const char *path, const char *new_path);
int windows_truncate(const char *path, int64_t size);
int windows_ftruncate(int descriptor, int64_t size);
int windows_mkdir(const char *path, int mode);
char *windows_mkdtemp(char *path);
int windows_open_unique(char *path, int suffix_size, int flags);
/* With '/' between the names. Links stay. */
char *windows_realpath(const char *path, char resolved[PATH_MAX]);

/* The text is there only after fclose, by the same thread. */
FILE *windows_open_memstream(char **text, size_t *size);
int windows_fclose(FILE *stream);

int windows_setenv(const char *name, const char *value, int overwrites);
int windows_isatty(int descriptor);
const char *windows_strerror(int cause);

#endif
