/* The process that test_system.c starts. It prints its arguments, each in brackets, and then copies its
 * input. */
#include "support/descriptor.h"

#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "hang") == 0)
        descriptors_wait(NULL, 0, 60000000);
    for (int i = 1; i < argc; i++)
        printf("[%s]", argv[i]);
    for (int byte; (byte = getchar()) != EOF;)
        putchar(byte);
    fputs("done", stderr);
    return 3;
}
