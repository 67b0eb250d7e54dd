/* Three peers of a pipelined game, all in range of each other. README.md says what is modelled, and what is proved. */

/* Times are ticks of one frame_period. */
#ifndef MAX_WAIT
#define MAX_WAIT 3
#endif
#ifndef REVEAL_WAIT
#define REVEAL_WAIT (2 * MAX_WAIT)
#endif
#ifndef DEPTH
#define DEPTH REVEAL_WAIT
#endif
#ifndef REJOIN_AFTER
#define REJOIN_AFTER 2
#endif
/* How many of the two others a commitment may leave unanswered. Anything but 0 breaks LOCKSTEP-2. */
#ifndef UNANSWERED
#define UNANSWERED 0
#endif
#ifndef LAST_FAULT
#define LAST_FAULT 3
#endif
#ifndef LONGEST_OUTAGE
#define LONGEST_OUTAGE (REVEAL_WAIT + 2)
#endif

#define FRAMES (LAST_FAULT + LONGEST_OUTAGE + REVEAL_WAIT + REJOIN_AFTER + 2)
#define TICKS (4 * FRAMES)
#define FAULTY 2

/* A peer's broadcast is ordered, so its newest commitment and reveal stand for all of it. */
typedef Messages { byte committed, revealed }

typedef View {
    Messages consumed;
    byte active_from; /* the frame of its respawn, or 0 while it is inactive */
    byte kept_pace    /* at this many openings in a row */
}

typedef Peer {
    Messages issued;
    byte advanced;
    byte waits[DEPTH]; /* of frame t, at t % DEPTH */
    bit clock_lag;
    View views[3]
}

Peer peer[3];
byte now, outage_left;
bool has_failed, has_crashed;
byte p, q, t, lacking;
byte acted = 7; /* a bit for each peer */

/* The properties are variables so that spin names the one that fails. */
bool no_healthy_peer_is_booted = true, no_reveal_is_early = true, all_play_together_again = true;

inline require(property, holds) {
    property = (holds);
    assert(property)
}

#define me peer[p]
#define other peer[p].views[q]
#define is_running(n) (n != FAULTY || !has_crashed)
#define is_cut ((p == FAULTY || q == FAULTY) && (has_crashed || outage_left > 0))
#define is_active_in(t) (other.active_from != 0 && other.active_from <= t)
#define is_awaited_in(t) (is_active_in(t) && other.consumed.revealed < t)
#define has_answered(t) (other.consumed.committed >= t)
#define has_finished(n) (!is_running(n) || peer[n].advanced == FRAMES)
#define all_have_finished (has_finished(0) && has_finished(1) && has_finished(2))

inline consume() {
    other.consumed.committed = peer[q].issued.committed;
    other.consumed.revealed = peer[q].issued.revealed
}

/* PIPELINE-11 */
inline boot_the_late() {
    for (q : 0 .. 2) {
        for (t : me.advanced + 1 .. me.issued.committed) {
            if
            :: is_awaited_in(t) && me.waits[t % DEPTH] >= (has_answered(t) -> REVEAL_WAIT : MAX_WAIT) ->
#ifndef NO_DEADLINES
                require(no_healthy_peer_is_booted, has_failed && (p == FAULTY || q == FAULTY));
                other.active_from = 0
#else
                skip
#endif
            :: else
            fi
        }
    }
}

/* LOCKSTEP-2, PIPELINE-6 */
inline reveal_the_ready() {
    for (t : me.issued.revealed + 1 .. me.issued.committed) {
        lacking = 0;
        for (q : 0 .. 2) { lacking = lacking + (is_awaited_in(t) && !has_answered(t)) }
        if
        :: lacking <= UNANSWERED && me.issued.revealed == t - 1 ->
            /* Against what the other has really done, not what p believes. */
            for (q : 0 .. 2) {
                require(no_reveal_is_early, !is_active_in(t) || peer[q].issued.committed >= t)
            }
            me.issued.revealed = t
        :: else
        fi
    }
}

/* LOCKSTEP-4, LOCKSTEP-5 */
inline advance() {
    for (t : me.advanced + 1 .. me.issued.revealed) {
        lacking = 0;
        for (q : 0 .. 2) { lacking = lacking + is_awaited_in(t) }
        if
        :: lacking == 0 && me.advanced == t - 1 -> me.advanced = t; me.waits[t % DEPTH] = 0
        :: else
        fi
    }
}

/* PIPELINE-5, PIPELINE-13 */
inline open_if_due() {
    t = me.issued.committed + 1;
    if
    :: t <= FRAMES && t + me.clock_lag <= now && t - me.advanced <= DEPTH ->
        for (q : 0 .. 2) {
            if
            :: q != p && other.active_from == 0 && t - 1 - other.consumed.committed <= MAX_WAIT -> other.kept_pace++
            :: else -> other.kept_pace = 0
            fi;
            if
            :: other.kept_pace > REJOIN_AFTER ->
#ifndef NO_REJOINING
                other.active_from = t;
#endif
                other.kept_pace = 0
            :: else
            fi
        }
        me.issued.committed = t
    :: else
    fi
}

inline act() {
    boot_the_late();
    reveal_the_ready();
    advance();
    open_if_due();
    reveal_the_ready();
    advance();
    for (t : me.advanced + 1 .. me.issued.committed) { me.waits[t % DEPTH]++ }
}

inline fail_or_not() {
    if
    :: !has_failed && now <= LAST_FAULT -> has_failed = true; has_crashed = true
#if LONGEST_OUTAGE > 0
    :: !has_failed && now <= LAST_FAULT -> has_failed = true; select (outage_left : 1 .. (LONGEST_OUTAGE))
#endif
    :: outage_left = (outage_left > 0 -> outage_left - 1 : 0)
    fi
}

/* What was issued in one tick is consumed at the start of the next. */
inline start_tick() {
    now++;
    fail_or_not();
    d_step {
        for (p : 0 .. 2) {
            for (q : 0 .. 2) {
                if
                :: q != p && !is_cut -> consume()
                :: else
                fi
            }
        }
        acted = 0; p = 0; q = 0
    }
}

/* The peers act in any order, and may already have what the earlier ones issued. */
inline let_one_act() {
    if
    :: !(acted & 1) -> p = 0
    :: !(acted & 2) -> p = 1
    :: !(acted & 4) -> p = 2
    fi;
    for (q : 0 .. 2) {
        if
        :: (acted >> q & 1) && !is_cut -> consume()
        :: skip
        fi
    };
    acted = acted | 1 << p;
    d_step {
        if
        :: is_running(p) -> act()
        :: else
        fi;
        p = 0; q = 0; t = 0; lacking = 0
    }
}

init {
    atomic {
        for (p : 0 .. 2) {
            if
            :: me.clock_lag = 0
            :: me.clock_lag = 1
            fi;
            for (q : 0 .. 2) { other.active_from = (q != p) }
        }
    }
    /* If a running peer cannot finish, this blocks, which spin reports as an invalid end state. */
    do
    :: acted == 7 && all_have_finished -> break
    :: atomic { acted == 7 && !all_have_finished && now < TICKS -> start_tick() }
    :: atomic { acted != 7 -> let_one_act() }
    od;
    for (p : 0 .. 2) {
        for (q : 0 .. 2) {
            require(all_play_together_again, p == q || !is_running(p) || (other.active_from != 0) == is_running(q))
        }
    }
}
