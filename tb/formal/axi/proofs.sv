// The proofs about topa_axi, whole, with the widest addresses. Its inputs may take any value in any
// cycle, but for what its own assumptions rule out.
`include "output/engine/lemma.svh"

module proofs (
  input logic clk_i
);
  localparam int unsigned AddrBits = 52, IdBits = 4, Id = 9, MaxBeats = 16, MaxOutstanding = 4;

  logic [1:0] boot_q = '0;
  logic rst_ni;

  assign rst_ni = &boot_q;

  always_ff @(posedge clk_i) boot_q <= {boot_q[0], 1'b1};

  // verilator lint_off UNDRIVEN
  // verilator lint_off UNUSEDSIGNAL
  `include "tb/axi/signals.svh"
  // verilator lint_on UNUSEDSIGNAL
  // verilator lint_on UNDRIVEN

  topa_axi #(
    .AddrBits(AddrBits), .FifoBytes(4096), .MaxBeats(MaxBeats), .MaxOutstanding(MaxOutstanding),
    .IdBits(IdBits), .Id(Id)
  ) dut (.*);

  `include "output/engine/probes.svh"
  `include "axi/probes.svh"
  `include "connections.svh"
  `include "output/engine/all.svh"
  `include "axi/rules.svh"
  `include "axi/beats.svh"
  `include "axi/effects.svh"
  `include "axi/guide.svh"
endmodule
