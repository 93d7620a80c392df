/* What a plan costs, for the limit on work. A memory budget is not enough: a broadcast view has any size for free. */
#ifndef KERF_PLAN_WORK_H
#define KERF_PLAN_WORK_H

#include "kerf_device.h"

/* The elements that it visits. The count does not depend on strides, on the device or on which kind moves them. */
double plan_work(const kerf_plan *plan);

#endif
