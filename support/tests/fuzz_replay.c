/* Runs a fuzz target on every file in a folder, in builds without libFuzzer. */
#include "fuzz_target.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <unistd.h>

static bool replay(DIR *folder, const char *name)
{
    struct stat status;
    int fd = openat(dirfd(folder), name, O_RDONLY);
    if (fd < 0)
        return false;
    uint8_t *bytes = fstat(fd, &status) == 0 ? malloc(status.st_size ? (size_t)status.st_size : 1) : NULL;
    bool loaded = bytes && read(fd, bytes, (size_t)status.st_size) == status.st_size;
    close(fd);
    if (loaded)
        LLVMFuzzerTestOneInput(bytes, (size_t)status.st_size);
    free(bytes);
    return loaded;
}

int main(int argc, char **argv)
{
    DIR *folder = argc == 2 ? opendir(argv[1]) : NULL;
    if (!folder) {
        fprintf(stderr, "usage: %s FOLDER-OF-INPUTS\n", argv[0]);
        return 2;
    }
    int count = 0;
    bool good = true;
    for (const struct dirent *entry = readdir(folder); good && entry; entry = readdir(folder)) {
        if (entry->d_name[0] == '.')
            continue;
        /* Named first, so that a crash shows its input. */
        fprintf(stderr, "%s\n", entry->d_name);
        good = replay(folder, entry->d_name);
        count++;
    }
    closedir(folder);
    if (good && count > 0)
        return 0;
    fprintf(stderr, "%s: %s\n", argv[1], good ? "no inputs" : "cannot read the input named above");
    return 1;
}
