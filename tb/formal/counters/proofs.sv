// The counters' own assertions, about topa_pmu with anything at all in place of pt_unit.
module proofs (
  input logic clk_i
);
  `include "common/pmu.svh"
  `include "counters/probes.svh"
  `include "connections.svh"

  always_comb if (was_running_q) begin
    cover_overflow: cover (overflow != '0 && pmi);
    cover_assist: cover (choose);
  end
endmodule
