// The least that a Verilated design can be, and so the limit for any other.
module empty (
  input  logic        clk_i,
  output logic [63:0] count_o
);
  always_ff @(posedge clk_i) count_o <= count_o + 64'd1;
endmodule
