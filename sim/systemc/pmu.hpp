/* The module's first path, which platforms compile against. */
#include "sim/bindings/systemc/pmu.hpp"
