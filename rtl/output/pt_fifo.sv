// SPDX-License-Identifier: MIT
// Packs trace bytes into words that line up with memory, so that no write straddles a region. A
// partly filled word leaves on a flush, or after 15 cycles without input; it is offered again when
// it has more bytes.
module pt_fifo #(
  parameter int unsigned Bytes = 4096
) (
  input  logic        clk_i,
  input  logic        rst_ni,
  input  logic        clear_i,     // empty the FIFO, and drop the input
  input  logic [3:0]  position_i,  // with clear_i: where in memory the next byte goes
  input  logic [16:0] limit_i,     // bytes to use; 32 to Bytes
  input  logic        flush_i,

  input  logic [3:0]  count_i,
  input  logic [63:0] data_i,      // zero above count_i bytes
  output logic        space_o,     // for this cycle's bytes and eight more in the next
  output logic [3:0]  position_o,  // where the next byte goes

  output logic        valid_o,
  output logic [63:0] data_o,
  output logic [3:0]  end_o,  // one past the last valid lane; 8 for a whole word
  input  logic        pop_i,
  output logic        empty_o
);
  localparam int unsigned Top = $clog2(Bytes);  // the bit of a pointer that counts laps

  logic [Top:0] write_q, read_q, level;
  logic [63:0] filling_q, stored, bypass_q;
  logic [3:0] quiet_q;
  logic whole, completes, bypassed_q;

  assign level = write_q - read_q;
  assign space_o = 17'(level) + 17'd16 <= limit_i;
  assign empty_o = write_q == read_q;
  assign position_o = write_q[3:0];

  always_comb begin
    completes = 1'b0;
    if (count_i != '0) completes = 4'(write_q[2:0]) + count_i >= 4'd8;
  end

  assign whole = write_q[Top:3] != read_q[Top:3];
  assign valid_o = whole || !empty_o && (flush_i || quiet_q == '1);
  assign data_o = !whole ? filling_q : bypassed_q ? bypass_q : stored;
  assign end_o = whole ? 4'd8 : 4'(write_q[2:0]);

  // The RAM's output is the oldest word. One that is the oldest as soon as it is whole bypasses it.
  pmu_ram #(.Width(64), .Depth(Bytes / 8)) u_ram (
    .clk_i,
    .write_i     (completes),
    .write_addr_i(write_q[Top-1:3]),
    .write_data_i(filling_q | data_i << {write_q[2:0], 3'b000}),
    .read_i      (pop_i),
    .read_addr_i (read_q[Top-1:3] + 1'b1),
    .read_data_o (stored)
  );

  always_ff @(posedge clk_i) begin
    if (!rst_ni || clear_i) begin
      write_q <= (Top + 1)'(position_i);
      read_q <= (Top + 1)'(position_i);
      filling_q <= '0;
      quiet_q <= '0;
      bypassed_q <= 1'b1;
    end else begin
      if (pop_i && whole) begin
        read_q <= {read_q[Top:3] + 1'b1, 3'd0};
        bypassed_q <= read_q[Top:3] + 1'b1 == write_q[Top:3];
      end else if (pop_i) begin
        read_q <= write_q;
      end
      if (count_i == '0) begin
        quiet_q <= quiet_q + 4'(quiet_q != '1);
      end else begin
        quiet_q <= '0;
        write_q <= write_q + (Top + 1)'(count_i);
        if (!completes) begin
          filling_q <= filling_q | data_i << {write_q[2:0], 3'b000};
        end else begin
          filling_q <= (data_i >> 8) >> {~write_q[2:0], 3'b000};
          if (!whole || pop_i) bypass_q <= filling_q | data_i << {write_q[2:0], 3'b000};
        end
      end
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) if (rst_ni) begin : checks
    a_only_a_valid_word_is_popped: assert (!pop_i || valid_o);
    if (!clear_i) begin
      a_never_overflows: assert (18'(level) + 18'(count_i) <= 18'(limit_i));
      a_free_lanes_are_zero: assert (filling_q >> {write_q[2:0], 3'b000} == '0);
      a_first_whole_word_will_bypass: assert (whole || bypassed_q);
    end
  end
`endif
endmodule
