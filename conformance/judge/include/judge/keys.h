/* The keys of a key log, under the names that the judge's callers know. */
#ifndef JUDGE_KEYS_H
#define JUDGE_KEYS_H

#include "trace/keys.h"

typedef trace_keys judge_keys;
typedef trace_authenticity judge_authenticity;

#define JUDGE_UNVERIFIED TRACE_UNVERIFIED
#define JUDGE_AUTHENTIC TRACE_AUTHENTIC
#define JUDGE_FORGED TRACE_FORGED
#define judge_keys_create trace_keys_create
#define judge_keys_destroy trace_keys_destroy
#define judge_keys_add_game trace_keys_add_game
#define judge_keys_add_link trace_keys_add_link
#define judge_keys_load trace_keys_load
#define judge_keys_verify trace_keys_verify

#endif
