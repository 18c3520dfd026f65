// The module at its first path, with the names that platforms got from it.
#include "sim/base/retire.h"
#include "sim/include/topasim_systemc.hpp"
