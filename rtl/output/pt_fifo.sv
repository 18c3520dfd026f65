// SPDX-License-Identifier: MIT
// Packs trace bytes into words that line up with memory, so that no write straddles a
// region. A partly filled word leaves early on a flush, or once the input has gone quiet.
module pt_fifo #(
  parameter int unsigned Bytes = 4096
) (
  input  logic        clk_i,
  input  logic        clear_i,     // empty the FIFO, and drop the input
  input  logic [3:0]  position_i,  // with clear_i: where in memory the next byte goes
  input  logic [12:0] depth_i,     // bytes; 32 to 4096
  input  logic        flush_i,

  input  logic [3:0]  count_i,
  input  logic [63:0] data_i,      // zero above count_i bytes
  output logic        room_o,      // for this cycle's bytes and eight more in the next
  output logic [3:0]  position_o,  // where the next byte goes

  output logic        valid_o,
  output logic [63:0] data_o,
  output logic [2:0]  lane_o,      // of the first valid byte
  output logic [3:0]  count_o,
  input  logic        pop_i,
  output logic        empty_o
);
  logic [63:0] words_q[Bytes/8];
  logic [63:0] filling_q;
  logic [12:0] write_q, read_q, level;
  logic [3:0] quiet_q;
  logic whole;

  assign level = write_q - read_q;
  assign room_o = level + 13'd16 <= depth_i;
  assign empty_o = level == '0;
  assign position_o = write_q[3:0];

  assign whole = write_q[12:3] != read_q[12:3];
  assign valid_o = whole || !empty_o && (flush_i || quiet_q == '1);
  assign lane_o = read_q[2:0];

  always_comb begin
    data_o = filling_q;
    count_o = level[3:0];
    if (whole) begin
      data_o = words_q[read_q[$clog2(Bytes)-1:3]];
      count_o = 4'd8 - 4'(lane_o);
    end
  end

  always_ff @(posedge clk_i) begin
    if (clear_i) begin
      write_q <= 13'(position_i);
      read_q <= 13'(position_i);
      filling_q <= '0;
      quiet_q <= '0;
    end else begin
      if (pop_i) read_q <= read_q + 13'(count_o);
      if (count_i == '0) begin
        quiet_q <= quiet_q + 4'(quiet_q != '1);
      end else begin
        quiet_q <= '0;
        write_q <= write_q + 13'(count_i);
        if (4'(write_q[2:0]) + count_i < 4'd8) begin
          filling_q <= filling_q | data_i << {write_q[2:0], 3'b000};
        end else begin
          words_q[write_q[$clog2(Bytes)-1:3]] <= filling_q | data_i << {write_q[2:0], 3'b000};
          filling_q <= (data_i >> 8) >> {~write_q[2:0], 3'b000};
        end
      end
    end
  end
endmodule
