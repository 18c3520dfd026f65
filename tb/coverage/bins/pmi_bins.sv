// Corners of the shared interrupt.
`include "tb/coverage/bins/bins.svh"

module pmi_bins (
  input logic clk_i,
  input logic rst_ni
);
  wire request = `GLOBAL.counter_pmi_i || `GLOBAL.threshold_i || `GLOBAL.topa_pmi_i;
  wire [11:0] overflows = `GLOBAL.overflow_i;
  wire clearing = `GLOBAL.write_i == pmc_pkg::REG_STATUS_RESET;

  `BIN(general_counter_interrupts, `BANK.interrupt_o && overflows[7:0] != '0)
  `BIN(fixed_counter_interrupts, `BANK.interrupt_o && overflows[11:8] != '0)
  `BIN(two_counters_overflow_at_once, $countones(overflows) > 1)
  `BIN(overflow_with_topa_pmi_pending, `GLOBAL.counter_pmi_i && `GLOBAL.status_o[55])
  `BIN(topa_pmi_with_overflow_pending, `GLOBAL.topa_pmi_i && `GLOBAL.status_o[7:0] != '0)
  `BIN(topa_pmi_already_pending, `GLOBAL.topa_pmi_i && `GLOBAL.status_o[55])
  `BIN(overflow_during_flush, `GLOBAL.counter_pmi_i && u_pt.phase == pt_pkg::TRACE_FLUSH)
  `BIN(overflow_as_its_bit_is_cleared, clearing && (overflows[7:0] & `GLOBAL.wdata_i[7:0]) != '0)
  `BIN(streamlined_freeze, request && `GLOBAL.debugctl_o[12] && `GLOBAL.version4_i)
  `BIN(legacy_freeze, request && `GLOBAL.debugctl_o[12] && !`GLOBAL.version4_i)
  `BIN(topa_pmi_freezes_counters, `GLOBAL.topa_pmi_i && `GLOBAL.debugctl_o[12])
  `BIN(rdpmc_allowed, u_pmc.msr_i.rdpmc && u_pmc.msr_accept_o)
  `BIN(rdpmc_refused, u_pmc.msr_i.rdpmc && !u_pmc.msr_accept_o)
endmodule

bind topa_pmu pmi_bins u_pmi_bins (.clk_i, .rst_ni);
