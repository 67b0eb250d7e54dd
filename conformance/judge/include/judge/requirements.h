/* The standard's requirements. */
#ifndef JUDGE_REQUIREMENTS_H
#define JUDGE_REQUIREMENTS_H

#include "rules/requirements.h"

#endif
