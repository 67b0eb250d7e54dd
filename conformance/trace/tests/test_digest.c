#include "common/memory.h"
#include "test_main.h"
#include "trace/digest.h"

static digest_key key;
static uint8_t text[2 * GHOST_MAX_DATAGRAM];

static void begin(void)
{
    ck_assert(ghost_crypto_ready());
    digest_key_draw(&key);
}

static uint64_t digest_of_first(size_t size)
{
    return digest_bytes(&key, (wire_bytes){text, size});
}

static const size_t sizes[] = {1, 15, 16, 17, 47, GHOST_MAX_DATAGRAM, GHOST_MAX_DATAGRAM + 15, sizeof text};

START_TEST(each_bit_counts_and_none_past_the_end)
{
    size_t size = sizes[_i];
    uint64_t digest = digest_of_first(size);
    size_t wrong = 0;
    for (size_t bit = 0; bit < 8 * size + 64 && bit < 8 * sizeof text; bit++) {
        text[bit / 8] ^= 1 << bit % 8;
        wrong += (digest_of_first(size) == digest) != (bit >= 8 * size);
        text[bit / 8] ^= 1 << bit % 8;
    }
    ck_assert_uint_eq(wrong, 0);
}
END_TEST

START_TEST(zeros_at_the_end_count)
{
    for (size_t size = 0; size < 64; size++)
        ck_assert_uint_ne(digest_of_first(size), digest_of_first(size + 1));
}
END_TEST

START_TEST(the_order_of_words_counts)
{
    text[0] = 1;
    uint64_t digest = digest_of_first(48);
    text[0] = 0;
    text[8 + 8 * _i] = 1;
    ck_assert_uint_ne(digest_of_first(48), digest);
    text[8 + 8 * _i] = 0;
}
END_TEST

START_TEST(no_two_keys_are_alike)
{
    uint64_t digest = digest_of_first(sizes[_i]);
    digest_key_draw(&key);
    ck_assert_uint_ne(digest_of_first(sizes[_i]), digest);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("digest");
    tcase_add_checked_fixture(tests, begin, NULL);
    tcase_add_loop_test(tests, each_bit_counts_and_none_past_the_end, 0, sizeof sizes / sizeof *sizes);
    tcase_add_test(tests, zeros_at_the_end_count);
    tcase_add_loop_test(tests, the_order_of_words_counts, 0, 2);
    tcase_add_loop_test(tests, no_two_keys_are_alike, 0, sizeof sizes / sizeof *sizes);
    Suite *suite = suite_create("digest");
    suite_add_tcase(suite, tests);
    return suite;
}
