// Goes in front of Verilator's runtime. Its recent FST writer has a debugging check that aborts
// the process after a failed write. Without it, fst_is_complete() gets to report the failure.
#if __has_include("fstcpp/fstcpp_assertion.h")
#include "fstcpp/fstcpp_assertion.h"
#undef FST_DCHECK_EQ
#define FST_DCHECK_EQ(a, b)
#endif
