#ifndef GHOST_TEST_MAIN_H
#define GHOST_TEST_MAIN_H

#include <check.h>

/* Each test program defines this; test_main.c runs it. */
Suite *test_suite(void);

#endif
