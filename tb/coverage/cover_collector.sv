// Calls collect.cpp. At the falling edge every signal has settled on the cycle's inputs.
module cover_collector (
  input logic clk_i
);
  import "DPI-C" context function chandle cover_open();
  import "DPI-C" function void cover_sample(chandle collector);
  import "DPI-C" function void cover_close(chandle collector);

  chandle collector = cover_open();

  always @(negedge clk_i) cover_sample(collector);
  final cover_close(collector);
endmodule

bind topa_pmu cover_collector u_collector (.clk_i);
