// Corners of one counter. A bin is hit if any counter hits it.
`include "tb/coverage/bins/bins.svh"

module counter_bins (
  input logic             clk_i,
  input logic             rst_ni,
  input pmc_pkg::select_t select_o,
  input logic [3:0]       step,
  input pmc_pkg::count_t  batch_i,
  input pmc_pkg::count_t  value_d,
  input logic             overflow_o,
  input logic             pebs_i,
  input logic             armed_q,
  input logic             triggers,
  input logic             reload_i,
  input logic             decline_i
);
  `BIN(overflow_to_zero, overflow_o && value_d == '0)
  `BIN(overflow_past_zero, overflow_o && value_d != '0)
  `BIN(overflow_without_interrupt, overflow_o && !select_o.intr)
  `BIN(counts_with_threshold, step != '0 && select_o.cmask != '0 && !select_o.inv)
  `BIN(counts_with_inverted_threshold, step != '0 && select_o.cmask != '0 && select_o.inv)
  `BIN(counts_edges, step != '0 && select_o.edge_detect)
  `BIN(takes_a_batch, batch_i != '0)
  `BIN(armed_and_triggered_in_one_group, triggers && !armed_q)
  `BIN(triggered_after_arming, triggers && armed_q)
  `BIN(reload_overflows_again, pebs_i && reload_i && overflow_o)
  `BIN(record_declined, decline_i)
endmodule

bind pmc_counter counter_bins u_bins (.*);
