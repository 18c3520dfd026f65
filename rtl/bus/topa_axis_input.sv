// SPDX-License-Identifier: MIT
// Turns AXI4-Stream beats into the output engine's input, one cycle later. Null bytes are left
// out, wherever in a beat they are.
module topa_axis_input (
  input  logic        clk_i,
  input  logic        rst_ni,
  input  logic        active_i,
  input  logic        discard_i,  // what comes while not active_i; otherwise it waits

  input  logic        tvalid_i,
  output logic        tready_o,
  input  logic [63:0] tdata_i,
  input  logic [7:0]  tkeep_i,

  input  logic        space_i,
  output logic [3:0]  count_o,
  output logic [63:0] data_o
);
  logic [3:0] count_d;
  logic [63:0] data_d;

  assign tready_o = active_i ? space_i : discard_i;

  always_comb begin
    count_d = '0;
    data_d = '0;
    for (int from = 0; from < 8; from++) begin
      for (int to = 0; to <= from; to++) begin
        data_d[8*to+:8] |= tdata_i[8*from+:8] & {8{tkeep_i[from] && count_d == 4'(to)}};
      end
      count_d += 4'(tkeep_i[from]);
    end
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni && tvalid_i && active_i && space_i) {count_o, data_o} <= {count_d, data_d};
    else {count_o, data_o} <= '0;
  end
endmodule
