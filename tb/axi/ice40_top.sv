// topa_axi has more ports than an iCE40 has pins. For place and route, a shift register drives
// its inputs and another takes in its outputs, so every path through a port is timed.
module ice40_top (
  input  logic clk_i,
  input  logic reset_i,
  input  logic serial_i,
  output logic serial_o
);
  localparam int unsigned AddrBits = 32, IdBits = 1;

  `include "tb/axi/signals.svh"

  logic rst_ni;
  logic [OutputBits-1:0] outputs_q;

  always_ff @(posedge clk_i) begin
    rst_ni <= !reset_i;
    inputs <= {inputs[InputBits-2:0], serial_i};
    outputs_q <= outputs ^ outputs_q << 1;
  end

  assign serial_o = outputs_q[OutputBits-1];

  topa_axi u_topa (.*);
endmodule
