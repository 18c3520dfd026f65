// SPDX-License-Identifier: MIT
// Samples the crystal clock, in step with pmu_retire, and says when MTC or a lone CYC is due.
// Both compare one sample with the last, so the clock may stop between crystal edges.
module pt_timer (
  input  logic             clk_i,
  input  logic             run_i,
  input  pt_pkg::ctl_t     mode_i,
  input  logic [18:0]      tsc_i,
  input  logic [23:0]      crystal_i,
  input  logic [8:0]       crystal_tsc_i,
  input  logic             clock_change_i,
  output pt_pkg::crystal_t crystal_o,
  output logic             clocks_due_o,  // TSC, TMA and CBR (TIM-2, TIM-5)
  output logic             mtc_due_o,
  output logic             cyc_due_o
);
  logic half_q;

  logic unused_bits;
  assign unused_bits = ^{mode_i, tsc_i[17:9]};

  always_ff @(posedge clk_i) begin
    clocks_due_o <= clock_change_i;
    mtc_due_o <= 1'b0;
    cyc_due_o <= 1'b0;
    if (run_i && mode_i.mtc_en) begin
      crystal_o <= {tsc_i[8:0] - crystal_tsc_i, crystal_i[15:0], 8'(crystal_i >> mode_i.mtc_freq)};
      mtc_due_o <= 8'(crystal_i >> mode_i.mtc_freq) != crystal_o.mtc;  // TIM-4
    end
    // Twice for each wrap of the cycle counter, so that it never wraps unseen (TIM-6).
    if (run_i && mode_i.cyc_en) begin
      half_q <= tsc_i[18];
      cyc_due_o <= tsc_i[18] != half_q;
    end
  end
endmodule
