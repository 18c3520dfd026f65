// The proofs about what reaches memory, about topa_pmu with anything that keeps the promises of
// packets.svh in place of pt_encoder.
`include "output/engine/lemma.svh"

module proofs (
  input logic clk_i
);
  `include "common/pmu.svh"
  `include "common/probes.svh"
  `include "output/engine/probes.svh"
  `include "output/probes.svh"
  `include "connections.svh"
  `include "common/control.svh"
  `include "common/packets.svh"
  `include "output/engine/all.svh"
  `include "output/environment.svh"
  `include "output/regions.svh"
  `include "output/stream.svh"
  `include "output/flush.svh"
  `include "output/bus.svh"
  `include "output/guide.svh"
endmodule
