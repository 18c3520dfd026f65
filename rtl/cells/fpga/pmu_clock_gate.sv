// SPDX-License-Identifier: MIT
// For an FPGA, in place of ../pmu_clock_gate.sv: the clock stays on its global net.
module pmu_clock_gate (
  input  logic clk_i,
  input  logic rst_ni,
  input  logic en_i,
  output logic clk_o
);
  logic unused_enables;
  assign unused_enables = en_i ^ rst_ni;

  assign clk_o = clk_i;
endmodule
