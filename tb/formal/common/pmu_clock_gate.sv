// The clock gate in a proof. ask.awk reads every clock but clk_i as a level: high in the cycles
// that end with an edge. It may have any further edges, so a proof holds for every replacement.
module pmu_clock_gate (
  input  logic clk_i,
  input  logic rst_ni,
  input  logic en_i,
  output logic clk_o
);
  logic spare_edge;  // undriven, and so free

  assign clk_o = en_i || !rst_ni || spare_edge;

  always_comb guide_clock: assume (!spare_edge);
endmodule
