/* Submitting and reading moves through ghost_player_move, beside ghost_move. */
#include "fixture.h"

static ghost_player_move move_to(int32_t x)
{
    ghost_player_move move;
    ghost_player_move_init(&move);
    move.position.x = x;
    return move;
}

START_TEST(a_submitted_move_is_copied_and_issued)
{
    char data[] = "fire";
    fixture_start_playing(1);
    ghost_player_move move = move_to(700);
    move.data = data;
    move.data_size = 4;
    ck_assert_int_eq(ghost_submit(fixture.subject, fixture.now, &move), GHOST_OK);
    data[0] = 'w';
    fixture_run(0);
    ck_assert_int_eq(issued(0)->move.position.x, 700);
    ck_assert_uint_eq(issued(0)->move.data.size, 4);
    ck_assert_mem_eq(issued(0)->move.data.data, "fire", 4);
}

START_TEST(a_move_that_is_bad_or_was_not_initialized_is_refused)
{
    fixture_start_playing(1);
    ck_assert_int_eq(ghost_submit(fixture.subject, fixture.now, NULL), GHOST_ERROR_ARGUMENT);
    ck_assert_int_eq(ghost_submit(fixture.subject, fixture.now, &(ghost_player_move){0}),
                     GHOST_ERROR_ARGUMENT);
    ghost_player_move move = move_to(1001);
    ck_assert_int_eq(ghost_submit(fixture.subject, fixture.now, &move), GHOST_ERROR_STEP_TOO_LONG);
}

START_TEST(a_field_beyond_the_callers_size_is_not_read)
{
    fixture_start_playing(1);
    ghost_player_move move = move_to(700);
    move.size = offsetof(ghost_player_move, data);
    move.data_size = GHOST_MAX_MOVE_DATA + 1;
    ck_assert_int_eq(ghost_submit(fixture.subject, fixture.now, &move), GHOST_OK);
    fixture_run(0);
    ck_assert_int_eq(issued(0)->move.position.x, 700);
    ck_assert_uint_eq(issued(0)->move.data.size, 0);
}

/* The advance of frame 2, with a move of A's that has data, is then the last event read. */
static void play_with_data(void)
{
    fixture_start_playing(2);
    A->next.move.data = (wire_bytes){(const uint8_t *)"jump", 4};
    scripted_say(A, WIRE_MOVE, 2, FAR + 5);
    scripted_say(B, WIRE_MOVE, 2, FAR - 5);
    play(0);
}

START_TEST(both_structs_give_the_moves_of_an_advance)
{
    play_with_data();
    const ghost_move *old = must_be_told(GHOST_EVENT_ADVANCED)->moves;
    ck_assert(old->peer == A->id && old->position.x == FAR + 5 && old->data_size == 4);
    ck_assert_mem_eq(old->data, "jump", 4);
    ghost_player_move move;
    ck_assert(ghost_get_move(fixture.subject, 0, &move));
    ck_assert(move.peer == A->id && move.frame == 2 && move.position.x == FAR + 5 && move.data_size == 4);
    ck_assert_mem_eq(move.data, "jump", 4);
    ck_assert(ghost_get_move(fixture.subject, 1, &move));
    ck_assert(move.peer == B->id && move.position.x == FAR - 5 && move.data_size == 0);
    ck_assert(!ghost_get_move(fixture.subject, 2, &move));
}

START_TEST(a_move_is_written_up_to_the_callers_size)
{
    play_with_data();
    struct {
        ghost_player_move move;
        uint64_t added;
    } newer = {.added = 1};
    ck_assert(ghost_get_move_sized(fixture.subject, 0, &newer.move, sizeof newer));
    ck_assert(newer.move.data_size == 4 && newer.added == 0);
    ghost_player_move older = {.data_size = 99};
    ck_assert(ghost_get_move_sized(fixture.subject, 0, &older, offsetof(ghost_player_move, data)));
    ck_assert(older.position.x == FAR + 5 && older.data_size == 99);
}

START_TEST(a_ghost_move_can_be_read_and_other_events_have_none)
{
    ghost_player_move move;
    fixture_start(1);
    ck_assert(!ghost_get_move(fixture.subject, 0, &move));
    scripted_say(A, 0, 0, 0);
    scripted_say(A, WIRE_MOVE, 3, FAR);
    must_be_told(GHOST_EVENT_GHOST_MOVE);
    ck_assert(ghost_get_move(fixture.subject, 0, &move));
    ck_assert(move.peer == A->id && move.frame == 3 && move.position.x == FAR);
}

/* The application wakes only at the ticks of its timer, as on Windows. */
START_TEST(a_coarse_timer_keeps_the_frame_rate)
{
    const ghost_time tick = 15625;
    const ghost_time span = 192 * tick;
    static const uint32_t periods[] = {8 * MS, 16 * MS, 33 * MS};
    fixture.game.frame_period = periods[_i];
    fixture_start(0);
    play(0);
    uint32_t first = ghost_frame(fixture.subject);
    for (ghost_time end = fixture.now + span; fixture.now < end;) {
        fixture_run(tick);
        while (fixture.now >= ghost_move_due(fixture.subject))
            play(0);
        forget_events();
    }
    ck_assert_int_le(llabs(ghost_frame(fixture.subject) - first - span / periods[_i]), 1);

    /* A long pause is not made up for. */
    fixture_run(1000 * MS);
    first = ghost_frame(fixture.subject);
    while (fixture.now >= ghost_move_due(fixture.subject))
        play(0);
    ck_assert_uint_le(ghost_frame(fixture.subject) - first, 3);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("ghost moves");
    TCase *tests = fixture_case(suite, "moves");
    tcase_add_test(tests, a_submitted_move_is_copied_and_issued);
    tcase_add_test(tests, a_move_that_is_bad_or_was_not_initialized_is_refused);
    tcase_add_test(tests, a_field_beyond_the_callers_size_is_not_read);
    tcase_add_test(tests, both_structs_give_the_moves_of_an_advance);
    tcase_add_test(tests, a_move_is_written_up_to_the_callers_size);
    tcase_add_test(tests, a_ghost_move_can_be_read_and_other_events_have_none);
    tcase_add_loop_test(tests, a_coarse_timer_keeps_the_frame_rate, 0, 3);
    return suite;
}
