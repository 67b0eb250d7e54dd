/* Preloaded into a program, it fails allocation number GHOST_FAIL_ALLOCATION and says so on standard error.
 */
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

void *real_malloc(size_t size) __asm__("__libc_malloc");
void *real_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *real_realloc(void *memory, size_t size) __asm__("__libc_realloc");

static long allocations_left;

/* Counting starts here, after the libraries have set themselves up. */
__attribute__((constructor)) static void start_counting(void)
{
    const char *number = getenv("GHOST_FAIL_ALLOCATION");
    allocations_left = number ? strtol(number, NULL, 10) : 0;
}

static bool fails_now(void)
{
    static const char note[] = "[an allocation failed]\n";
    if (--allocations_left != 0 || write(STDERR_FILENO, note, sizeof note - 1) < 0)
        return false;
    errno = ENOMEM;
    return true;
}

EXPORTED void *malloc(size_t size)
{
    return fails_now() ? NULL : real_malloc(size);
}

EXPORTED void *calloc(size_t nmemb, size_t size)
{
    return fails_now() ? NULL : real_calloc(nmemb, size);
}

EXPORTED void *realloc(void *ptr, size_t size)
{
    return fails_now() ? NULL : real_realloc(ptr, size);
}
