// Corners of the trace registers.
`include "tb/coverage/bins/bins.svh"

module register_bins (
  input logic clk_i,
  input logic rst_ni
);
  wire tracing = u_pt.trace_en;
  wire ours = u_pt.msr_i.addr[31:8] == 24'h5;
  wire refused = u_pt.msr_i.write && ours && !u_pt.msr_accept_o;
  wire enabling = u_pt.u_regs.write_ctl && u_pt.u_regs.written.trace_en;

  `BIN(write_faults_while_tracing, refused && tracing)
  `BIN(write_faults_while_off, refused && !tracing)
  `BIN(read_faults, u_pt.msr_i.read && ours && !u_pt.msr_accept_o)
  `BIN(ctl_rewritten_while_tracing, enabling && tracing)
  `BIN(enable_while_stopped, enabling && !tracing && u_pt.u_regs.stopped_q)
  `BIN(enable_while_in_error, enabling && !tracing && u_pt.u_regs.error_q)
  `BIN(lagging_read, u_pt.msr_i.read && ours && tracing && u_pt.options_i.msr_lag)
  `BIN(pending_pmi_injected, u_pt.pmi_o && !u_pt.int_filled)
endmodule

bind topa_pmu register_bins u_register_bins (.clk_i, .rst_ni);
