// SPDX-License-Identifier: MIT
// A RAM with a write port and a synchronous read port. Synthesis infers block RAM from it, or an
// SRAM macro can replace it. A word that is read in the cycle in which it is written may read as
// anything, as long as the write succeeds.
module pmu_ram #(
  parameter int unsigned Width = 64,
  parameter int unsigned Depth = 512
) (
  input  logic                     clk_i,
  input  logic                     write_i,
  input  logic [$clog2(Depth)-1:0] write_addr_i,
  input  logic [Width-1:0]         write_data_i,
  input  logic                     read_i,
  input  logic [$clog2(Depth)-1:0] read_addr_i,
  output logic [Width-1:0]         read_data_o  // from the next cycle until the next read
);
  (* no_rw_check *) logic [Width-1:0] words_q[Depth];

  always_ff @(posedge clk_i) begin
    if (read_i) read_data_o <= words_q[read_addr_i];
    if (write_i) words_q[write_addr_i] <= write_data_i;
  end
endmodule
